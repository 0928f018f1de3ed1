#include "training/scan.hpp"

#include <utility>

namespace certboost::training {
namespace {

using Amounts = std::array<Amount, kLanes>;

constexpr std::array<uint64_t, kLanes> kBits{1, 2, 4, 8, 16, 32, 64, 128};

Lanes filled(double value) {
    Lanes lanes;
    lanes.fill(value);
    return lanes;
}

void raise(Lanes& most, const Lanes& values) {
    CERTBOOST_LANES
    for (size_t lane = 0; lane < kLanes; ++lane) most[lane] = larger(most[lane], values[lane]);
}

// Each scanner below holds the sums to the left of the cuts so far. `advance` moves it over the
// line that starts at a slot, and `finish_tile` gives the best score and the best bound since the
// last time.
struct Tile {
    Lanes scores = filled(kNotAllowed), bounds = filled(kNotAllowed);
};

template <class Scorer, bool weighs_sides, bool exact>
class TwoClassScanner {
public:
    using Shared = Scorer;

    TwoClassScanner(const Scorer& scorer, const Group& group, bool missing_left) : scorer_(scorer) {
        for (size_t lane = 0; missing_left && lane < kLanes; ++lane) add(group.start, lane);
    }

    void advance(size_t line, const uint8_t* has_inner_cuts) {
        Amounts inner{};
        if constexpr (exact) std::copy_n(has_inner_cuts + line, kLanes, inner.begin());
        CERTBOOST_LANES
        for (size_t lane = 0; lane < kLanes; ++lane) {
            const auto before = sums(lane), left = add(line, lane);
            const bool allowed =
                scorer_.has_enough_rows(left) & (!weighs_sides || scorer_.has_enough_weight(left));
            const double score = scorer_.score(left);
            tile_.scores[lane] = larger(tile_.scores[lane], allowed ? score : kNotAllowed);
            if constexpr (exact) {
                const double bound = scorer_.bound(before, left);
                tile_.bounds[lane] = larger(tile_.bounds[lane], inner[lane] ? bound : kNotAllowed);
            }
        }
    }

    Tile finish_tile() { return std::exchange(tile_, {}); }

private:
    typename Scorer::Sums sums(size_t lane) const {
        return {minus_[lane], plus_[lane], curvature_[lane], count_[lane]};
    }

    typename Scorer::Sums add(size_t line, size_t lane) {
        auto left = sums(lane);
        scorer_.add_slot(left, line + lane);
        minus_[lane] = left.minus, plus_[lane] = left.plus;
        curvature_[lane] = left.curvature, count_[lane] = left.count;
        return left;
    }

    const Scorer scorer_;
    Amounts minus_{}, plus_{}, curvature_{}, count_{};
    Tile tile_;
};

// For the error of two classes with no limits on a leaf, which is the commonest case. Only the
// extremes of one running sum matter: the lead of class 1 over class 0 on the left.
template <bool by_halves, bool exact>
class LeadScanner {
public:
    using Shared = NodeSums;

    LeadScanner(const NodeSums& node, const Group& group, bool)
        : minus_(node.histogram.plane(0)),
          plus_(node.histogram.plane(1)),
          down_(node.scales[0]),
          up_(node.scales[1]) {
        const Amount n_minus = node.histogram.totals[0], n_plus = node.histogram.totals[1];
        CERTBOOST_LANES
        for (size_t lane = 0; lane < kLanes; ++lane) {
            const Amount minus = minus_[group.start + lane], plus = plus_[group.start + lane];
            const double majority = larger(real(minus) * down_, real(plus) * up_);
            rising_[lane] = real(n_plus - plus) * up_ + majority;
            falling_[lane] = real(n_minus - minus) * down_ + majority;
        }
    }

    void advance(size_t line, const uint8_t* has_inner_cuts) {
        Amounts inner{};
        if constexpr (exact) std::copy_n(has_inner_cuts + line, kLanes, inner.begin());
        CERTBOOST_LANES
        for (size_t lane = 0; lane < kLanes; ++lane) {
            const double minus = real(n_minus_[lane] += minus_[line + lane]) * down_;
            const double plus = real(n_plus_[lane] += plus_[line + lane]) * up_;
            edges_.most[lane] = larger(edges_.most[lane], plus - minus);
            edges_.least[lane] = smaller(edges_.least[lane], plus - minus);
            if constexpr (exact) {
                const double most = larger(corners_.most[lane], plus - was_minus_[lane]);
                const double least = smaller(corners_.least[lane], was_plus_[lane] - minus);
                corners_.most[lane] = inner[lane] ? most : corners_.most[lane];
                corners_.least[lane] = inner[lane] ? least : corners_.least[lane];
                was_minus_[lane] = minus, was_plus_[lane] = plus;
            }
        }
    }

