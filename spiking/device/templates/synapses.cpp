{% extends "common_group.cpp" %}
{% set _loop = DeliveryLoop(body, pathway, shared_state) %}
{% set _queue = "brian::" ~ pathway.name %}

{% block functions %}
{% if _loop.kind == "bundles" %}
{% for access in _loop.sortable_loads %}
static const {{ access.c_type }} *_sorted_{{ access.name }};
{% endfor %}
static bool _is_counted_;

__attribute__((noinline)) static void _deliver_to_parts(int _first_part_, int _end_part_)
{
    {{ prelude | autoindent }}
    {{ scalar_code | autoindent }}
    typedef char _flag_;
    {% if _loop.is_countable %}
    if (_is_counted_) {
        SPIKING_TRACE_LOOP("{{ codeobj_name }} counts")
        uint16_t *const _counts_ = {{ _queue }}.count_events(_first_part_, _end_part_);
        const int _end_ = {{ _queue }}.get_target_bound(_end_part_);
        SPIKING_INDEPENDENT
        for (int _target_ = {{ _queue }}.get_target_bound(_first_part_); _target_ < _end_; _target_++) {
            const int32_t _count_ = _counts_[_target_];
            _counts_[_target_] = 0;
            {{ _loop.render_counted() | autoindent }}
        }
        return;
    }
    {% endif %}
    SPIKING_TRACE_LOOP("{{ codeobj_name }} bundles")
    const auto *const _targets_ = {{ _queue }}.targets.data();
    const int32_t *const _order_ = {{ _queue }}.order.empty() ? nullptr : {{ _queue }}.order.data();
    {{ _queue }}.for_each_bundle(_first_part_, _end_part_, [&](const int _source_, const int _begin_, const int _end_) {
        for (int _k_ = _begin_; _k_ < _end_; _k_++) {
            const int _idx = _order_ ? _order_[_k_] : _k_, _target_ = _targets_[_k_];
            {{ _loop.render_bundle() | autoindent }}
        }
    }{% for access in _loop.sortable_loads %}, _sorted_{{ access.name }}{% endfor %});
}
{% endif %}
{% endblock %}

{% block maincode %}
    if ({{ _queue }}.get_due_bundles().empty()) return;
    const size_t _vectorisation_idx = -1;
    typedef char _flag_;
{% if _loop.shared_body %}
    {
        {{ scalar_code | autoindent }}
        {{ _queue }}.for_each_bundle(0, spiking::team.size, [&](int, const int _begin_, const int _end_) {
            for (int _k_ = _begin_; _k_ < ({{ shared_state.name }}.is_active ? _begin_ + 1 : _end_); _k_++) {
                const int _idx = {{ _queue }}.order.empty() ? _k_ : {{ _queue }}.order[_k_];
                {{ _loop.shared_body.render() | autoindent }}
            }
        });
    }
{% endif %}
{% if _loop.kind == "bundles" %}
    {% for access in _loop.sortable_loads %}
    static spiking::SortedCopy<{{ access.c_type }}> _copy_{{ access.name }};
    if (!_writer_count{{ access.array }}) _sorted_{{ access.name }} = {{ _queue }}.get_sorted({{ access.pointer }}, _copy_{{ access.name }});
    {% endfor %}
    _is_counted_ = {{ _queue ~ ".should_count()" if _loop.is_countable else "false" }};
    if ({{ _queue ~ ".is_divisible" if _loop.is_divisible else "false" }}) spiking::team.run(_deliver_to_parts);
    else _deliver_to_parts(0, spiking::team.size);
{% elif _loop.kind == "batches" %}
    SPIKING_TRACE_LOOP("{{ codeobj_name }} batches")
    {{ scalar_code | autoindent }}
    spiking::Batch _batch_;
    spiking::BatchValues<{{ _loop.synaptic_accesses | length }}> _fields_({ {% for access in _loop.synaptic_accesses %}&_field{{ access.array }}, {% endfor %}});
    for (spiking::BatchIterator _iterator_({{ _queue }}); _iterator_.fill_batch(_batch_);) {
        const int _count_ = _batch_.size;
        _fields_.load(_batch_);
        {% for access in _loop.synaptic_accesses %}
        double *const _values_{{ access.name }} = _fields_.values[{{ loop.index0 }}];
        {% endfor %}
        {% for access, indices in _loop.cell_loads %}
        {{ access.c_type }} _values_{{ access.name }}[spiking::block_size];
        _batch_.gather({{ access.pointer }}, _batch_.{{ indices }}, _values_{{ access.name }});
        {% endfor %}
        {% for increment in _loop.increments %}
        {{ increment.c_type }} _increments_{{ loop.index0 }}[spiking::block_size];
        {% endfor %}
        SPIKING_INDEPENDENT
        for (int _k_ = 0; _k_ < _count_; _k_++) {
            const int _source_ = _batch_.sources[_k_], _target_ = _batch_.targets[_k_];
            {{ _loop.render_batch() | autoindent }}
        }
        _fields_.store<{{ _loop.written_fields }}u>(_batch_);
        for (int _k_ = 0; _k_ < _count_; _k_++) {
            const int _source_ = _batch_.sources[_k_], _target_ = _batch_.targets[_k_];
            {{ _loop.render_increments() | autoindent }}
        }
    }
{% else %}
    SPIKING_TRACE_LOOP("{{ codeobj_name }} scalar")
    {{ scalar_code | autoindent }}
    {{ _queue }}.for_each_bundle(0, spiking::team.size, [&](int, const int _begin_, const int _end_) {
        for (int _k_ = _begin_; _k_ < _end_; _k_++) {
            const size_t _idx = {{ _queue }}.order.empty() ? _k_ : {{ _queue }}.order[_k_], _vectorisation_idx = _idx;
            {{ vector_code | autoindent }}
        }
    });
{% endif %}
{% endblock %}
