#include "training/leaves.hpp"

namespace certboost::training {
namespace {

double value_of(double response, Algorithm algorithm) {
    constexpr double kMostCertain = 1 - 0x1p-53;
    switch (algorithm) {
        case Algorithm::real:
            return std::atanh(std::clamp(response, -kMostCertain, kMostCertain));
        case Algorithm::gentle:
            return response;
        case Algorithm::logit:
            return response / 2;
        default:
            return response > kTie ? 1 : -1;
    }
}

}  // namespace

double LeafRule::weight(std::span<const Amount> sums) const {
    double total = 0;
    for (size_t plane = 0; plane < planes.n_classes; ++plane) total += sums[plane] * scales[plane];
    return total;
}

double LeafRule::response(std::span<const Amount> sums, const Leaf& parent) const {
    const double minus = sums[0] * scales[0], plus = sums[1] * scales[1];
    const double curvature = planes.has_curvature ? sums[2] * scales[2] : minus + plus;
    return smaller(larger((plus - minus) / (curvature + smoothing + kTiny), parent.low),
                   parent.high);
}

Leaf LeafRule::describe(std::span<const Amount> sums, const Leaf& parent, int depth) const {
    Leaf leaf{.low = parent.low, .high = parent.high, .value = 1, .weight = weight(sums)};
    size_t n_present = 0;
    double most = 0;
    for (size_t plane = 0; plane < planes.n_classes; ++plane) {
        const double own = sums[plane] * scales[plane];
        n_present += own > 0;
        if (own > most * (1 + kTie)) leaf.vote = plane, most = own;
    }
    if (planes.n_classes == 2) {
        leaf.response = response(sums, parent);
        leaf.vote = leaf.response > kTie;
        leaf.value = value_of(leaf.response, settings.algorithm);
    }
    for (size_t plane = 0; plane < planes.n_classes; ++plane) {
        if (plane != leaf.vote) leaf.wrong += sums[plane] * scales[plane];
    }
    const Amount mask = planes.count_mask;
    const Amount n_rows = planes.counts_apart ? sums.back() : (sums[0] & mask) + (sums[1] & mask);
    leaf.open = n_present > 1 && depth < settings.max_depth &&
                (settings.min_rows == 1 || n_rows >= 2 * settings.min_rows);
    return leaf;
}

}  // namespace certboost::training
