// From the sums on one side of a cut to a leaf.
#pragma once

#include "training/criteria.hpp"
#include "training/tree.hpp"

namespace certboost::training {

// `smoothing` is in the measure of the scales, and is added to a leaf's curvature.
struct LeafRule {
    const Settings& settings;
    const Planes& planes;
    std::span<const double> scales;
    double smoothing;

    [[nodiscard]] double weight(std::span<const Amount> sums) const;

    // Of two classes, and within the limits that the leaf inherits from `parent`.
    [[nodiscard]] double response(std::span<const Amount> sums, const Leaf& parent) const;

    [[nodiscard]] Leaf describe(std::span<const Amount> sums, const Leaf& parent, int depth) const;
};

inline std::vector<Amount> other_side(std::span<const Amount> totals, std::vector<Amount> sums) {
    for (size_t plane = 0; plane < sums.size(); ++plane) sums[plane] = totals[plane] - sums[plane];
    return sums;
}

}  // namespace certboost::training
