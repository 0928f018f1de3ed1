// What a cut is worth under each criterion.
//
// A cut's score is the node's worth after the split, so it is positive and of the size of the
// node's weight. Every score is convex in the left side's sums, which lets the sums at a bin's
// edges bound the cuts inside it. A scorer is made for one node, and is asked about the left side.
#pragma once

#include <bit>
#include <cmath>
#include <span>

#include "base/instructions.hpp"
#include "training/settings.hpp"

namespace certboost::training {

// The score of a cut that is not allowed.
constexpr double kNotAllowed = -1;
constexpr double kTiny = 1e-300;

// A node's sums, and what a cut of it must satisfy.
struct NodeSums {
    const Planes& planes;
    const Histogram& histogram;
    std::span<const double> scales;
    Amount min_rows;
    double least_weight;
    double shrinkage;  // added to a side's curvature
};

// The nearest double to a sum. Before AVX-512, x86 has no vector instruction for that, so there the
// sum's halves are written into the digits of two doubles.
template <bool by_halves>
double to_double(Amount sum) {
    if constexpr (!by_halves) return static_cast<double>(sum);
    const auto bits = static_cast<uint64_t>(sum);
    const double high = std::bit_cast<double>(bits >> 32 | std::bit_cast<uint64_t>(0x1p84));
    const double low = std::bit_cast<double>((bits & 0xffffffff) | std::bit_cast<uint64_t>(0x1p52));
    return (high - (0x1p84 + 0x1p52)) + low;
}

#if defined(__x86_64__)
template <InstructionSet set>
constexpr bool kConvertsByHalves = set != InstructionSet::avx512;
#else
template <InstructionSet set>
constexpr bool kConvertsByHalves = false;
#endif

// Unlike std::max, this takes values, which lets the compiler use it in vectors.
inline double larger(double one, double other) { return one > other ? one : other; }
inline double smaller(double one, double other) { return one < other ? one : other; }

template <Criterion criterion, bool counts_apart, bool by_halves = false>
class TwoClasses {
public:
    static constexpr bool kCurved = criterion == Criterion::newton;

    // Two fractions share one division. Weights are then measured in the node's, so that their
    // products stay in range.
    static constexpr bool kDivides = kCurved || criterion == Criterion::gini;

    struct Sums {
        Amount minus = 0, plus = 0, curvature = 0, count = 0;
    };

    explicit TwoClasses(const NodeSums& node)
        : minus_(node.histogram.plane(0)),
          plus_(node.histogram.plane(1)),
          curvature_(node.histogram.plane(node.planes.n_weighted() - 1)),
          count_(node.histogram.plane(node.planes.size() - 1)),
          total_{node.histogram.totals[0], node.histogram.totals[1],
                 node.histogram.totals[node.planes.n_weighted() - 1], node.histogram.totals.back()},
          weight_(total_.minus * node.scales[0] + total_.plus * node.scales[1]),
          unit_(kDivides ? 1 / larger(weight_, kTiny) : 1),
          down_(node.scales[0] * unit_),
          up_(node.scales[1] * unit_),
          bend_(node.scales[node.planes.n_weighted() - 1] * unit_),
          shrinkage_(smaller(node.shrinkage * unit_, 1e100) + 1e-100),
          least_weight_(node.least_weight * unit_),
          row_bits_(node.planes.row_bits()),
          min_rows_(node.min_rows),
          max_rows_(n_rows(total_) - min_rows_) {}

    [[nodiscard]] Sums nothing() const { return {}; }

    void add_slot(Sums& sums, size_t slot) const {
        sums.minus += minus_[slot];
        sums.plus += plus_[slot];
        if constexpr (kCurved) sums.curvature += curvature_[slot];
        if constexpr (counts_apart) sums.count += count_[slot];
    }

    void add_row(Sums& sums, size_t plane, Amount weight, Amount curvature) const {
        const Amount positive = weight * static_cast<Amount>(plane);
        sums = {sums.minus + weight - positive, sums.plus + positive, sums.curvature + curvature,
                sums.count + 1};
    }

