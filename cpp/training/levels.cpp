#include "training/levels.hpp"

namespace certboost::training {
namespace {

// Shares are rounded to this many binary places, so that levels with equal ones keep their order.
constexpr double kShareUnits = 0x1p36;
constexpr double kLargestShare = 1024;

// The two classes that the levels tell apart best.
std::pair<size_t, size_t> best_pair(const NodeSums& node, const Place& place) {
    std::pair<size_t, size_t> best{0, 1};
    double most = 0;
    for (size_t one = 0; node.planes.n_classes > 2 && one < node.planes.n_classes; ++one) {
        for (size_t other = one + 1; other < node.planes.n_classes; ++other) {
            const Amount *ones = node.histogram.plane(one), *others = node.histogram.plane(other);
            double right = 0;
            for (size_t code = 0; code < place.n_slots; ++code) {
                right += larger(ones[place[code]] * node.scales[one],
                                others[place[code]] * node.scales[other]);
            }
            if (right > most * (1 + kTie)) best = {one, other}, most = right;
        }
    }
    return best;
}

}  // namespace

std::span<const Code> LevelSorter::sort(const NodeSums& node, const Place& place, double response) {
    const auto [one, other] = best_pair(node, place);
    keys_.clear();
    for (size_t code = 0; code < place.n_slots; ++code) {
        const auto own = [&](size_t plane) {
            return node.histogram.plane(plane)[place[code]] * node.scales[plane];
        };
        double weight = 0;
        for (size_t plane = 0; plane < node.planes.n_classes; ++plane) weight += own(plane);
        if (!(weight > 0)) continue;
        // With smoothing, a level's place is pulled towards the node's mean, and a rare one's is
        // there.
        double lead = own(other) - own(one), size = node.planes.has_curvature ? own(2) : weight;
        if (size < node.shrinkage / 2) lead = size = 0;
        const double share = (lead + node.shrinkage * response) / (size + node.shrinkage);
        const double kept = smaller(larger(share, -kLargestShare), kLargestShare);
        const auto rank =
            static_cast<uint64_t>(std::rint(kept * kShareUnits) + kLargestShare * kShareUnits);
        keys_.push_back(rank << 16 | static_cast<Code>(code - 1));  // Missing values come last.
    }
    std::ranges::sort(keys_);
    codes_.clear();
    for (const uint64_t key : keys_) codes_.push_back(static_cast<Code>(key + 1));
    return codes_;
}

}  // namespace certboost::training
