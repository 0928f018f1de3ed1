// Goes through one feature's cuts in order, under any rule and constraint.
#pragma once

#include "training/leaves.hpp"
#include "training/scan.hpp"
#include "training/weights.hpp"

namespace certboost::training {

// Two ways to work out one score differ by less than this share of it.
constexpr double kRounding = kTie / 100;

// One feature in one node. What is empty or null does not apply.
struct Course {
    Place place;
    int direction = 0;
    std::span<const Code> levels{};  // in the order in which they are cut
    std::span<const Lanes> peaks{};  // of the feature's group
    const Column* column = nullptr;  // to cut inside bins
    const Weights* weights = nullptr;
    Code first = 1;          // Cuts in earlier bins are of no interest.
    Code last = kMostSlots;  // Nor are those in later ones.
};

// Calls `found(cut, left_sums, score)` for each allowed cut whose score reaches `floor`. That
// returns the new floor, which is infinite to stop. Among levels, `cut.last_left` counts those that
// go left.
template <class Scorer, class Found>
class Walk {
public:
    Walk(const Scorer& scorer, const LeafRule& rule, const NodeSums& node, const Leaf& leaf,
         const Course& course, double floor, Found found)
        : scorer_(scorer),
          rule_(rule),
          node_(node),
          leaf_(leaf),
          course_(course),
          floor_(floor),
          found_(found) {}

    void run() {
        if (!course_.levels.empty()) return cut_levels();
        for (size_t plane = 0; plane < node_.planes.n_classes; ++plane) {
            has_missing_ |= node_.histogram.plane(plane)[course_.place[kMissing]] > 0;
        }
        Sums left = scorer_.nothing();
        const size_t n_slots = std::min<size_t>(course_.place.n_slots, course_.last + 1),
                     lane = course_.place.start % kLanes;
        size_t summed = 1;
        for (size_t tile = 0; tile < count_tiles(n_slots) && floor_ < kInfinity; ++tile) {
            if (!course_.peaks.empty() && course_.peaks[tile][lane] < floor_ * (1 - kRounding))
                continue;
            const size_t begin = std::max<size_t>(1 + tile * kBinsInATile, course_.first);
            const size_t end = std::min(1 + (tile + 1) * kBinsInATile, n_slots);
            for (; summed < begin; ++summed) scorer_.add_slot(left, course_.place[summed]);
            for (; summed < end && floor_ < kInfinity; ++summed) cut_bin(summed, left);
        }
    }

private:
    using Sums = typename Scorer::Sums;

    void cut_levels() {
        Sums left = scorer_.nothing();
        for (Code n_left = 1; n_left < course_.levels.size(); ++n_left) {
            scorer_.add_slot(left, course_.place[course_.levels[n_left - 1]]);
            if (n_left >= course_.first && n_left <= course_.last)
                consider({n_left, false, {}}, left);
        }
    }

    void cut_bin(Code code, Sums& left) {
        const Range inner = course_.column ? course_.column->inner[code] : Range{};
        if (inner.size() > 0) before_ = left;
        scorer_.add_slot(left, course_.place[code]);
        if (inner.size() > 0) {
            if (bound(before_, left) < floor_ * (1 - kRounding)) return;
            cut_inside(code, inner, before_);
        }
        consider_both({code, false, {}}, left);
    }

    double bound(const Sums& before, const Sums& after) const {
        const double without = scorer_.bound(before, after);
        return has_missing_
                   ? larger(without, scorer_.bound(with_missing(before), with_missing(after)))
                   : without;
    }

    void cut_inside(Code code, Range inner, Sums& left) {
        constexpr uint32_t kAhead = 16;
        const Row* rows = course_.column->rows.data();
        const Weights& weights = *course_.weights;
        for (uint32_t entry = inner.begin; entry < inner.end; ++entry) {
            weights.prefetch(rows[std::min(entry + kAhead, inner.end - 1)] & ~kCutFollows);
            const Row row = rows[entry] & ~kCutFollows;
            scorer_.add_row(left, weights.plane_of_row(row), weights.amount(row),
                            weights.curvature(row));
            if (rows[entry] & kCutFollows) consider_both({code, false, entry}, left);
        }
    }

    Sums with_missing(Sums sums) const {
        scorer_.add_slot(sums, course_.place[kMissing]);
        return sums;
    }

    void consider_both(Cut cut, const Sums& left) {
        consider(cut, left);
        cut.missing_left = true;
        if (has_missing_) consider(cut, with_missing(left));
    }

    void consider(const Cut& cut, const Sums& left) {
        const double score = scorer_.score(left);
        if (score >= floor_ && is_allowed(left)) floor_ = found_(cut, left, score);
    }

    bool is_allowed(const Sums& left) const {
        if (!scorer_.has_enough_rows(left) || !scorer_.has_enough_weight(left)) return false;
        if (course_.direction == 0) return true;
        const auto sums = scorer_.by_plane(left);
        const double rise = rule_.response(other_side(node_.histogram.totals, sums), leaf_) -
                            rule_.response(sums, leaf_);
        return rise * course_.direction > 0;
    }

    const Scorer scorer_;
    const LeafRule& rule_;
    const NodeSums& node_;
    const Leaf& leaf_;
    const Course course_;
    double floor_;
    Found found_;
    bool has_missing_ = false;
    Sums before_{};
};

}  // namespace certboost::training
