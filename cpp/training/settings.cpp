#include "training/settings.hpp"

#include <bit>

#include "base/require.hpp"

namespace certboost::training {
namespace {

// With more rows, their count would leave a weight fewer digits than a float32 has.
constexpr size_t kMostRowsCountedInWeights = size_t{1} << 21;

}  // namespace

Criterion Settings::criterion() const {
    if (is_logistic()) return Criterion::newton;
    if (by_gini || algorithm == Algorithm::gentle) return Criterion::gini;
    return votes() ? Criterion::error : Criterion::root_product;
}

void Settings::check(size_t n_classes, size_t n_features) const {
    require(n_classes >= 2 && n_classes <= 65535, "there must be from 2 to 65,535 classes");
    require(learning_rate > 0 && learning_rate < 2, "the learning rate must lie between 0 and 2");
    require(largest_step > 0, "the largest step must be positive");
    require(max_depth >= 1 && max_depth <= 30 && max_leaves != 1, "a tree must be able to split");
    require(min_rows >= 1 && min_rows <= int64_t{1} << 40, "a leaf must need from 1 to 2^40 rows");
    require(min_weight_share >= 0 && min_weight_share <= 1, "a share must lie from 0 to 1");
    require(smoothing >= (algorithm == Algorithm::real ? 1e-6 : 0) && smoothing <= 1e12,
            "smoothing must be finite, and keep a pure leaf finite");
    require(row_share > 0 && row_share <= 1 && feature_share > 0 && feature_share <= 1,
            "the shares that are drawn must be above 0, and at most 1");
    require(directions.empty() || directions.size() == n_features,
            "each feature must have one direction");
    const bool is_free = std::ranges::all_of(directions, [](int8_t way) { return way == 0; });
    require(n_classes == 2 || (is_free && algorithm != Algorithm::arc_gv),
            "directions and arc-gv need two classes");
}

// Votes leave many rows with equal weights, and it takes all the digits to see their cuts tie.
Planes::Planes(const Settings& settings, size_t n_classes_of_rows, size_t n_rows)
    : n_classes(settings.votes() ? n_classes_of_rows : 2),
      has_curvature(settings.is_logistic()),
      counts_apart(settings.min_rows > 1 &&
                   (settings.votes() || n_rows > kMostRowsCountedInWeights)),
      count_mask(settings.min_rows > 1 && !counts_apart ? (Amount{1} << std::bit_width(n_rows)) - 1
                                                        : 0),
      least_total(count_mask ? 0x1p58 : 0x1p52),
      fresh_total(count_mask ? 0x1p61 : 0x1p58) {}

}  // namespace certboost::training
