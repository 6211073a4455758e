// The random numbers of cpp_standalone, in the same sequence, generated in vectorised blocks.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <random>
#include <vector>

namespace spiking {

#ifdef __AVX512F__
typedef double Lanes __attribute__((vector_size(64)));
#endif

// Moves the points inside the unit circle to the front, and returns their number.
static inline int keep_points_in_circle(double *x, double *y, int size)
{
    int k = 0, count = 0;
#ifdef __AVX512F__
    for (Lanes a, b; k + 8 <= size; k += 8) {
        std::memcpy(&a, x + k, sizeof a), std::memcpy(&b, y + k, sizeof b);
        const Lanes square = a * a + b * b;
        constexpr int less = 17, greater = 30, current_rounding = 4;
        unsigned char mask = __builtin_ia32_cmppd512_mask(square, Lanes{} + 1, less, 255, current_rounding);
        mask = __builtin_ia32_cmppd512_mask(square, Lanes{}, greater, mask, current_rounding);
        a = __builtin_ia32_compressdf512_mask(a, a, mask), b = __builtin_ia32_compressdf512_mask(b, b, mask);
        std::memcpy(x + count, &a, sizeof a), std::memcpy(y + count, &b, sizeof b);
        count += __builtin_popcount(mask);
    }
#endif
    for (; k < size; k++) {
        const double square = x[k] * x[k] + y[k] * y[k];
        x[count] = x[k], y[count] = y[k];
        count += (square < 1) & (square > 0);
    }
    return count;
}

// MT19937 (Matsumoto and Nishimura 1998). Two words make one uniform number of 53 bits.
class RandomGenerator {
public:
    enum { word_count = 624, shift = 397, value_count = word_count / 2 };
    alignas(64) uint32_t words[2 * word_count];  // the state, and room for its successor
    long value_index;

    RandomGenerator() { seed(); }
    void seed() { seed(std::random_device()()); }

    __attribute__((noinline, cold)) void seed(unsigned long value)
    {
        words[0] = value;
        for (int k = 1; k < word_count; k++) words[k] = 1812433253u * (words[k - 1] ^ (words[k - 1] >> 30)) + k;
        value_index = value_count, has_spare_normal = false;
    }

    double rand()
    {
        if (__builtin_expect(value_index >= value_count, 0)) refill_values();
        return values[value_index++];
    }

    // Marsaglia's polar method.
    double randn()
    {
        if (has_spare_normal) return has_spare_normal = false, spare_normal;
        double x, y, square;
        do x = 2 * rand() - 1, y = 2 * rand() - 1, square = x * x + y * y;
        while (square >= 1 || square == 0);
        const double factor = std::sqrt(-2 * std::log(square) / square);
        spare_normal = factor * x, has_spare_normal = true;
        return factor * y;
    }

    // Returns log(x), from a vectorised block if x is the last uniform number.
    double get_log(double x)
    {
        if (!value_index || values[value_index - 1] != x) return std::log(x);
        if (!has_logs) compute_logs();
        return logs[value_index - 1];
    }

    __attribute__((noinline)) void fill_uniform(double *out, int count)
    {
        for (int size; count; out += size, count -= size) {
            if (value_index >= value_count && count >= value_count) {
                generate_block(out), size = value_count;
                continue;
            }
            if (value_index >= value_count) refill_values();
            size = std::min<int>(count, value_count - value_index);
            std::memcpy(out, values + value_index, size * sizeof(double));
            value_index += size;
        }
    }

    __attribute__((noinline)) void fill_normal(double *out, int count)
    {
        if (count && has_spare_normal) *out++ = randn(), count--;
        for (int pair_count; (pair_count = std::min(count / 2, 512)); out += 2 * pair_count, count -= 2 * pair_count) {
            alignas(64) double u[1024], x[512], y[512];
            // Drawing one point for each missing pair never consumes more numbers than the scalar method does.
            for (int accepted_count = 0, size; (size = pair_count - accepted_count);) {
                fill_uniform(u, 2 * size);
                double *const new_x = x + accepted_count, *const new_y = y + accepted_count;
                for (int k = 0; k < size; k++) new_x[k] = 2 * u[2 * k] - 1, new_y[k] = 2 * u[2 * k + 1] - 1;
                accepted_count += keep_points_in_circle(new_x, new_y, size);
            }
            for (int k = 0; k < pair_count; k++) {
                const double square = x[k] * x[k] + y[k] * y[k], factor = std::sqrt(-2 * std::log(square) / square);
                out[2 * k] = factor * y[k], out[2 * k + 1] = factor * x[k];
            }
        }
        if (count) *out = randn();
    }

private:
    alignas(64) double values[value_count] = {}, logs[value_count];
    double spare_normal;
    bool has_spare_normal, has_logs = false;

    static uint32_t twist_word(uint32_t word, uint32_t next_word, uint32_t shifted_word)
    {
        const uint32_t y = (word & 0x80000000u) | (next_word & 0x7fffffffu);
        return shifted_word ^ (y >> 1) ^ (-(y & 1) & 0x9908b0dfu);
    }

