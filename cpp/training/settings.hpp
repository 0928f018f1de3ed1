// What to train, and the form that this gives to a histogram.
//
// Histograms hold whole numbers of units, not floats. Integer sums are exact, so a histogram can be
// corrected for thousands of rounds without drifting, a bin can be found by subtraction, and no sum
// depends on the order of its terms, and so on the number of threads.
#pragma once

#include <algorithm>

#include "training/types.hpp"

namespace certboost::training {

enum class Algorithm { discrete, real, gentle, logit, arc_gv };
enum class Criterion { error, gini, root_product, newton };

// Scores closer than this share of the best one are tied.
constexpr double kTie = 1e-12;

// No weight falls below this, so none vanishes or becomes a slow subnormal number.
constexpr double kLeastWeight = 1e-200;

inline double floored(double weight) { return weight > kLeastWeight ? weight : kLeastWeight; }

struct Settings {
    Algorithm algorithm = Algorithm::discrete;
    bool by_gini = false;
    double learning_rate = 1;
    double largest_step = kInfinity;  // of arc-gv
    int max_depth = 1;
    size_t max_leaves = 0;  // 0 for any number
    int64_t min_rows = 1;
    double min_weight_share = 0;
    double smoothing = 0;                     // in rows
    std::vector<int8_t> directions;           // of each feature's monotone constraint, or empty
    double row_share = 1, feature_share = 1;  // that are drawn for each tree
    bool draws_cuts = false;                  // one for each feature in each node
    uint64_t seed = 0;

    [[nodiscard]] bool is_random() const {
        return row_share < 1 || feature_share < 1 || draws_cuts;
    }

    // Whether trees cast ±1 votes. Otherwise their leaves carry their own size.
    [[nodiscard]] bool votes() const {
        return algorithm == Algorithm::discrete || algorithm == Algorithm::arc_gv;
    }
    [[nodiscard]] bool is_logistic() const { return algorithm == Algorithm::logit; }

    // Whether the root's histogram is corrected from round to round, and not built afresh.
    [[nodiscard]] bool carries_root(size_t n_classes) const {
        return row_share == 1 && (votes() || (max_depth == 1 && n_classes == 2 && !is_logistic()));
    }
    [[nodiscard]] Criterion criterion() const;
    [[nodiscard]] size_t trees_per_round(size_t n_classes) const {
        return votes() || n_classes == 2 ? 1 : n_classes;
    }
    void check(size_t n_classes, size_t n_features) const;
};

// A histogram has a plane for each class's weight, then one for the curvature if the rule has its
// own. If leaves have a least size, rows are counted too: in the low bits of the weights, which
// saves half of the additions, or else in a last plane.
struct Planes {
    Planes(const Settings& settings, size_t n_classes_of_rows, size_t n_rows);

    size_t n_classes;
    bool has_curvature, counts_apart;
    Amount count_mask;

    // A plane's units are chosen so that its rows sum to nearly `fresh_total`, and chosen again
    // before the sum loses digits or overflows.
    double least_total, fresh_total;
    static constexpr double kMostTotal = 0x1p62;

    [[nodiscard]] size_t n_weighted() const { return n_classes + has_curvature; }
    [[nodiscard]] size_t size() const { return n_weighted() + counts_apart; }

    // The bits of the classes' summed amounts that count their rows. Where nothing counts them, the
    // whole sum at least tells no rows from some.
    [[nodiscard]] Amount row_bits() const {
        return count_mask ? count_mask : std::numeric_limits<Amount>::max();
    }
};

// A weight as it stands in a histogram. No row is left out, however light.
inline Amount amount_of(double weight, Amount count_mask) {
    const double rounded = weight + 0.5 * static_cast<double>(count_mask + 1);
    const auto whole = static_cast<Amount>(std::min(Planes::kMostTotal, rounded));
    return std::max<Amount>((whole & ~count_mask) | (count_mask & 1), 1);
}

// The sums of some rows: in each slot of each plane, and in each plane as a whole.
class Histogram {
public:
    Histogram(size_t n_planes, size_t n_slots)
        : totals(n_planes), n_slots_(n_slots), cells_(n_planes * n_slots) {}

    [[nodiscard]] Amount* plane(size_t at) { return &cells_[at * n_slots_]; }
    [[nodiscard]] const Amount* plane(size_t at) const { return &cells_[at * n_slots_]; }

    [[nodiscard]] bool is_folded() const { return !cuts.empty(); }

    std::vector<Amount> totals;
    std::vector<Code> cuts;  // for each feature, if the histogram is folded at them

private:
    size_t n_slots_;
    Buffer<Amount> cells_;
};

// What a unit of each plane weighs, and in that measure the `mass` of all rows.
struct Units {
    std::vector<double> scales;
    double mass = 1;
};

}  // namespace certboost::training
