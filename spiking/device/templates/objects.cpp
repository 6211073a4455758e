{% set _fixed_arrays = array_specs | dictsort(by="value") | rejectattr("0", "in", dynamic_array_specs) | rejectattr("0", "in", dynamic_array_2d_specs) | list %}
{% set _dynamic_arrays = dynamic_array_specs | dictsort(by="value") %}
{% set _recordings = dynamic_array_2d_specs | dictsort(by="value") %}
{% set _clocks = clocks | sort(attribute="name") %}
{% set _networks = networks | sort(attribute="name") %}

{% macro _list_fields(packing) %}{% for name in packing.arrays %}&_field{{ name }}, {% endfor %}{% endmacro %}

{% macro cpp_file() %}
#include "objects.h"
#include "brianlib/spiking_files.h"
#include <new>
#include <sys/mman.h>

// A vector load that straddles two cache lines takes twice as long. Huge pages shorten scattered accesses.
__attribute__((noinline)) void *operator new(std::size_t size)
{
    constexpr size_t huge_page_bytes = 1 << 21;
    void *memory = nullptr;
    if (size < 256) memory = std::malloc(size + !size);
    else if (posix_memalign(&memory, size < huge_page_bytes ? 64 : huge_page_bytes, size)) memory = nullptr;
    if (!memory) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    if (size >= huge_page_bytes) madvise(memory, size, MADV_HUGEPAGE);
#endif
    return memory;
}
__attribute__((noinline)) void operator delete(void *memory) noexcept { std::free(memory); }

char *const spiking_block = (char *)memset(new char[{{ layout.byte_count }}], 0, {{ layout.byte_count }});
spiking::Team spiking::team({{ thread_count }});

namespace brian {

std::string results_dir = "results/";
std::vector<RandomGenerator> _random_generators({{ thread_count }});
{% for variable, name in _fixed_arrays %}
{{ c_data_type(variable.dtype) }} *{{ name }};
{% endfor %}
{% for variable, name in _dynamic_arrays %}
std::vector<{{ c_data_type(variable.dtype) }}> {{ name }};
{% endfor %}
{% for variable, name in _recordings %}
DynamicArray2D<{{ c_data_type(variable.dtype) }}> {{ name }};
{% endfor %}
{% for name, c_type, size, _ in static_array_specs %}
{{ c_type }} *{{ name }};
{% endfor %}
{% for pathway in pathways %}
spiking::Pathway<{{ pathway.index_type }}> {{ pathway.name }}({{ pathway.sources }}, {{ pathway.targets }}, {{ pathway.start }}, {{ pathway.stop }}, {{ pathway.group_size }});
{% endfor %}
{% for clock in _clocks %}
{{ "EventClock" if "times" in clock.variables else "Clock" }} {{ clock.name }};
{% endfor %}
{% for network in _networks %}
Network {{ network.name }};
{% endfor %}
{% for name in profiled_codeobjects | sort %}
std::chrono::nanoseconds {{ name }}_profiling_info(0);
{% endfor %}

void set_variable_by_name(std::string name_string, std::string value_string)
{
    const char *name = name_string.c_str(), *value = value_string.c_str();
    {% for variable, name in _fixed_arrays if not variable.read_only %}
    if (!strcmp(name, "{{ variable.owner.name }}.{{ variable.name }}")) return spiking::set_array(value, {{ name }}, {{ variable.size }});
    {% endfor %}
    {% for variable, name in _dynamic_arrays if not variable.read_only %}
    if (!strcmp(name, "{{ variable.owner.name }}.{{ variable.name }}")) return spiking::set_array(value, {{ name }}.data(), {{ name }}.size());
    {% endfor %}
    {% for table, name in timed_arrays | dictsort(by="value") %}
    if (!strcmp(name, "{{ name }}.values")) return spiking::set_array(value, {{ name }}_values, {{ table.values.size }});
    {% endfor %}
    fprintf(stderr, "Cannot set unknown variable '%s'.\n", name);
    exit(1);
}

}

void _init_arrays()
{
    using namespace brian;
    {% for variable, name in _fixed_arrays %}
    {{ name }} = ({{ c_data_type(variable.dtype) }} *)(spiking_block + _offset{{ name }});
    {% endfor %}
    {% for variable, name, start in arange_arrays | sort(attribute="1") %}
    for (int k = 0; k < {{ variable.size }}; k++) {{ name }}[k] = {{ start }} + k;
    {% endfor %}
}

void _load_arrays()
{
    {% for name, c_type, size, _ in static_array_specs %}
    spiking::load_array("static_arrays/{{ name }}", brian::{{ name }} = new {{ c_type }}[{{ size }}], {{ size }} * sizeof({{ c_type }}));
    {% endfor %}
}