    [[nodiscard]] std::vector<Amount> by_plane(const Sums& sums) const {
        std::vector<Amount> planes{sums.minus, sums.plus, kCurved ? sums.curvature : sums.count,
                                   sums.count};
        planes.resize(2 + kCurved + counts_apart);
        return planes;
    }

    [[nodiscard]] bool has_enough_rows(const Sums& left) const {
        return (n_rows(left) >= min_rows_) & (n_rows(left) <= max_rows_);
    }

    [[nodiscard]] bool has_enough_weight(const Sums& left) const {
        const auto [a, b, c, d] = weights(left);
        return smaller(a + b, c + d) >= least_weight_;
    }

    [[nodiscard]] double score(const Sums& left) const {
        const auto [a, b, c, d] = weights(left);
        if constexpr (criterion == Criterion::error) {
            return larger(a, b) + larger(c, d);
        } else if constexpr (criterion == Criterion::root_product) {
            return 2 * (weight_ - std::sqrt(a * b) - std::sqrt(c * d));
        } else {
            // Gini is least squares with the weights as curvature.
            const double low = (kCurved ? real(left.curvature) * bend_ : a + b) + shrinkage_;
            const double high =
                (kCurved ? real(total_.curvature - left.curvature) * bend_ : c + d) + shrinkage_;
            return weight_ *
                   (1 + ((b - a) * (b - a) * high + (d - c) * (d - c) * low) / (low * high));
        }
    }

    // No cut scores more than `without_sides` plus the worth of each level as a side of its own.
    [[nodiscard]] double without_sides() const {
        return criterion == Criterion::error ? 0 : kDivides ? weight_ : 2 * weight_;
    }

    [[nodiscard]] double worth_alone(size_t slot) const {
        const double a = real(minus_[slot]) * down_, b = real(plus_[slot]) * up_;
        if constexpr (criterion == Criterion::error) return larger(a, b);
        if constexpr (criterion == Criterion::root_product) return -2 * std::sqrt(a * b);
        const double curvature = kCurved ? real(curvature_[slot]) * bend_ : a + b;
        return weight_ * ((b - a) * (b - a) / (curvature + kTiny));
    }

    // The best score at a bin's corners. With the scores at its edges, that bounds the cuts inside.
    [[nodiscard]] double corners(const Sums& before, const Sums& after) const {
        const auto both_leads = [&](Amount curvature) {
            return larger(score({before.minus, after.plus, curvature}),
                          score({after.minus, before.plus, curvature}));
        };
        return kCurved ? larger(both_leads(before.curvature), both_leads(after.curvature))
                       : both_leads(0);
    }

    [[nodiscard]] double bound(const Sums& before, const Sums& after) const {
        return larger(corners(before, after), larger(score(before), score(after)));
    }

private:
    static double real(Amount sum) { return to_double<by_halves>(sum); }

    [[nodiscard]] Amount n_rows(const Sums& sums) const {
        return counts_apart ? sums.count
                            : (sums.minus + static_cast<uint64_t>(sums.plus)) & row_bits_;
    }

    struct Weights {
        double left_minus, left_plus, right_minus, right_plus;
    };

    [[nodiscard]] Weights weights(const Sums& left) const {
        return {real(left.minus) * down_, real(left.plus) * up_,
                real(total_.minus - left.minus) * down_, real(total_.plus - left.plus) * up_};
    }

    const Amount *minus_, *plus_, *curvature_, *count_;
    Sums total_;
    double weight_, unit_, down_, up_, bend_, shrinkage_, least_weight_;
    Amount row_bits_, min_rows_, max_rows_;
};

// One side of a cut among more than two classes, summed up class by class.
template <Criterion criterion>
struct Side {
    double weight = 0, lead = 0;

    void add(double class_weight) {
        weight += class_weight;
        lead = criterion == Criterion::error ? larger(lead, class_weight)
                                             : lead + class_weight * class_weight;
    }

