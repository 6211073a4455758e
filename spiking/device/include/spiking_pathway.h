// The spike queue. Synapses are sorted by source cell and delay, and those that share both form a bundle.
// A ring of time steps holds bundles instead of synapses. The order of events is that of Brian2's queue.
#pragma once
#include "spiking_bitmap.h"
#include "spiking_loops.h"
#include "spiking_team.h"
#include <algorithm>
#include <cstdio>

namespace spiking {

// A range of entries in the pathway's tables.
struct Bundle {
    int32_t begin, end, source, delay;
};

// Sorts `order` by keys[order[k]], keeping the order of equal keys. Keys are not negative.
__attribute__((noinline)) inline void sort_by_key(std::vector<int32_t> &order, const std::vector<int32_t> &keys)
{
    std::vector<int32_t> offsets(*std::max_element(keys.begin(), keys.end()) + 2), sorted(order.size());
    for (const int32_t key : keys) offsets[key + 1]++;
    for (size_t key = 1; key < offsets.size(); key++) offsets[key] += offsets[key - 1];
    for (const int32_t synapse : order) sorted[offsets[keys[synapse]]++] = synapse;
    order.swap(sorted);
}

class SpikeQueue {
public:
    const std::vector<int32_t> &sources, &synapse_targets;
    std::vector<int32_t> order;  // the synapse of each entry; empty if entry k is synapse k
    std::vector<Bundle> bundles;
    std::vector<std::vector<int32_t>> ring = {{}};  // bundle indices by time step
    size_t position = 0;
    int32_t entry_count = 0;
    int32_t regular_bundle_count = 0;  // later bundles hold events that were in flight when the table changed

    SpikeQueue(const std::vector<int32_t> &sources, const std::vector<int32_t> &targets, int source_start, int source_stop)
        : sources(sources), synapse_targets(targets), source_start(source_start), source_stop(source_stop) {}

    const std::vector<int32_t> &get_due_bundles() const { return ring[position]; }

    // Advances by one step, and queues the bundles of the cells in `spikes`, which is sorted.
    void push(const int32_t *spikes, int count)
    {
        ring[position].clear();
        if (++position == ring.size()) position = 0;
        if (count) queue_bundles(spikes, count);
    }

    // Whether every bundle holds all the synapses of its source cell.
    __attribute__((noinline, cold)) bool has_whole_rows() const
    {
        for (size_t k = 1; k < bundles.size(); k++)
            if (bundles[k].source <= bundles[k - 1].source) return false;
        return order.empty();
    }

    __attribute__((noinline, cold)) std::vector<int32_t> list_synapses(const std::vector<int32_t> &slot) const
    {
        std::vector<int32_t> synapses;
        for (const int32_t index : slot)
            for (int32_t k = bundles[index].begin; k < bundles[index].end; k++) synapses.push_back(order.empty() ? k : order[k]);
        return synapses;
    }

    // Returns a variable that is constant during a run, in the order of entries. `copy` may hold the result.
    template <class T> const T *get_sorted(const T *values, SortedCopy<T> &copy) const
    {
        if (order.empty()) return values;
        if (copy.version != input_version) copy.refresh(values, order);
        return copy.values;
    }

protected:
    // Sorts the synapses. Events in flight keep their synapses and their times.
    template <class Delay> __attribute__((noinline)) void sort_synapses(const std::vector<Delay> &delays, double new_dt)
    {
        const int32_t count = sources.size();
        std::vector<int32_t> steps(delays.size()), new_order;
        for (size_t k = 0; k < delays.size(); k++) steps[k] = int32_t(delays[k] / new_dt + 0.5);
        const int32_t stride = steps.size() > 1;
        if (count && *std::min_element(steps.begin(), steps.end()) < 0) {
            fputs("Error: a synaptic delay is negative or not finite.\n", stderr);
            exit(1);
        }
        std::vector<Bundle> new_bundles;
        if (!list_bundles(new_bundles, nullptr, steps.data(), stride)) {
            new_order.resize(count);
            for (int32_t k = 0; k < count; k++) new_order[k] = k;
            if (stride) sort_by_key(new_order, steps);
            sort_by_key(new_order, sources);
            list_bundles(new_bundles, new_order.data(), steps.data(), stride);
        }
        first_bundles.assign(source_stop - source_start + 1, 0);
        size_t ring_size = ring.size();
        common_delay = new_bundles.empty() ? -1 : new_bundles[0].delay;
        for (const Bundle &bundle : new_bundles) {
            if (bundle.delay != common_delay) common_delay = -1;
            first_bundles[bundle.source - source_start + 1]++;
            ring_size = std::max<size_t>(ring_size, bundle.delay + 1);
        }
        for (size_t k = 1; k < first_bundles.size(); k++) first_bundles[k] += first_bundles[k - 1];
        const bool is_unchanged = dt == new_dt && new_order == order && new_bundles.size() == bundles.size() &&
                                  !std::memcmp(new_bundles.data(), bundles.data(), bundles.size() * sizeof(Bundle));
        regular_bundle_count = new_bundles.size();
        move_events(is_unchanged, new_bundles, new_order, ring_size, dt ? dt / new_dt : 1);
        bundles.swap(new_bundles), order.swap(new_order);
        entry_count = order.empty() ? count : order.size();
        dt = new_dt;
    }

private:
    const int source_start, source_stop;
    std::vector<int32_t> first_bundles;  // by source cell
    int32_t common_delay = -1;            // -1 if the delays differ
    double dt = 0;

