// Dense connectivity with one bit for each pair of cells, whose rows are summed 32 columns in one instruction.
#pragma once
#include "spiking_team.h"
#include <algorithm>
#include <cstring>
#include <vector>

namespace spiking {

// In each block of 256 columns, column c is bit c / 32 of byte c % 32.
class Bitmap {
    static_assert(block_size == 256);
    typedef uint64_t Words __attribute__((vector_size(32)));
    std::vector<uint8_t> bytes;
    size_t row_bytes = 0;

public:
    void reset(size_t row_count, int column_count)
    {
        row_bytes = (column_count + 255) / 256 * 32;
        bytes.assign(row_count * row_bytes, 0);
    }

    // Returns false if a column is repeated.
    template <class Index> bool set_row(size_t row, const Index *columns, const Index *end)
    {
        uint8_t *const first = bytes.data() + row * row_bytes;
        for (; columns < end; columns++) {
            const unsigned column = *columns, bit = 1u << column / 32 % 8;
            uint8_t &byte = first[column / 256 * 32 + column % 32];
            if (byte & bit) return false;
            byte |= bit;
        }
        return true;
    }

    // Adds the rows to `counts`, in the whole blocks that cover the columns from `begin` to `end`.
    __attribute__((noinline)) void add_rows(const std::vector<int32_t> &rows, int begin, int end, uint16_t *__restrict counts) const
    {
        for (size_t first = 0; begin < end && first < rows.size(); first += 255) {  // a byte counts to 255
            const size_t last = std::min(first + 255, rows.size());
            for (int block = begin / 256; block * 256 < end; block++) {
                Words sums[8] = {}, words;
                for (size_t k = first; k < last; k++) {
                    const uint8_t *const address = bytes.data() + rows[k] * row_bytes + 32 * block;
                    __builtin_prefetch(address + 192, 0, 2);
                    std::memcpy(&words, address, 32);
                    _Pragma("GCC unroll 8") for (int bit = 0; bit < 8; bit++) sums[bit] += words >> bit & 0x0101010101010101u;
                }
                uint8_t block_counts[256];
                std::memcpy(block_counts, sums, 256);
                for (int k = 0; k < 256; k++) counts[256 * block + k] += block_counts[k];
            }
        }
    }
};

}
