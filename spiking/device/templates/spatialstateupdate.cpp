{# USES_VARIABLES { N, dt, v, Ic, Cm, Ri, area, r_length_1, r_length_2, _starts, _ends, _morph_parent_i } #}
{% extends "common_group.cpp" %}

{% block maincode %}
    SPIKING_TRACE_LOOP("{{ codeobj_name }} tree")
    static spiking::CableSolver _solver_;
    if (_solver_.version != spiking::input_version) {
        _solver_.version = spiking::input_version;
        _solver_.build({{ number_sections }}, {{ _starts }}, {{ _ends }}, {{ _morph_parent_i }}, {{ r_length_1 }}, {{ r_length_2 }}, {{ Ri }}, N);
    }
    const size_t _vectorisation_idx = -1;
    {{ scalar_code | autoindent }}
    typedef char _flag_;
    const double _rate_ = 1 / {{ dt }};
    double *const _membrane_ = _solver_.membrane.data(), *const _current_ = _solver_.current.data();
    {% set is_vectorised = body.is_pure and not body.draws %}
    {{ "SPIKING_INDEPENDENT" if is_vectorised }}
    for (int _idx = 0; _idx < N; _idx++) {
        const size_t _vectorisation_idx = _idx;
        {{ (body.render() if is_vectorised else vector_code) | autoindent }}
        _membrane_[_idx] = {{ area }}[_idx] * ({{ Cm }}[_idx] * _rate_ + _gtot);
        _current_[_idx] = {{ area }}[_idx] * ({{ Cm }}[_idx] * _rate_ * {{ v }}[_idx] + _I0);
    }
    _solver_.solve();
    SPIKING_INDEPENDENT
    for (int _idx = 0; _idx < N; _idx++) {
        {{ Ic }}[_idx] = {{ Cm }}[_idx] * _rate_ * (_current_[_idx] - {{ v }}[_idx]);
        {{ v }}[_idx] = _current_[_idx];
    }
{% endblock %}