    // Returns false if the entries are not sorted by source cell and delay.
    __attribute__((noinline)) bool list_bundles(std::vector<Bundle> &result, const int32_t *entries, const int32_t *steps, int stride) const
    {
        result.clear();
        Bundle last = {0, 0, -1, 0};
        for (int32_t k = 0, count = sources.size(); k < count; k++) {
            const int32_t synapse = entries ? entries[k] : k, source = sources[synapse], delay = steps[synapse * stride];
            if (source == last.source && delay == last.delay) continue;
            if (source < last.source || (source == last.source && delay < last.delay)) return false;
            if (k) result.back().end = k;
            result.push_back(last = {k, count, source, delay});
        }
        return true;
    }

    __attribute__((noinline, cold)) void move_events(bool is_unchanged, std::vector<Bundle> &new_bundles,
                                                     std::vector<int32_t> &new_order, size_t ring_size, double step_ratio)
    {
        std::vector<std::vector<int32_t>> new_ring(std::max<size_t>(ring_size, (ring.size() - 1) * step_ratio + 1.5) + (ring.size() > 1 && step_ratio < 1));
        for (size_t step = 1; step < ring.size(); step++) {
            std::vector<int32_t> &slot = new_ring[std::max<size_t>(1, step * step_ratio + 0.5)];
            for (const int32_t index : ring[(position + step) % ring.size()]) {
                slot.push_back(is_unchanged ? index : new_bundles.size());
                if (is_unchanged) continue;
                while (new_order.size() < sources.size()) new_order.push_back(new_order.size());
                Bundle bundle = bundles[index];
                bundle.begin = new_order.size();
                for (const int32_t synapse : list_synapses({index}))
                    if (size_t(synapse) < sources.size() && sources[synapse] == bundle.source) new_order.push_back(synapse);
                bundle.end = new_order.size();
                new_bundles.push_back(bundle);
            }
        }
        ring.swap(new_ring), position = 0;
    }