    [[nodiscard]] double worth() const {
        return criterion == Criterion::error ? lead : lead / (weight + kTiny);
    }
};

// Bounds the cuts in a bin. For the error, each side gets the whole bin. For Gini, a side's worth
// grows by no more than the weight that it gains.
template <Criterion criterion>
double bound_between(Side<criterion> left_before, Side<criterion> right_before,
                     Side<criterion> left_after, Side<criterion> right_after) {
    if (criterion == Criterion::error) return left_after.worth() + right_before.worth();
    return left_before.worth() + right_after.worth() + (left_after.weight - left_before.weight);
}

template <Criterion criterion>
class ManyClasses {
public:
    using Sums = std::vector<Amount>;

    explicit ManyClasses(const NodeSums& node) : node_(node), totals_(node.histogram.totals) {}

    [[nodiscard]] Sums nothing() const { return Sums(totals_.size()); }

    void add_slot(Sums& sums, size_t slot) const {
        for (size_t at = 0; at < sums.size(); ++at) sums[at] += node_.histogram.plane(at)[slot];
    }

    void add_row(Sums& sums, size_t plane, Amount weight, Amount) const {
        sums[plane] += weight;
        sums.back() += node_.planes.counts_apart;
    }

    [[nodiscard]] std::vector<Amount> by_plane(const Sums& sums) const { return sums; }

    [[nodiscard]] bool has_enough_rows(const Sums& left) const {
        if (!node_.planes.counts_apart) {
            return std::ranges::any_of(left, std::identity{}) && !std::ranges::equal(left, totals_);
        }
        return std::min(left.back(), totals_.back() - left.back()) >= node_.min_rows;
    }

    [[nodiscard]] bool has_enough_weight(const Sums& left) const {
        const auto [low, high] = sides(left);
        return smaller(low.weight, high.weight) >= node_.least_weight;
    }

    [[nodiscard]] double score(const Sums& left) const {
        const auto [low, high] = sides(left);
        return low.worth() + high.worth();
    }

    [[nodiscard]] double without_sides() const { return 0; }

    [[nodiscard]] double worth_alone(size_t slot) const {
        Side<criterion> side;
        for (size_t at = 0; at < node_.planes.n_classes; ++at)
            side.add(node_.histogram.plane(at)[slot] * node_.scales[at]);
        return side.worth();
    }

    [[nodiscard]] double bound(const Sums& before, const Sums& after) const {
        const auto was = sides(before), is = sides(after);
        return bound_between(was[0], was[1], is[0], is[1]);
    }

private:
    [[nodiscard]] std::array<Side<criterion>, 2> sides(const Sums& left) const {
        std::array<Side<criterion>, 2> both;
        for (size_t at = 0; at < node_.planes.n_classes; ++at) {
            both[0].add(left[at] * node_.scales[at]);
            both[1].add((totals_[at] - left[at]) * node_.scales[at]);
        }
        return both;
    }

    const NodeSums& node_;
    std::span<const Amount> totals_;
};

// Calls `use.template operator()<criterion, counts_apart>()`, to make constants of both.
template <class Use>
auto with_constants(Criterion criterion, bool counts_apart, Use use) {
    const auto with = [&]<Criterion constant>() {
        return counts_apart ? use.template operator()<constant, true>()
                            : use.template operator()<constant, false>();
    };
    if (criterion == Criterion::error) return with.template operator()<Criterion::error>();
    if (criterion == Criterion::gini) return with.template operator()<Criterion::gini>();
    if (criterion == Criterion::newton) return with.template operator()<Criterion::newton>();
    return with.template operator()<Criterion::root_product>();
}

// Calls `use(scorer)` with the node's scorer.
template <class Use>
auto with_scorer(const NodeSums& node, Criterion criterion, Use use) {
    if (node.planes.n_classes > 2) {
        return criterion == Criterion::error ? use(ManyClasses<Criterion::error>(node))
                                             : use(ManyClasses<Criterion::gini>(node));
    }
    return with_constants(
        criterion, node.planes.counts_apart,
        [&]<Criterion constant, bool apart>() { return use(TwoClasses<constant, apart>(node)); });
}

}  // namespace certboost::training
