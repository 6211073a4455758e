// Support code for the loops of the templates.
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

// With SPIKING_TRACE defined, a loop prints its name and kind when it first runs.
#ifdef SPIKING_TRACE
#define SPIKING_TRACE_LOOP(text) { static const int is_printed = puts("loop " text); }
#else
#define SPIKING_TRACE_LOOP(text)
#endif

namespace spiking {

// Changes whenever a synaptic variable may have been set from outside the code objects.
inline int input_version;
inline int run_version;  // input_version at the start of the current run
// Changes when a program is given new wiring. Brian2 itself only adds synapses.
inline int wiring_version;
inline double last_run_cpu_seconds;
// Freed when the run ends, since each run of a script has code objects of its own.
inline std::vector<void *> run_allocations;

// The run loop calls step_hook(t) before each step at which t >= step_hook_time.
inline double step_hook_time = __builtin_inf();
inline void (*step_hook)(double);

// An optimisation barrier. GCC otherwise allocates a register to each array at a constant offset from `address`.
static inline char *make_opaque(char *address)
{
    __asm__("" : "+r"(address));
    return address;
}

template <class Visitor> static inline void for_each_set_flag(const char *flags, size_t size, Visitor visit)
{
    for (const char *next = flags; (next = (const char *)std::memchr(next, 1, flags + size - next)); next++)
        visit(next - flags);
}

// A synaptic variable in the order in which a loop visits the synapses. An index of -1 marks an empty slot.
template <class T> struct SortedCopy {
    T *values = nullptr;
    int version = -1;

    __attribute__((noinline)) void refresh(const T *original, const std::vector<int32_t> &order)
    {
        if (version < run_version) run_allocations.push_back(values = (T *)operator new(order.size() * sizeof(T)));
        version = input_version;
        for (size_t k = 0; k < order.size(); k++) values[k] = order[k] < 0 ? T(0) : original[order[k]];
    }
};

// Consecutive synapses whose source cells, and whose target cells, are either consecutive or equal.
struct Segment {
    int first, size, source, target;
    int own_first;  // `first`, unless that refers to an earlier segment with equal values
};

// Named by their shape in the connectivity matrix, which has a row for each source cell.
enum Pattern { no_pattern = 0, diagonal = 1, row = 2, column = 4 };

struct SegmentTable {
    std::vector<Segment> segments;
    int pattern = no_pattern, version = -1, synapse_count = 0;

    // Finds one of `patterns` whose mean segment is long enough to vectorise. `sources` is null if unused.
    void update(const int32_t *sources, const int32_t *targets, int count, int patterns)
    {
        if (version == wiring_version && count == synapse_count) return;
        version = wiring_version, rebuild(sources, targets, synapse_count = count, patterns);
    }

    // Lets a segment read the constant `arrays` of its predecessor where they are equal, as between two pools
    // of cells. Those values are then in the cache.
    template <class... Values> void reuse_equal_values(const Values *...arrays)
    {
        if (values_version == input_version) return;
        values_version = input_version;
        for (size_t k = 1; k < segments.size(); k++) {
            Segment &segment = segments[k], &previous = segments[k - 1];
            const bool is_equal = segment.size == previous.size &&
                (!std::memcmp(arrays + segment.own_first, arrays + previous.first, segment.size * sizeof *arrays) && ...);
            segment.first = is_equal ? previous.first : segment.own_first;
            if (is_equal) { SPIKING_TRACE_LOOP("equal rows") }
        }
    }

private:
    int values_version = -1;

    __attribute__((noinline, cold)) void rebuild(const int32_t *sources, const int32_t *targets, int count, int patterns)
    {
        for (pattern = diagonal; pattern <= column; pattern *= 2) {
            if (!(pattern & patterns)) continue;
            segments.clear();
            for (int k = 0; k < count && int(segments.size()) * 12 <= count; k++) {
                if (k && targets[k] == targets[k - 1] + (pattern != column) && (!sources || sources[k] == sources[k - 1] + (pattern != row)))
                    segments.back().size++;
                else
                    segments.push_back({k, 1, sources ? sources[k] : 0, targets[k], k});
            }
            if (int(segments.size()) * 12 <= count) return;
        }
        segments = {}, pattern = no_pattern;
    }
};

}
