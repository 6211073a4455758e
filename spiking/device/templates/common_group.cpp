{# The frame of every code object, with the blocks that Brian2's own templates fill.
   A namespace isolates its support code, so that all code objects can share one translation unit.
   C linkage makes its entry points global. #}
{% macro _open_unit(stem) %}
#include "objects.h"
#include "code_objects/{{ stem }}.h"
{{ self.extra_headers() }}
#ifndef SPIKING_UNITY
{% for header in user_headers | sort %}
#include {{ header }}
{% endfor %}
#endif

namespace _unit_{{ stem }} {
using namespace _brian_support;
namespace {
    {{ support_code_lines | autoindent }}
}
{% endmacro %}

{% macro _declare_entry(function) %}
#pragma once
extern "C" void {{ function }}();
{% endmacro %}

{% macro _define_phase(phase, code) %}
{{ _open_unit(phase ~ "_" ~ codeobj_name) }}
extern "C" __attribute__((cold)) void _{{ phase }}_{{ codeobj_name }}()
{
    {{ prelude | autoindent }}
{{ code }}
}
}
{% endmacro %}

{% macro cpp_file() %}
{{ _open_unit(codeobj_name) }}
{{ hashdefine_lines | autoindent }}
{% block functions %}{% endblock %}

static inline void _execute()
{
    {{ prelude | autoindent }}
    {% block maincode %}{% endblock %}
}

extern "C" void _run_{{ codeobj_name }}()
{
    {% if profiled %}
    const auto _start_time = std::chrono::steady_clock::now();
    _execute();
    brian::{{ codeobj_name }}_profiling_info += std::chrono::steady_clock::now() - _start_time;
    {% else %}
    _execute();
    {% endif %}
}

#ifdef DEBUG
extern "C" {
{% block extra_functions_cpp %}{% endblock %}
}
#endif
}
{% endmacro %}

{% macro h_file() %}
{{ _declare_entry("_run_" ~ codeobj_name) }}
extern "C" {
{% block extra_functions_h %}{% endblock %}
}
{% endmacro %}

{# Brian2 omits a phase whose source contains this marker. #}
{% macro before_run_cpp_file() %}{{ _define_phase("before_run", self.before_code()) }}{% endmacro %}
{% macro before_run_h_file() %}{{ _declare_entry("_before_run_" ~ codeobj_name) }}{% endmacro %}
{% macro after_run_cpp_file() %}{{ _define_phase("after_run", self.after_code()) }}{% endmacro %}
{% macro after_run_h_file() %}{{ _declare_entry("_after_run_" ~ codeobj_name) }}{% endmacro %}
{% if false %}
{% block extra_headers %}{% endblock %}
{% block before_code %}// EMPTY_CODE_BLOCK{% endblock %}
{% block after_code %}// EMPTY_CODE_BLOCK{% endblock %}
{% endif %}
