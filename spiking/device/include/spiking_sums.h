// Connectivity tables for the loops over a summed variable.
#pragma once
#include "spiking_loops.h"
#include "spiking_math.h"

// Unrolled, this loop would not become one vector instruction.
#define SPIKING_FOR_EACH_LANE(k) SPIKING_INDEPENDENT _Pragma("GCC unroll 1") for (int k = 0; k < 8; k++)

namespace spiking {

// The index ranges of the cells that have synapses.
class TargetRanges {
    std::vector<int> bounds;
    int version = -1;

    __attribute__((noinline, cold)) void rebuild(const int32_t *targets, int count)
    {
        std::vector<char> has_synapse;
        for (int k = 0; k < count; k++) {
            if (targets[k] >= int(has_synapse.size())) has_synapse.resize(2 * size_t(targets[k]) + 1);
            has_synapse[targets[k]] = 1;
        }
        bounds.clear();
        for (int cell = 0; cell < int(has_synapse.size()); cell++) {
            if (!has_synapse[cell]) continue;
            if (bounds.empty() || cell > bounds.back() + 64) bounds.resize(bounds.size() + 2, cell);
            bounds.back() = cell + 1;
        }
    }

public:
    // Zeroes `values` in the ranges. Returns false instead on a run's first step, when any cell may be non-zero.
    template <class T> bool clear_values(T *values, const int32_t *targets, int count)
    {
        if (version != input_version) return version = input_version, rebuild(targets, count), false;
        for (size_t k = 0; k < bounds.size(); k += 2)
            std::memset(values + bounds[k], 0, (bounds[k + 1] - bounds[k]) * sizeof(T));
        return true;
    }
};

alignas(64) inline uint64_t lane_masks[256][8];

// Local connectivity fills a few diagonals of its matrix. A tile is eight consecutive slots of one diagonal.
struct TileTable {
    struct Tile {
        int source, occupancy;

        // Returns 0 for a lane without a synapse, even if `value` is NaN. A branch would prevent vectorisation.
        double mask_value(int lane, double value) const
        {
            uint64_t bits;
            std::memcpy(&bits, &value, sizeof bits);
            bits &= lane_masks[occupancy][lane];
            std::memcpy(&value, &bits, sizeof bits);
            return value;
        }
    };
    struct Row {
        int target, first, end;  // the tiles onto eight cells
    };
    std::vector<Tile> tiles;
    std::vector<Row> rows;

    // Returns false if the tiles would be too sparse to be faster than the scalar loop.
    bool update(const int32_t *sources, const int32_t *targets, int count)
    {
        if (version != wiring_version || count != synapse_count) rebuild(sources, targets, count);
        return !tiles.empty();
    }

    // Returns a variable that is constant during a run, in the order of slots.
    const double *get_sorted(const double *values, SortedCopy<double> &copy) const
    {
        if (copy.version != input_version) copy.refresh(values, slot_synapses);
        return copy.values;
    }

private:
    struct Synapse {
        int target, source, index;  // `target` and `source` are the first cells of its tile
    };
    std::vector<int32_t> slot_synapses;
    int version = -1, synapse_count = 0;

    static int compare_synapses(const void *first, const void *second)
    {
        const Synapse a = *(const Synapse *)first, b = *(const Synapse *)second;
        return a.target != b.target ? a.target - b.target : a.source != b.source ? a.source - b.source : a.index - b.index;
    }

    __attribute__((noinline, cold)) void rebuild(const int32_t *sources, const int32_t *targets, int count)
    {
        version = wiring_version, synapse_count = count;
        for (int k = 0; k < 256 * 8; k++) lane_masks[k / 8][k % 8] = -uint64_t(k / 8 >> k % 8 & 1);
        int adjacent_count = 0;
        for (int k = 1; k < count; k++)
            adjacent_count += unsigned(targets[k] - targets[k - 1]) < 2 && unsigned(sources[k] - sources[k - 1]) < 2;
        tiles.clear(), rows.clear(), slot_synapses.clear();
        if (adjacent_count < count / 4) return;  // skips the sort for scattered connectivity

        std::vector<Synapse> sorted(count);
        for (int k = 0; k < count; k++) sorted[k] = {targets[k] & ~7, sources[k] - (targets[k] & 7), k};
        std::qsort(sorted.data(), count, sizeof(Synapse), compare_synapses);
        for (const Synapse synapse : sorted) {
            const int lane = targets[synapse.index] & 7, tile_count = tiles.size();
            if (tile_count > count / 3) break;
            const bool is_new_row = !tile_count || rows.back().target != synapse.target;
            if (is_new_row) rows.push_back({synapse.target, tile_count, tile_count});
            if (is_new_row || tiles.back().source != synapse.source || tiles.back().occupancy >> lane & 1) {
                tiles.push_back({synapse.source, 0});
                slot_synapses.resize(8 * tiles.size(), -1);
            }
            tiles.back().occupancy |= 1 << lane;
            rows.back().end = tiles.size();
            slot_synapses[8 * (tiles.size() - 1) + lane] = synapse.index;
        }
        if (tiles.size() > size_t(count) / 3) tiles = std::vector<Tile>(), slot_synapses = std::vector<int32_t>();
    }
};

}
