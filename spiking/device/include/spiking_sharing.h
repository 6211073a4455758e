// Synaptic state that is equal for all synapses of a source cell, and is integrated once for each source cell.
// During a run only the first synapse of each source cell is current. sharing.py decides where this is allowed.
#pragma once
#include <algorithm>
#include <cstdint>
#include <vector>

namespace spiking {

struct SharedState {
    bool is_active = false;
    std::vector<int32_t> first_synapses, first_by_source;

    // Activates sharing if the synapses are sorted by source cell, and numerous enough for it to be faster.
    __attribute__((noinline, cold)) void activate(const std::vector<int32_t> &sources)
    {
        first_synapses.clear();
        is_active = !sources.empty() && std::is_sorted(sources.begin(), sources.end());
        if (!is_active) return;
        first_by_source.assign(sources.back() + 1, 0);
        for (size_t k = 0; k < sources.size(); k++)
            if (!k || sources[k] != sources[k - 1]) first_synapses.push_back(first_by_source[sources[k]] = k);
        is_active = 4 * first_synapses.size() <= sources.size();
    }

    template <class T> __attribute__((noinline, cold)) void require_equal(const std::vector<int32_t> &sources, const std::vector<T> &values)
    {
        for (size_t k = 0; is_active && k < sources.size(); k++) is_active = values[k] == values[first_by_source[sources[k]]];
    }

    template <class T> __attribute__((noinline, cold)) void broadcast(const std::vector<int32_t> &sources, std::vector<T> &values)
    {
        for (size_t k = 0; is_active && k < sources.size(); k++) values[k] = values[first_by_source[sources[k]]];
    }
};

}