    __attribute__((noinline)) void queue_bundles(const int32_t *spikes, int count)
    {
        const int32_t *const end = spikes + count;
        for (spikes = std::lower_bound(spikes, end, source_start); spikes < end && *spikes < source_stop; spikes++) {
            const int32_t *const first = &first_bundles[*spikes - source_start];
            for (int32_t index = first[0]; index < first[1]; index++) {
                const size_t slot = position + (common_delay < 0 ? bundles[index].delay : common_delay);
                ring[slot < ring.size() ? slot : slot - ring.size()].push_back(index);
            }
        }
    }
};

// A spike queue with a table of target cells. A narrow `Index` saves memory bandwidth.
template <class Index> class Pathway : public SpikeQueue {
public:
    std::vector<Index> targets;  // by entry
    int first_target = 0, end_target = 0;
    bool is_divisible = false;  // whether each part of the team can find its own targets

    Pathway(const std::vector<int32_t> &sources, const std::vector<int32_t> &targets, int start, int stop, int group_size)
        : SpikeQueue(sources, targets, start, stop), group_size(group_size) {}

    template <class Delay> __attribute__((noinline)) void prepare(const std::vector<Delay> &delays, double dt)
    {
        sort_synapses(delays, dt);
        if (order.empty()) targets.assign(synapse_targets.begin(), synapse_targets.end());
        else targets.resize(entry_count);
        for (size_t k = 0; k < order.size(); k++) targets[k] = synapse_targets[order[k]];
        Index lowest = entry_count ? targets[0] : 0, highest = lowest;
        for (const Index target : targets) lowest = std::min(lowest, target), highest = std::max(highest, target);
        first_target = lowest, end_target = highest + 1;
        counts.clear();
        is_dense = 16 * int64_t(entry_count) >= int64_t(bundles.size()) * std::max(end_target, block_size);
        if (team.size > 1) divide_bundles();
    }

    int get_target_bound(int part) const
    {
        return part == team.size ? end_target : std::clamp(team.get_bound(part, group_size), first_target, end_target);
    }

    // Calls visit(source, begin, end) for the entries of each due bundle whose targets belong to the parts.
    // `sorted_arrays` are variables in the order of entries, or null. They are prefetched with the targets.
    template <class Visitor, class... Values>
    void for_each_bundle(int first_part, int end_part, Visitor visit, const Values *...sorted_arrays) const
    {
        const std::vector<int32_t> &due = get_due_bundles();
        const auto prefetch_entries = [](const auto *values, int begin, int end) __attribute__((always_inline)) {
            for (int k = begin; values && k < std::min(end, begin + 128); k += 64 / sizeof *values) __builtin_prefetch(values + k);
        };
        for (size_t k = 0, next = 0; k < due.size(); k++) {
            for (; next < std::min(k + lookahead, due.size()); next++) {
                if (next + lookahead < due.size()) __builtin_prefetch(&bundles[due[next + lookahead]]);
                const int begin = get_entry_bound(due[next], first_part), end = get_entry_bound(due[next], end_part);
                prefetch_entries(targets.data(), begin, end), (prefetch_entries(sorted_arrays, begin, end), ...);
            }
            visit(bundles[due[k]].source, get_entry_bound(due[k], first_part), get_entry_bound(due[k], end_part));
        }
    }

    // Whether there are more events than targets, so that it is faster to count them for each target.
    bool should_count()
    {
        int64_t event_count = 0;
        for (const int32_t index : get_due_bundles()) event_count += bundles[index].end - bundles[index].begin;
        if (event_count * (is_dense ? 4 : 1) < end_target - first_target) return false;
        if (counts.empty()) allocate_counts();
        return can_count;
    }

    // Returns the number of due events by target cell. The caller resets them to 0.
    __attribute__((noinline)) uint16_t *count_events(int first_part, int end_part)
    {
        uint16_t *const result = counts.data();
        const Index *const table = targets.data();
        const std::vector<int32_t> &due = get_due_bundles();
        if (is_dense) {
            SPIKING_TRACE_LOOP("bitmap")
            bitmap.add_rows(due, get_target_bound(first_part), get_target_bound(end_part), result);
            return result;
        }
        for (size_t index = 0; index < due.size(); index++) {
            const Index *next = table + get_entry_bound(due[std::min(index + 1, due.size() - 1)], first_part);
            int k = get_entry_bound(due[index], first_part);
            const int end = get_entry_bound(due[index], end_part);
            for (; k + 16 <= end; k += 16, next += 16) {
                __builtin_prefetch(next, 0, 2);
                _Pragma("GCC unroll 16") for (int lane = 0; lane < 16; lane++) result[table[k + lane]]++;
            }
            for (__builtin_prefetch(next, 0, 2); k < end; k++) result[table[k]]++;
        }
        return result;
    }

private:
    static constexpr size_t lookahead = 8;  // in bundles
    const int group_size;
    std::vector<int32_t> part_bounds;  // the first entry of each part but the first, by bundle
    std::vector<uint16_t> counts;
    bool can_count;
    bool is_dense = false;  // whether a bitmap is smaller than the table of targets
    Bitmap bitmap;

    int32_t get_entry_bound(int32_t index, int part) const
    {
        return !part ? bundles[index].begin : part == team.size ? bundles[index].end : part_bounds[size_t(index) * (team.size - 1) + part - 1];
    }

    __attribute__((noinline)) void allocate_counts()
    {
        counts.assign(end_target, 0), can_count = true;
        for (const Index target : targets) can_count &= ++counts[target] != 0;  // a count must not overflow
        counts.assign(end_target + block_size, 0);
        if (is_dense) bitmap.reset(bundles.size(), end_target);
        for (size_t index = 0; is_dense && index < bundles.size(); index++)
            is_dense = bitmap.set_row(index, targets.data() + bundles[index].begin, targets.data() + bundles[index].end);
    }

    __attribute__((noinline, cold)) void divide_bundles()
    {
        part_bounds.clear(), is_divisible = true;
        for (const Bundle &bundle : bundles) {
            const Index *begin = targets.data() + bundle.begin, *end = targets.data() + bundle.end;
            is_divisible &= std::is_sorted(begin, end);
            for (int part = 1; part < team.size; part++)
                part_bounds.push_back(std::lower_bound(begin, end, get_target_bound(part)) - targets.data());
        }
    }
};

}
