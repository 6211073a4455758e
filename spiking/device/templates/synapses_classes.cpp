{% macro cpp_file() %}
{% endmacro %}

{% macro h_file() %}
#include "brianlib/spiking_pathway.h"
{% endmacro %}
