// Exponentials without branches or calls, so that loops which use them vectorise.
// They are accurate to 2 ULP, propagate NaN and infinity, and flush results below 1e-307 to 0.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#if defined(__clang__)
#define SPIKING_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define SPIKING_INDEPENDENT _Pragma("GCC ivdep")
#endif
#define SPIKING_INLINE static inline __attribute__((always_inline))

namespace spiking {

#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)

SPIKING_INLINE int64_t get_bits(double x)
{
    int64_t bits;
    std::memcpy(&bits, &x, sizeof bits);
    return bits;
}

// Takes the biased exponent from the lowest bits.
SPIKING_INLINE double make_power_of_two(uint64_t bits)
{
    double power;
    bits <<= 52;
    std::memcpy(&power, &bits, sizeof bits);
    return power;
}

// With x = k ln 2 + r, exp(x) = 2^k (1 + expm1(r)). Explicit fma keeps -ffast-math from reordering it.
struct ReducedArgument {
    double expm1_r, half_scale;
};

SPIKING_INLINE ReducedArgument reduce_argument(double x)
{
    x = -708.5 > x ? -708.5 : x;
    x = 710.0 < x ? 710.0 : x;
    const double rounding_bias = 6755399441055744.0 + 1022;  // leaves k - 1, with its bias, in the lowest bits
    const double rounded = std::fma(x, 1.4426950408889634, rounding_bias), k = rounded - rounding_bias;
    const double r = std::fma(k, -2.3190468138462996e-17, std::fma(k, -0.6931471805599453, x));

    // Chebyshev fit of (expm1(r) - r) / r^2 for |r| <= ln 2 / 2, as two independent dependency chains.
    const double r2 = r * r;
    double even = std::fma(r2, 2.7620088445409746e-07, 2.4801521295954376e-05);
    double odd = std::fma(r2, 2.510038549551032e-08, 2.7557268459997064e-06);
    even = std::fma(even, r2, 0.0013888888917213717), odd = std::fma(odd, r2, 0.00019841269863053618);
    even = std::fma(even, r2, 0.04166666666662413), odd = std::fma(odd, r2, 0.008333333333330062);
    even = std::fma(even, r2, 0.5000000000000001), odd = std::fma(odd, r2, 0.16666666666666669);

    return {std::fma(std::fma(odd, r, even), r2, r), make_power_of_two(get_bits(rounded))};
}

SPIKING_INLINE double exp(double x)
{
    const ReducedArgument e = reduce_argument(x);
    return 2 * std::fma(e.expm1_r, e.half_scale, e.half_scale);
}

SPIKING_INLINE double expm1(double x)
{
    const ReducedArgument e = reduce_argument(x);
    return 2 * std::fma(e.expm1_r, e.half_scale, e.half_scale - 0.5);
}

// (exp(a h) - 1)/a within 1e-13. With 2^r = (even + odd)/(even - odd), a single division is enough.
SPIKING_INLINE double _step_factor(double a, double h)
{
    a -= 1e-150;  // avoids 0/0
    h *= 1.4426950408889634;
    h = 1e40 < h ? 1e40 : h;  // a time constant of 0 makes h infinite, and must give the limit -1/a
    const double rounding_bias = 6755399441055744.0 + 1023, rounded = std::fma(a, h, rounding_bias);
    const double r = std::fma(a, h, rounding_bias - rounded), r2 = r * r;
    const double even = std::fma(r2 + 374.973180511642, r2, 7284.724427424768);
    const double odd = r * std::fma(r2, 28.872767392010985, 2524.69309901282);
    const int64_t zero = get_bits(rounding_bias - 1023), infinite = zero + 2047, exponent = get_bits(rounded);
    const double scale = make_power_of_two(std::min(std::max(exponent, zero), infinite));
    return std::fma(scale - 1, even + odd, odd + odd) / (a * (even - odd));
}

#else

using std::exp;
using std::expm1;
SPIKING_INLINE double _step_factor(double a, double h) { return a == 0 ? h : expm1(a * h) / a; }

#endif

SPIKING_INLINE double _exprel(double x)
{
    const double ratio = expm1(x) / (717.0 < x ? 717.0 : x);
    return std::fabs(x) < 1e-16 ? 1.0 : ratio;
}

// Brian2's timestep(t, dt), as a double.
SPIKING_INLINE double count_steps(double t, double dt) { return std::trunc((t + 1e-3 * dt) / dt); }

}
