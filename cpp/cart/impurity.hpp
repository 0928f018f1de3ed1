// The impurity of a set of rows, times its weight, from the weights v of its classes.
//
// Both measures have the form I(v) = join(W, scale(W), Σ term(v_k)), where W = Σ v_k. Both are
// concave in v. All of it is plain arithmetic, so it vectorises and rounds alike everywhere.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace certboost::cart {

// What is left of a sum, which rounding must not make negative.
inline double remainder(double total, double part) { return std::max(total - part, 0.0); }

// W - Σ v² / W
struct Gini {
    static double term(double weight) { return weight * weight; }
    static double scale(double total) { return 1 / (total + 1e-300); }
    static double join(double total, double scale, double terms) { return total - terms * scale; }
};

// W log₂ W - Σ v log₂ v
struct Entropy {
    static double term(double weight) { return weight * log2(weight); }
    static double scale(double total) { return term(total); }
    static double join(double, double scale, double terms) { return scale - terms; }

    // Writes x as m·2^e with m within a factor √2 of 1, and sums the series of ln m in
    // s = (m - 1) / (m + 1). It is finite at 0.
    static double log2(double x) {
        constexpr uint64_t kOne = 0x3FF0000000000000, kRootOfHalf = 0x3FE6A09E667F3BCD;
        constexpr uint64_t kFraction = (uint64_t{1} << 52) - 1, kTwoTo52 = 0x4330000000000000;
        const uint64_t bits = std::bit_cast<uint64_t>(x) + (kOne - kRootOfHalf);
        const double e = std::bit_cast<double>(bits >> 52 | kTwoTo52) - (0x1p52 + 1023);
        const double m = std::bit_cast<double>((bits & kFraction) + kRootOfHalf);
        const double s = (m - 1) / (m + 1);
        double series = 0;
#pragma GCC unroll 10
        for (int power = 19; power > 0; power -= 2) series = series * (s * s) + 1.0 / power;
        return e + 2.8853900817779268 * s * series;  // 2 / ln 2
    }
};

}  // namespace certboost::cart
