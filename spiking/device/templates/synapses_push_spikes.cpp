{# USES_VARIABLES { delay, _source_dt } #}
{% extends "common_group.cpp" %}

{% block before_code %}
    {{ owner.name }}.prepare({{ get_array_name(variables["delay"], access_data=False) }}, {{ _source_dt }});
{% endblock %}

{% block maincode %}
    {% set events = get_array_name(eventspace_variable) %}
    {{ owner.name }}.push({{ events }}, {{ events }}[{{ eventspace_variable.size - 1 }}]);
{% endblock %}
