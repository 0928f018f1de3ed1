// Cuts wait in a batch, so that their impurities are worked out in vectors.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "cart/impurity.hpp"

namespace certboost::cart {

constexpr size_t kBatchSize = 64;
using Lanes = std::array<double, kBatchSize>;

// One side of each cut of a batch.
template <class Measure>
struct Side {
    Lanes weight{}, terms{};

    void add_class(size_t at, double own) {
        weight[at] += own;
        terms[at] += Measure::term(own);
    }
    [[nodiscard]] double impurity(size_t at) const {
        return Measure::join(weight[at], Measure::scale(weight[at]), terms[at]);
    }
};

// The impurity after each cut, given each class's weight on its left, and in the node. It is
// infinite if a side is too light.
template <class Measure>
Lanes cut_impurities(std::span<const Lanes> left, std::span<const double> totals,
                     double min_weight) {
    Side<Measure> low, high;
    for (size_t k = 0; k < totals.size(); ++k) {
        for (size_t at = 0; at < kBatchSize; ++at) {
            low.add_class(at, left[k][at]);
            high.add_class(at, remainder(totals[k], left[k][at]));
        }
    }
    Lanes impurities;
    for (size_t at = 0; at < kBatchSize; ++at) {
        const double impurity = low.impurity(at) + high.impurity(at);
        impurities[at] =
            std::min(low.weight[at], high.weight[at]) < min_weight ? INFINITY : impurity;
    }
    return impurities;
}

// No cut inside a bin leaves less impurity than this.
//
// Let L and R be the classes' weights on either side of the bin, and c those inside, with sum C. A
// cut sends a to the left, and c - a to the right. L + a is a mean of L and the points L + C e_k,
// with weights a_k / C. So by concavity I(L + a) >= I(L) + Σ a_k (I(L + C e_k) - I(L)) / C, and
// likewise on the right. The sum of the two is least when each class goes whole to its cheaper
// side.
template <class Measure>
Lanes bin_floors(std::span<const Lanes> left, std::span<const Lanes> inside,
                 std::span<const double> totals) {
    Side<Measure> low, high;
    Lanes whole{}, low_scale, high_scale, low_alone, high_alone, floors{};
    const auto right = [&](size_t k, size_t at) {
        return remainder(totals[k], left[k][at] + inside[k][at]);
    };
    for (size_t k = 0; k < totals.size(); ++k) {
        for (size_t at = 0; at < kBatchSize; ++at) {
            low.add_class(at, left[k][at]);
            high.add_class(at, right(k, at));
            whole[at] += inside[k][at];
        }
    }
    for (size_t at = 0; at < kBatchSize; ++at) {
        low_alone[at] = low.impurity(at);
        high_alone[at] = high.impurity(at);
        low_scale[at] = Measure::scale(low.weight[at] + whole[at]);
        high_scale[at] = Measure::scale(high.weight[at] + whole[at]);
    }
    const auto with_bin = [&](const Side<Measure>& side, size_t at, double scale, double own) {
        const double terms = side.terms[at] - Measure::term(own) + Measure::term(own + whole[at]);
        return Measure::join(side.weight[at] + whole[at], scale, terms);
    };
    for (size_t k = 0; k < totals.size(); ++k) {
        for (size_t at = 0; at < kBatchSize; ++at) {
            const double if_left = with_bin(low, at, low_scale[at], left[k][at]) + high_alone[at];
            const double if_right =
                with_bin(high, at, high_scale[at], right(k, at)) + low_alone[at];
            floors[at] += inside[k][at] * std::min(if_left, if_right);
        }
    }
    for (size_t at = 0; at < kBatchSize; ++at)
        floors[at] = whole[at] > 0 ? floors[at] / whole[at] : 0.0;
    return floors;
}

}  // namespace certboost::cart