    Tile finish_tile() { return {take_scores(edges_), take_scores(corners_)}; }

private:
    struct Extremes {
        Lanes most = filled(-kInfinity), least = filled(kInfinity);
    };

    static double real(Amount sum) { return to_double<by_halves>(sum); }

    Lanes take_scores(Extremes& leads) const {
        Lanes scores;
        CERTBOOST_LANES
        for (size_t lane = 0; lane < kLanes; ++lane) {
            scores[lane] =
                larger(rising_[lane] - leads.least[lane], falling_[lane] + leads.most[lane]);
            leads.most[lane] = -kInfinity, leads.least[lane] = kInfinity;
        }
        return scores;
    }

    const Amount *minus_, *plus_;
    double down_, up_;
    Lanes rising_, falling_;  // The weight that each way of stump gets right, with nothing left.
    Amounts n_minus_{}, n_plus_{};
    Lanes was_minus_{}, was_plus_{};
    Extremes edges_, corners_;
};

template <Criterion criterion, bool by_halves>
class ManyClassScanner {
public:
    using Shared = NodeSums;

    ManyClassScanner(const NodeSums& node, const Group& group, bool missing_left)
        : node_(node), left_(node.planes.size()) {
        for (size_t plane = 0; missing_left && plane < left_.size(); ++plane)
            add(plane, group.start);
        was_ = weigh_sides();
    }

    void advance(size_t line, const uint8_t* has_inner_cuts) {
        for (size_t plane = 0; plane < left_.size(); ++plane) {
            if (node_.histogram.totals[plane]) add(plane, line);
        }
        const Sides is = weigh_sides();
        Amounts inner{};
        if (has_inner_cuts) std::copy_n(has_inner_cuts + line, kLanes, inner.begin());
        const Amounts counts = left_.back();
        const Amount least = node_.planes.counts_apart ? node_.min_rows : 0;
        const Amount most = node_.histogram.totals.back() - least;
        const double least_weight =
            larger(node_.least_weight, std::numeric_limits<double>::denorm_min());
        CERTBOOST_LANES
        for (size_t lane = 0; lane < kLanes; ++lane) {
            const auto left = is.left(lane), right = is.right(lane);
            const bool allowed = (counts[lane] >= least) & (counts[lane] <= most) &
                                 (smaller(left.weight, right.weight) >= least_weight);
            const double score = left.worth() + right.worth();
            const double bound = bound_between(was_.left(lane), was_.right(lane), left, right);
            tile_.scores[lane] = larger(tile_.scores[lane], allowed ? score : kNotAllowed);
            tile_.bounds[lane] = larger(tile_.bounds[lane], inner[lane] ? bound : kNotAllowed);
        }
        was_ = is;
    }

    Tile finish_tile() { return std::exchange(tile_, {}); }

private:
    struct Sides {
        Lanes left_weights{}, left_leads{}, right_weights{}, right_leads{};

        Side<criterion> left(size_t lane) const { return {left_weights[lane], left_leads[lane]}; }
        Side<criterion> right(size_t lane) const {
            return {right_weights[lane], right_leads[lane]};
        }
    };

    void add(size_t plane, size_t line) {
        const Amount* cells = node_.histogram.plane(plane) + line;
        Amount* sums = left_[plane].data();
        CERTBOOST_LANES
        for (size_t lane = 0; lane < kLanes; ++lane) sums[lane] += cells[lane];
    }

    Sides weigh_sides() const {
        Sides sides;
        for (size_t plane = 0; plane < node_.planes.n_classes; ++plane) {
            const Amount total = node_.histogram.totals[plane], *sums = left_[plane].data();
            const double scale = node_.scales[plane];
            if (!total) continue;
            CERTBOOST_LANES
            for (size_t lane = 0; lane < kLanes; ++lane) {
                auto left = sides.left(lane), right = sides.right(lane);
                left.add(to_double<by_halves>(sums[lane]) * scale);
                right.add(to_double<by_halves>(total - sums[lane]) * scale);
                sides.left_weights[lane] = left.weight, sides.left_leads[lane] = left.lead;
                sides.right_weights[lane] = right.weight, sides.right_leads[lane] = right.lead;
            }
        }
        return sides;
    }

