{# USES_VARIABLES { N } #}
{# ALLOWS_SCALAR_WRITE #}
{% extends "common_group.cpp" %}
{% import "loop_macros.cpp" as _macros %}
{% set _loop = UpdateLoop(body, variables["N"], shared_state) %}
{% set _size = "brian::" ~ constant_or_scalar("N", variables["N"]) if variables["N"].array else variables["N"].value %}

{% macro _update_blocks(first, end) %}
{# The narrowest type in a loop sets its vectorisation factor, and one-byte flags would spill registers. #}
SPIKING_TRACE_LOOP("{{ codeobj_name }} blocks{{ ' draws' if body.draws }}")
typedef {{ _loop.flag_type }} _flag_;
{{ _macros.declare_draws(body.draws) }}
for (int _first_ = {{ first }}, _end_ = {{ end }}; _first_ < _end_; _first_ += spiking::block_size) {
    const int _count_ = (std::min(spiking::block_size, _end_ - _first_) + {{ _loop.multiple - 1 }}) & -{{ _loop.multiple }};
    {% for flag in _loop.flags %}
    _flag_ _wide_{{ flag.name }}[spiking::block_size];
    {% if flag in body.loads %}
    for (int _k_ = 0, _idx = _first_; _k_ < _count_; _k_++, _idx++) _wide_{{ flag.name }}[_k_] = {{ flag.element }};
    {% endif %}
    {% endfor %}
    char *const _base_ = spiking::make_opaque(spiking_block + sizeof(double) * _first_);
    SPIKING_INDEPENDENT
    for (int _k_ = 0; _k_ < _count_; _k_++) {
        const int _idx = _first_ + _k_;
        {{ _loop.render_block() | autoindent }}
    }
    {% for flag in _loop.flags if flag in body.stores %}
    for (int _k_ = 0, _idx = _first_; _k_ < _count_; _k_++, _idx++) {{ flag.element }} = _wide_{{ flag.name }}[_k_];
    {% endfor %}
}
{% endmacro %}

{% block functions %}
{% if _loop.is_divisible %}
__attribute__((noinline)) static void _update_parts(int _first_part_, int _end_part_)
{
    {{ prelude | autoindent }}
    {{ scalar_code | autoindent }}
{{ _update_blocks("spiking::team.get_bound(_first_part_, %s)" % _size, "spiking::team.get_bound(_end_part_, %s)" % _size) }}
}
{% endif %}
{% endblock %}

{% block maincode %}
    const size_t _vectorisation_idx = -1;
    const int _size_ = {{ _size }};
    typedef char _flag_;
{% if _loop.shared_state %}
    if ({{ _loop.shared_state }}.is_active) {
        SPIKING_TRACE_LOOP("{{ codeobj_name }} shared")
        {{ scalar_code | autoindent }}
        for (const int _idx : {{ _loop.shared_state }}.first_synapses) {
            {{ body.render() | autoindent }}
        }
        return;
    }
{% endif %}
{% if _loop.is_divisible %}
    {{ _macros.draw_values(body.draws, "_size_") }}
    if (_size_ < {{ MIN_DIVISIBLE_SIZE }}) _update_parts(0, spiking::team.size);
    else spiking::team.run(_update_parts);
{% else %}
    {{ scalar_code | autoindent }}
    {% if _loop.kind == "blocks" %}
    {{ _macros.draw_values(body.draws, "_size_") }}
    {
{{ _update_blocks(0, "_size_") }}
    }
    {% elif _loop.kind == "segments" %}
    static spiking::SegmentTable _segments_;
    _segments_.update({{ _loop.source_pointer }}, {{ _loop.target_pointer }}, _size_, spiking::{{ _loop.patterns | join(" | spiking::") }});
    {% for pattern in _loop.patterns %}
    if (_segments_.pattern == spiking::{{ pattern }}) {
        SPIKING_TRACE_LOOP("{{ codeobj_name }} {{ pattern }}")
        {% call _macros.for_each_segment(pattern) %}{{ _loop.render_segment() }}{% endcall %}
        return;
    }
    {% endfor %}
    SPIKING_TRACE_LOOP("{{ codeobj_name }} indexed")
    {{ "SPIKING_INDEPENDENT" if body.is_independent() }}
    for (int _idx = 0; _idx < _size_; _idx++) {
        {{ body.render() | autoindent }}
    }
    {% else %}
    SPIKING_TRACE_LOOP("{{ codeobj_name }} scalar")
    for (int _idx = 0; _idx < _size_; _idx++) {
        const size_t _vectorisation_idx = _idx;
        {{ vector_code | autoindent }}
    }
    {% endif %}
{% endif %}
{% endblock %}