void _write_arrays()
{
    using namespace brian;
    {% for variable, name in _fixed_arrays %}
    spiking::save_array("{{ get_array_filename(variable) }}", {{ name }}, {{ variable.size }} * sizeof *{{ name }});
    {% endfor %}
    {% for variable, name in _dynamic_arrays %}
    spiking::save_array("{{ get_array_filename(variable) }}", {{ name }}.data(), {{ name }}.size() * sizeof {{ name }}[0]);
    {% endfor %}
    {% for variable, name in _recordings %}
    if ({{ name }}.stride() != {{ name }}.m) {{ name }}.shrink_to_fit();
    spiking::save_array("{{ get_array_filename(variable) }}", {{ name }}.get_data_ptr(), {{ name }}.n * {{ name }}.m * sizeof({{ c_data_type(variable.dtype) }}));
    {% endfor %}
    char number[64];
    std::string text;
    for (int k = 0; k < RandomGenerator::word_count; k++) text.append(number, snprintf(number, 64, "%u ", _random_generators[0].words[k]));
    text.append(number, snprintf(number, 64, "%ld\n", 2 * _random_generators[0].value_index));
    spiking::save_text("random_generator_state", text);
    {% if profiled_codeobjects %}
    text.clear();
    {% for name in profiled_codeobjects | sort %}
    text.append("{{ name }}").append(number, snprintf(number, 64, "\t%.9g\n", 1e-9 * {{ name }}_profiling_info.count()));
    {% endfor %}
    spiking::save_text("profiling_info.txt", text);
    {% endif %}
    snprintf(number, 64, "%g %g\n", Network::_last_run_time, Network::_last_run_completed_fraction);
    spiking::save_text("last_run_info.txt", number);
}

void _dealloc_arrays() {}

void _begin_run()
{
    using namespace brian;
    {% for sharing in layout.sharings %}
    {{ sharing.state }}.activate({{ sharing.sources }});
    {% for name in sharing.equal_arrays %}
    {{ sharing.state }}.require_equal({{ sharing.sources }}, _dynamic{{ name }});
    {% endfor %}
    {% for name in sharing.pathways %}
    {{ sharing.state }}.is_active &= {{ name }}.has_whole_rows();
    {% endfor %}
    {% endfor %}
    {% for packing in layout.packings %}
    if (!{{ packing.pathway }}.order.empty()) spiking::pack_fields({ {{ _list_fields(packing) }} });
    {% endfor %}
}

void _end_run()
{
    using namespace brian;
    {% for sharing in layout.sharings %}
    {% for name in sharing.shared_arrays %}
    {{ sharing.state }}.broadcast({{ sharing.sources }}, _dynamic{{ name }});
    {% endfor %}
    {% endfor %}
    {% for packing in layout.packings %}
    spiking::unpack_fields({ {{ _list_fields(packing) }} });
    {% endfor %}
}
{% endmacro %}

{% macro h_file() %}
#pragma once
{% for name in ["numbers", "math", "random", "loops", "sums", "pathway", "batch", "sharing", "cable"] %}
#include "brianlib/spiking_{{ name }}.h"
{% endfor %}
#include "brianlib/common_math.h"
#include "brianlib/dynamic_array.h"
#include "brianlib/stdint_compat.h"
#include "network.h"
#include <chrono>
#include <climits>
#include <fstream>
#include <iostream>
#include <string>
{{ openmp_pragma("include") }}

using namespace std;  // Brian2's templates and users' functions expect this

namespace _brian_support {
{{ support_code }}
}

extern char *const spiking_block;

namespace brian {

using spiking::RandomGenerator;
extern std::string results_dir;
extern std::vector<RandomGenerator> _random_generators;
{% for variable, name in _fixed_arrays %}
extern {{ c_data_type(variable.dtype) }} *{{ name }};
constexpr int _num_{{ name }} = {{ variable.size }};
constexpr size_t _offset{{ name }} = {{ layout.offsets[name] }};
{% endfor %}
{% for variable, name in _dynamic_arrays %}
extern std::vector<{{ c_data_type(variable.dtype) }}> {{ name }};
{% endfor %}
{% for variable, name in _recordings %}
extern DynamicArray2D<{{ c_data_type(variable.dtype) }}> {{ name }};
{% endfor %}
{% for name, c_type, size, _ in static_array_specs %}
extern {{ c_type }} *{{ name }};
constexpr int _num_{{ name }} = {{ size }};
{% endfor %}
// The most code objects that write to each array in any one run.
{% for name in array_specs.values() | sort %}
constexpr int _writer_count{{ name }} = {{ layout.writer_counts[name] }};
{% endfor %}
{% for pathway in pathways %}
extern spiking::Pathway<{{ pathway.index_type }}> {{ pathway.name }};
{% endfor %}
{% for name in layout.batched_arrays %}
inline spiking::Field _field{{ name }}(_dynamic{{ name }});
{% endfor %}
{% for name in layout.shared_states %}
inline spiking::SharedState {{ name }};
{% endfor %}
{% for clock in _clocks %}
extern {{ "EventClock" if "times" in clock.variables else "Clock" }} {{ clock.name }};
{% endfor %}
{% for network in _networks %}
extern Network {{ network.name }};
{% endfor %}
{% for name in profiled_codeobjects | sort %}
extern std::chrono::nanoseconds {{ name }}_profiling_info;
{% endfor %}

__attribute__((cold)) void set_variable_by_name(std::string name, std::string value);

}

// These run once, so they are compiled for size, which is faster.
{% for name in ["_init_arrays", "_load_arrays", "_write_arrays", "_dealloc_arrays", "_begin_run", "_end_run", "brian_start", "brian_end"] %}
__attribute__((cold)) void {{ name }}();
{% endfor %}
__attribute__((cold)) void set_from_command_line(std::vector<std::string> arguments);
__attribute__((cold)) int main(int, char **);
{% endmacro %}
