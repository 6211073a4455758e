{# USES_VARIABLES { N } #}
{% extends "common_group.cpp" %}
{% import "loop_macros.cpp" as _macros %}
{% set _events = get_array_name(eventspace_variable) %}
{% set _loop = ThresholdLoop(body, variables["N"]) %}

{% macro _emit_event(position) %}
{{ _events }}[{{ position }}] = _idx;
{% if _uses_refractory %}
{{ not_refractory }}[_idx] = false, {{ lastspike }}[_idx] = {{ t }};
{% endif %}
{% endmacro %}

{% block functions %}
{% if _loop.is_vectorised %}
// Writes the events of the cells from `_start_` to `_end_` at index `_start_`, and returns their number.
static inline int _find_events(int _start_, int _end_)
{
    SPIKING_TRACE_LOOP("{{ codeobj_name }} blocks{{ ' draws' if body.draws }}")
    {{ prelude | autoindent }}
    {{ scalar_code | autoindent }}
    typedef char _flag_;
    {{ _macros.declare_draws(body.draws) }}
    int _position_ = _start_;
    for (int _first_ = _start_; _first_ < _end_; _first_ += 1024) {
        const int _count_ = std::min(1024, _end_ - _first_);
        char _is_triggered_[1024];
        SPIKING_INDEPENDENT
        for (int _k_ = 0; _k_ < _count_; _k_++) {
            const int _idx = _first_ + _k_;
            {{ body.render() | autoindent }}
            _is_triggered_[_k_] = _cond != 0;
        }
        spiking::for_each_set_flag(_is_triggered_, _count_, [&](int _k_) {
            const int _idx = _first_ + _k_;
            {{ _emit_event("_position_++") }}
        });
    }
    return _position_ - _start_;
}

{% if _loop.is_divisible %}
static std::vector<int> _event_counts_;  // by part, a cache line apart

__attribute__((noinline)) static void _find_in_parts(int _first_part_, int _end_part_)
{
    const int _size_ = {{ variables["N"].value }};
    for (int _part_ = _first_part_ + 1; _part_ < _end_part_; _part_++) _event_counts_[16 * _part_] = 0;
    _event_counts_[16 * _first_part_] =
        _find_events(spiking::team.get_bound(_first_part_, _size_), spiking::team.get_bound(_end_part_, _size_));
}
{% endif %}
{% endif %}
{% endblock %}

{% block maincode %}
    int _event_count_ = 0;
{% if _loop.is_vectorised %}
    {{ _macros.draw_values(body.draws, "N") }}
    {% if _loop.is_divisible %}
    if (_event_counts_.empty()) _event_counts_.resize(16 * spiking::team.size);
    spiking::team.run(_find_in_parts);
    _event_count_ = _event_counts_[0];
    for (int _part_ = 1; _part_ < spiking::team.size; _event_count_ += _event_counts_[16 * _part_++])
        std::memmove({{ _events }} + _event_count_, {{ _events }} + spiking::team.get_bound(_part_, N), 4 * _event_counts_[16 * _part_]);
    {% else %}
    _event_count_ = _find_events(0, N);
    {% endif %}
{% else %}
    SPIKING_TRACE_LOOP("{{ codeobj_name }} scalar")
    const size_t _vectorisation_idx = -1;
    {{ scalar_code | autoindent }}
    for (int _idx = 0; _idx < N; _idx++) {
        const size_t _vectorisation_idx = _idx;
        {{ vector_code | autoindent }}
        if (!_cond) continue;
        {{ _emit_event("_event_count_++") }}
    }
{% endif %}
    {{ _events }}[N] = _event_count_;
{% endblock %}

{% block after_code %}
    {{ _events }}[N] = 0;
{% endblock %}