    const NodeSums& node_;
    std::vector<Amounts> left_;
    Sides was_;
    Tile tile_;
};

bool has_missing(const NodeSums& node, const Group& group) {
    Amount any = 0;
    for (size_t plane = 0; plane < node.planes.n_classes; ++plane) {
        const Amount* line = node.histogram.plane(plane) + group.start;
        CERTBOOST_LANES
        for (size_t lane = 0; lane < kLanes; ++lane) any |= line[lane];
    }
    return any != 0;
}

struct Scan {
    const NodeSums& node;
    std::span<const Route> routes;
    const uint8_t* has_inner_cuts;
    Standing* standings;
    Lanes* peaks;
    bool tries_missing_left;

    // `choose` names the type of scanner, given how the instruction set converts its sums.
    template <class Choose>
    void run(Choose choose) const {
        dispatch([&](auto set) {
            using Scanner =
                typename decltype(choose.template operator()<kConvertsByHalves<set()>>())::type;
            const typename Scanner::Shared shared(node);
            for (size_t at = 0; at < routes.size(); ++at)
                scan<Scanner>(shared, routes[at], standings[at]);
        });
    }

    template <class Scanner>
    void scan(const typename Scanner::Shared& shared, const Route& route,
              Standing& standing) const {
        Lanes best = filled(kNotAllowed);
        if (route.scanned) {
            const bool with_missing = has_missing(node, route.group);
            // The last bin's upper edge can only part the missing values from the others.
            const size_t n_lines = node.histogram.is_folded()
                                       ? 2
                                       : route.group.n_lines - !(with_missing || has_inner_cuts);
            for (int missing_left = 0; missing_left <= (with_missing && tries_missing_left);
                 ++missing_left) {
                pass(Scanner(shared, route.group, missing_left), route, n_lines, missing_left,
                     best);
            }
        }
        const uint64_t scanned = route.scanned;
        CERTBOOST_LANES
        for (size_t lane = 0; lane < kLanes; ++lane)
            standing.scores[lane] = scanned & kBits[lane] ? best[lane] : kNotAllowed;
        standing.firsts.fill(1);
    }

    template <class Scanner>
    void pass(Scanner scanner, const Route& route, size_t n_lines, bool is_second,
              Lanes& best) const {
        const size_t end = route.group.start + n_lines * kLanes;
        size_t line = route.group.start + kLanes;
        const size_t n_tiles = node.histogram.is_folded() ? 1 : count_tiles(route.group.n_lines);
        for (Lanes& peak : std::span(peaks + route.first_tile, n_tiles)) {
            for (const size_t last = std::min(line + kBinsInATile * kLanes, end); line < last;
                 line += kLanes) {
                scanner.advance(line, has_inner_cuts);
            }
            Tile tile = scanner.finish_tile();
            raise(best, tile.scores);
            raise(tile.bounds, tile.scores);
            if (is_second) raise(tile.bounds, peak);
            peak = tile.bounds;
        }
    }
};

template <class Type>
constexpr std::type_identity<Type> kType;

}  // namespace

void scan_groups(const NodeSums& node, Criterion criterion, std::span<const Route> routes,
                 std::span<const uint8_t> has_inner_cuts, Standing* standings, Lanes* peaks) {
    const bool exact = !has_inner_cuts.empty(), by_error = criterion == Criterion::error;
    Scan scan{node, routes, exact ? has_inner_cuts.data() : nullptr, standings, peaks, false};
    if (by_error && node.planes.n_classes == 2 && node.min_rows == 1 && node.least_weight == 0) {
        return exact ? scan.run([]<bool halves>() { return kType<LeadScanner<halves, true>>; })
                     : scan.run([]<bool halves>() { return kType<LeadScanner<halves, false>>; });
    }
    scan.tries_missing_left = true;
    if (node.planes.n_classes > 2) {
        return by_error ? scan.run([]<bool halves>() {
            return kType<ManyClassScanner<Criterion::error, halves>>;
        })
                        : scan.run([]<bool halves>() {
                              return kType<ManyClassScanner<Criterion::gini, halves>>;
                          });
    }
    return with_constants(
        criterion, node.planes.counts_apart, [&]<Criterion constant, bool apart>() {
            const auto run = [&]<bool weighs_sides, bool is_exact>() {
                return scan.run([]<bool halves>() {
                    return kType<TwoClassScanner<TwoClasses<constant, apart, halves>, weighs_sides,
                                                 is_exact>>;
                });
            };
            if (exact) return run.template operator()<true, true>();
            return node.least_weight > 0 ? run.template operator()<true, false>()
                                         : run.template operator()<false, false>();
        });
}

}  // namespace certboost::training
