{# Brian2 names the new value of k as _k, so the names in these loops also end in an underscore. #}

{% macro draw_values(draws, count) %}
{% if draws %}
spiking::draw_values(_random_generators[0], {{ draws.sampler }}, {{ draws.count }}*{{ count }}, {{ draws.count }}*16, {{ draws.flags }});
{% endif %}
{% endmacro %}

{% macro declare_draws(draws) %}
{% if draws %}
const double *const _draws_ = spiking::draws.data();
constexpr int _draw_count_ = {{ draws.count }};
{% endif %}
{% endmacro %}

{# Opens a loop over one pattern of segments. It defines _source_, _target_ and _idx. #}
{% macro for_each_segment(pattern, before="", after="") %}
for (const spiking::Segment _segment_ : _segments_.segments) {
    {{ before }}
    SPIKING_INDEPENDENT
    for (int _k_ = 0; _k_ < _segment_.size; _k_++) {
        const int _idx = _segment_.first + _k_;
        const int _source_ = _segment_.source{{ " + _k_" if pattern != "row" }};
        const int _target_ = _segment_.target{{ " + _k_" if pattern != "column" }};
        {{ caller() | trim | indent(8) }}
    }
    {{ after }}
}
{% endmacro %}
