{# USES_VARIABLES { N } #}
{% extends "common_group.cpp" %}
{% import "loop_macros.cpp" as _macros %}
{% set _loop = SumLoop(body, _target_var, _index_var, shared_state) %}

{% macro _sum_tiles() %}
SPIKING_TRACE_LOOP("{{ codeobj_name }} tiles")
for (const spiking::TileTable::Row _row_ : _tiles_.rows) {
    double _totals_[8] = {};
    for (int _tile_index_ = _row_.first; _tile_index_ < _row_.end; _tile_index_++) {
        const spiking::TileTable::Tile _tile_ = _tiles_.tiles[_tile_index_];
        SPIKING_FOR_EACH_LANE(_k_) {
            const int _slot_ = 8 * _tile_index_ + _k_, _source_ = _tile_.source + _k_, _target_ = _row_.target + _k_;
            {{ _loop.render_tile() | autoindent }}
            _totals_[_k_] += _tile_.mask_value(_k_, _synaptic_var);
        }
    }
    SPIKING_FOR_EACH_LANE(_k_) {{ _loop.sum_pointer }}[_row_.target + _k_] += _totals_[_k_];
}
{% endmacro %}

{% macro _reuse_equal_rows(loads) %}
{% if loads %}
if ({% for load in loads %}!_writer_count{{ load.array }}{{ " && " if not loop.last }}{% endfor %}) _segments_.reuse_equal_values({{ loads | map(attribute="pointer") | join(", ") }});
{% endif %}
{% endmacro %}

{% macro _sum_scalars(code) %}
[=]() __attribute__((noinline)) {  // inlining this loop causes register spills
    _Pragma("GCC unroll 4")
    for (int _idx = 0; _idx < _size_; _idx++) {
        const size_t _vectorisation_idx = _idx;
        {{ code | autoindent }}
        {{ _loop.sum_pointer }}[{{ _loop.target_pointer }}[_idx]] += _synaptic_var;
    }
}();
{% endmacro %}

{% block maincode %}
    const int _size_ = {{ N }};
    typedef char _flag_;
    // Cells without synapses stay at zero, unless another code object writes to them.
    static spiking::TargetRanges _ranges_;
    if (_writer_count{{ _loop.sum_array }} > 1 || !_ranges_.clear_values({{ _loop.sum_pointer }}, {{ _loop.target_pointer }}, _size_))
        std::fill_n({{ _loop.sum_pointer }} + {{ _target_start }}, {{ constant_or_scalar(_target_size_name, variables[_target_size_name]) }}, 0);
    const size_t _vectorisation_idx = -1;
    {{ scalar_code | autoindent }}
{% if _loop.is_vectorised %}
    {% if _loop.shared_state %}
    if ({{ _loop.shared_state }}.is_active) {
        SPIKING_TRACE_LOOP("{{ codeobj_name }} shared")
        const int32_t *const _first_synapses_ = {{ _loop.shared_state }}.first_by_source.data();
        const int32_t *const _sources_ = {{ _loop.shared_sources }}.data();
        static spiking::SegmentTable _segments_;
        _segments_.update(_sources_, {{ _loop.target_pointer }}, _size_, spiking::row);
        if (_segments_.pattern == spiking::row) {
            {{ _reuse_equal_rows(_loop.row_loads | rejectattr("array", "in", _loop.shared_arrays) | list) }}
            {% call _macros.for_each_segment("row") %}
{{ _loop.render_segment(shared_index="_first_synapses_[_source_]") }}
{{ _loop.sum_pointer }}[_target_] += _synaptic_var;
            {% endcall %}
        } else {{ _sum_scalars(_loop.render_shared("_first_synapses_[_sources_[_idx]]")) }}
        return;
    }
    {% endif %}
    constexpr bool _can_use_tiles_ = {{ _loop.tile_condition }};
    static spiking::SegmentTable _segments_;
    _segments_.update({{ _loop.source_pointer }}, {{ _loop.target_pointer }}, _size_, {{ "spiking::row | " if "row" in _loop.patterns }}spiking::column | spiking::diagonal * !_can_use_tiles_);
    {% for pattern in _loop.patterns %}
    if ({{ "!_can_use_tiles_ && " if pattern == "diagonal" }}_segments_.pattern == spiking::{{ pattern }}) {
        SPIKING_TRACE_LOOP("{{ codeobj_name }} {{ pattern }}")
        {{ _reuse_equal_rows(_loop.row_loads if pattern == "row" else []) }}
        {% if pattern == "column" %}
        {% call _macros.for_each_segment(pattern, "double _total_ = 0;", _loop.sum_pointer ~ "[_segment_.target] += _total_;") %}
{{ _loop.render_segment() }}
_total_ += _synaptic_var;
        {% endcall %}
        {% else %}
        {% call _macros.for_each_segment(pattern) %}
{{ _loop.render_segment() }}
{{ _loop.sum_pointer }}[_target_] += _synaptic_var;
        {% endcall %}
        {% endif %}
        return;
    }
    {% endfor %}
    {% if _loop.tile_condition != "false" %}
    static spiking::TileTable _tiles_;
    if (_can_use_tiles_ && _tiles_.update({{ _loop.source_pointer }}, {{ _loop.target_pointer }}, _size_)) {
        {% for access in _loop.synaptic_loads %}
        static spiking::SortedCopy<double> _copy_{{ access.name }};
        const double *const _sorted_{{ access.name }} = _tiles_.get_sorted({{ access.pointer }}, _copy_{{ access.name }});
        {% endfor %}
{{ _sum_tiles() }}
        return;
    }
    {% endif %}
{% endif %}
    SPIKING_TRACE_LOOP("{{ codeobj_name }} scalar")
{{ _sum_scalars(body.render() if _loop.is_vectorised else vector_code) }}
{% endblock %}