    static uint32_t temper_word(uint32_t y)
    {
        y ^= y >> 11;
        y ^= (y << 7) & 0x9d2c5680u;
        y ^= (y << 15) & 0xefc60000u;
        return y ^ (y >> 18);
    }

    __attribute__((noinline)) void generate_block(double *__restrict out)
    {
        // With the new words appended to the old ones, the recurrence is one loop without a remainder.
        alignas(64) uint32_t tempered[word_count];
        for (int k = 0; k < word_count; k++) {
            const uint32_t word = twist_word(words[k], words[k + 1], words[k + shift]);
            words[word_count + k] = words[k] = word, tempered[k] = temper_word(word);
        }
        for (int k = 0; k < value_count; k++)
            out[k] = int32_t(tempered[2 * k] >> 5) * 0x1p-27 + int32_t(tempered[2 * k + 1] >> 6) * 0x1p-53;
    }

    void refill_values() { generate_block(values), value_index = 0, has_logs = false; }

    __attribute__((noinline)) void compute_logs()
    {
        for (int k = 0; k < value_count; k++) logs[k] = std::log(values[k]);
        has_logs = true;
    }
};

// A sampler's fill() writes the results of the next `count` calls of a random function.
struct UniformSampler {
    void fill(RandomGenerator &generator, double *out, int count) const { generator.fill_uniform(out, count); }
};

struct NormalSampler {
    void fill(RandomGenerator &generator, double *out, int count) const { generator.fill_normal(out, count); }
};

// Brian2's normal approximation of a binomial, which has single precision.
struct ApproximateBinomialSampler {
    double mean, deviation;

    void fill(RandomGenerator &generator, double *out, int count) const
    {
        generator.fill_normal(out, count);
        for (int k = 0; k < count; k++) out[k] = float(out[k] * deviation + mean);
    }
};

// Inverts a cumulative distribution on 0, 1, 2, ... through a guide table (Chen and Asau 1974).
class InversionSampler {
    enum { bin_count = 4096 };
    std::vector<double> cumulative;
    int8_t guide[bin_count];  // the result for a whole bin, or -1 if the bin contains a step

    __attribute__((noinline)) int search_value(double u) const
    {
        int value = 0;
        while (value + 1 < int(cumulative.size()) && u > cumulative[value]) value++;
        return value;
    }

public:
    __attribute__((noinline, cold)) InversionSampler(std::initializer_list<double> probabilities) : cumulative(probabilities)
    {
        for (int bin = 0; bin < bin_count; bin++) {
            const int value = search_value(double(bin) / bin_count);
            guide[bin] = value < 128 && value == search_value(double(bin + 1) / bin_count) ? value : -1;
        }
    }

    __attribute__((noinline)) void fill(RandomGenerator &generator, double *out, int count) const
    {
        for (int size; (size = std::min(count, 1024)); out += size, count -= size) {
            int32_t values[1024];
            generator.fill_uniform(out, size);
            for (int k = 0; k < size; k++) values[k] = int32_t(out[k] * int(bin_count));
            _Pragma("GCC unroll 4")
            for (int k = 0; k < size; k++)
                if (__builtin_expect((values[k] = guide[values[k]]) < 0, 0)) values[k] = search_value(out[k]);
            for (int k = 0; k < size; k++) out[k] = values[k];
        }
    }
};

// Moves consecutive `values` to the positions whose flag is set.
static inline void expand_values(const double *values, const char *flags, double *out, int size)
{
    int k = 0;
#ifdef __AVX512F__
    for (uint64_t bytes; k + 8 <= size; k += 8) {
        std::memcpy(&bytes, flags + k, 8);
        const unsigned char mask = bytes * 0x0102040810204080u >> 56;
        const Lanes lanes = __builtin_ia32_expandloaddf512_mask((const Lanes *)values, Lanes{}, mask);
        std::memcpy(out + k, &lanes, sizeof lanes);
        values += __builtin_popcount(mask);
    }
#endif
    for (; k < size; k++) out[k] = *values, values += flags[k];
}

// The draws of the loop that is running. A padded loop reads past the last one.
inline std::vector<double> draws;

// Fills `draws` with `count` values. With `flags` of 0 and 1, only the flagged positions consume random numbers.
template <class Sampler>
__attribute__((noinline)) void draw_values(RandomGenerator &generator, const Sampler &sampler, int count, int padding, const char *flags)
{
    if (draws.size() < size_t(count + padding)) draws.resize(count + padding);
    if (!flags) return sampler.fill(generator, draws.data(), count);
    for (int first = 0; first < count; first += 1024) {
        const int size = std::min(1024, count - first);
        uint16_t flagged_count = 0;
        for (int k = 0; k < size; k++) flagged_count += flags[first + k];
        double values[1024 + 1];
        sampler.fill(generator, values, flagged_count);
        values[flagged_count] = 0;
        expand_values(values, flags + first, draws.data() + first, size);
    }
}

}
