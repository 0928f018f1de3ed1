#include "training/search.hpp"

#include <atomic>

namespace certboost::training {
namespace {

// Choosing a node's cut takes about this much work, beside a look at each feature's score.
constexpr double kWorkOfAChoice = 500;

// Missing values and absent levels go right, so the sides may swap. Returns whether they did.
bool list_sides(Split& split, const Course& course, bool has_missing) {
    const auto first = course.levels.first(split.cut.last_left);
    const bool swapped = has_missing ? std::ranges::count(first, kMissing) : split.cut.missing_left;
    split.cut = {};
    split.goes_right.assign(course.place.n_slots, true);
    for (const Code code : swapped ? course.levels.subspan(first.size()) : first) {
        split.goes_right[code] = false;
    }
    return swapped;
}

// One of the cuts between the lowest and the highest bin, or level, that have rows in the node.
Code draw_cut(const NodeSums& node, const Course& course, uint32_t feature, Chance chance) {
    if (!course.levels.empty()) return chance.cut(feature, 1, course.levels.size());
    const auto is_empty = [&](size_t code) {
        Amount any = 0;
        for (size_t plane = 0; plane < node.planes.n_classes; ++plane)
            any |= node.histogram.plane(plane)[course.place[code]];
        return !any;
    };
    size_t lowest = 1, highest = course.place.n_slots - 1;
    while (lowest < highest && is_empty(lowest)) ++lowest;
    while (lowest < highest && is_empty(highest)) --highest;
    return chance.cut(feature, lowest, highest);
}

template <class Visit>
void for_each_lane(LaneSet lanes, Visit visit) {
    for (; lanes; lanes &= lanes - 1) visit(static_cast<uint32_t>(std::countr_zero(lanes)));
}

// Two sides are worth no more than if each level had a side of its own.
double bound_levels(const NodeSums& node, Criterion criterion, Place place) {
    return with_scorer(node, criterion, [=](const auto& scorer) {
        double bound = scorer.without_sides();
        for (size_t code = 0; code < place.n_slots; ++code)
            bound += scorer.worth_alone(place[code]);
        return bound;
    });
}

}  // namespace

Search::Search(const Settings& settings, const Planes& planes, std::span<const Bins> bins,
               const Slots& slots, double n_counted, std::optional<Inside> inside)
    : settings_(settings),
      planes_(planes),
      bins_(bins),
      slots_(slots),
      n_counted_(n_counted),
      inside_(inside) {
    keep_to(std::vector<uint8_t>(bins.size(), true));
}

void Search::keep_to(std::span<const uint8_t> is_drawn) {
    routes_.clear(), folded_routes_.clear(), seats_of_levels_.clear();
    n_tiles_ = 0;
    for (const Group& group : slots_.groups()) {
        const LaneSet drawn = group.lanes_where([&](uint32_t at) { return is_drawn[at]; });
        const LaneSet of_levels =
            drawn & group.lanes_where([&](uint32_t at) { return bins_[at].n_levels; });
        const LaneSet numeric = drawn & ~of_levels;
        const LaneSet free = numeric & group.lanes_where([&](uint32_t at) {
            return group.stride == kLanes &&
                   (settings_.directions.empty() || !settings_.directions[at]);
        });
        for_each_lane(of_levels, [&](uint32_t lane) {
            seats_of_levels_.push_back({uint32_t(routes_.size()), lane});
        });
        const Route route{group, n_tiles_, free, LaneSet(numeric & ~free), of_levels};
        routes_.push_back(settings_.draws_cuts ? Route{group, n_tiles_, 0, numeric, of_levels}
                                               : route);
        folded_routes_.push_back(route);
        n_tiles_ += count_tiles(group.n_lines);
    }
}

void Search::begin(Tree& tree, std::vector<Task> tasks, const Units& units, Criterion criterion,
                   const Pool& pool) {
    tree_ = &tree, tasks_ = std::move(tasks), units_ = &units, criterion_ = criterion;
    sorters_.resize(pool.size());
    while (rankings_.size() < tasks_.size()) {
        rankings_.push_back({Buffer<Standing>(routes_.size()), Buffer<Lanes>(n_tiles_)});
    }
    if (!tasks_.empty() && tasks_.front().node == kRoot) {
        tree[kRoot].leaf = leaf_rule().describe(tasks_.front().histogram->totals, Leaf{}, 0);
    }
}

void Search::run(Pool& pool) {
    const std::span<const Group> groups = slots_.groups();
    pool.run(groups.size(), work() * tasks_.size(), [&](size_t group, size_t thread) {
        for (size_t task = 0; task < tasks_.size(); ++task)
            rank(task, groups.subspan(group, 1), thread);
    });
    finish(pool);
}

void Search::rank(size_t task, std::span<const Group> groups, size_t thread) {
    const NodeSums node = sums_of(task);
    const uint32_t first = groups.data() - slots_.groups().data();
    const auto routes = std::span(routes_of(task)).subspan(first, groups.size());
    const auto has_inner_cuts =
        inside_ ? inside_->table.has_inner_cuts() : std::span<const uint8_t>();
    Ranking& ranking = rankings_[task];
    scan_groups(node, criterion_, routes, has_inner_cuts, &ranking.standings[first],
                ranking.peaks.data());
    for (uint32_t at = first; const Route& route : routes) {
        for_each_lane(route.walked, [&](uint32_t lane) { examine(task, {at, lane}, 0, thread); });
        for_each_lane(route.of_levels, [&](uint32_t lane) {
            const Place place = slots_.places()[route.group.features[lane]];
            ranking.standings[at].bounds[lane] = bound_levels(node, criterion_, place);
        });
        ++at;
    }
}

void Search::finish(Pool& pool) {
    if (inside_) refine(pool);
    pool.run(tasks_.size(),
             tasks_.size() *
                 (kWorkOfAChoice + bins_.size() + kWorkOfAChoice * seats_of_levels_.size() / 4),
             [&](size_t task, size_t thread) { choose(task, thread); });
}

LeafRule Search::leaf_rule() const {
    return {settings_, planes_, units_->scales, settings_.smoothing / n_counted_ * units_->mass};
}

NodeSums Search::sums_of(size_t task) const {
    // Real AdaBoost smooths its leaves alone, and splits by the loss as it is.
    const double shrinkage = settings_.algorithm == Algorithm::real ? 0 : leaf_rule().smoothing;
    const double least_weight = settings_.min_weight_share * (*tree_)[kRoot].leaf.weight;
    return {planes_,  *tasks_[task].histogram, units_->scales, settings_.min_rows, least_weight,
            shrinkage};
}

const std::vector<Route>& Search::routes_of(size_t task) const {
    return tasks_[task].histogram->is_folded() ? folded_routes_ : routes_;
}

Course Search::course_of(size_t task, Seat seat, size_t thread) {
    const Route& route = routes_of(task)[seat.group];
    const uint32_t feature = route.group.features[seat.lane];
    const Node& node = (*tree_)[tasks_[task].node];
    Course course{slots_.places()[feature]};
    if (!settings_.directions.empty()) course.direction = settings_.directions[feature];
    if (bins_[feature].n_levels) {
        course.levels = sorters_[thread].sort(sums_of(task), course.place, node.leaf.response);
    } else if (tasks_[task].histogram->is_folded()) {
        course.last = 1;
        return course;
    }
    if (route.scanned >> seat.lane & 1) {
        course.peaks = {&rankings_[task].peaks[route.first_tile], count_tiles(route.group.n_lines)};
    }
    if (settings_.draws_cuts) {
        course.first = course.last =
            draw_cut(sums_of(task), course, feature, node.chance[kCutDraw]);
    }
    if (inside_ && !inside_->table.columns()[feature].inner.empty()) {
        course.column = &inside_->table.columns()[feature];
        course.weights = &inside_->weights;
    }
    return course;
}

// Notes and returns the score of the feature's best cut, if that reaches `floor`.
double Search::examine(size_t task, Seat seat, double floor, size_t thread) {
    const NodeSums node = sums_of(task);
    const LeafRule rule = leaf_rule();
    const Leaf& leaf = (*tree_)[tasks_[task].node].leaf;
    Course course = course_of(task, seat, thread);
    struct Best {
        double score = kNotAllowed;
        Code first = 1;
    } best;
    const auto keep = [&](const Cut& cut, const auto&, double score) {
        if (score * (1 - 2 * kTie) > best.score) best.first = cut.last_left;
        best.score = larger(best.score, score);
        return floor = larger(floor, score * (1 - kTie));
    };
    with_scorer(node, criterion_, [&](const auto& scorer) {
        // With no floor yet, the cuts between bins set one, and spare most bins from being read.
        if (floor == 0 && course.column) {
            Course between = course;
            between.column = nullptr;
            Walk(scorer, rule, node, leaf, between, floor, keep).run();
            best = {};
        }
        Walk(scorer, rule, node, leaf, course, floor, keep).run();
    });
    Standing& standing = rankings_[task].standings[seat.group];
    standing.firsts[seat.lane] = best.first;
    return standing.scores[seat.lane] = best.score;
}

// The most promising feature goes first, and mostly spares the others from being sorted.
void Search::examine_levels(size_t task, size_t thread) {
    const auto bound = [&](const Seat& seat) {
        return rankings_[task].standings[seat.group].bounds[seat.lane];
    };
    double best = larger(best_score(task), 0);
    const auto consider = [&](Seat seat) {
        // The bound is a sum of many rounded terms.
        if (bound(seat) >= best * (1 - 100 * kTie))
            best = larger(best, examine(task, seat, 0, thread));
    };
    const Seat& leader = *std::ranges::max_element(seats_of_levels_, {}, bound);
    consider(leader);
    for (const Seat& seat : seats_of_levels_) {
        if (&seat != &leader) consider(seat);
    }
}

double Search::best_score(size_t task) const {
    Lanes most = rankings_[task].standings.front().scores;
    for (const Standing& standing : rankings_[task].standings) {
        for (size_t lane = 0; lane < kLanes; ++lane)
            most[lane] = larger(most[lane], standing.scores[lane]);
    }
    return std::ranges::max(most);
}

// Of the features that reach the floor. There must be one.
Search::Seat Search::lowest_seat(size_t task, double floor) const {
    Seat lowest{};
    uint32_t least = bins_.size();
    for (uint32_t group = 0; group < routes_.size(); ++group) {
        const Lanes& scores = rankings_[task].standings[group].scores;
        for (uint32_t lane = 0; lane < kLanes; ++lane) {
            if (scores[lane] < floor || routes_[group].group.features[lane] >= least) continue;
            lowest = {group, lane}, least = routes_[group].group.features[lane];
        }
    }
    return lowest;
}

// Threads raise the floor for each other. That changes how much they read, but not what is chosen.
void Search::refine(Pool& pool) {
    std::atomic<double> floor = larger(best_score(0), 0) * (1 - kTie - kRounding);
    std::vector<Seat> hopeful;
    for (uint32_t at = 0; const Route& route : routes_) {
        Lanes most{};
        for (size_t tile = 0; route.scanned && tile < count_tiles(route.group.n_lines); ++tile) {
            const Lanes& peak = rankings_[0].peaks[route.first_tile + tile];
            for (size_t lane = 0; lane < kLanes; ++lane)
                most[lane] = larger(most[lane], peak[lane]);
        }
        for_each_lane(route.scanned, [&, least = floor.load()](uint32_t lane) {
            if (most[lane] >= least &&
                !inside_->table.columns()[route.group.features[lane]].inner.empty())
                hopeful.push_back({at, lane});
        });
        ++at;
    }
    const double work_of_each = 20.0 * inside_->table.n_rows() * bins_.size() / slots_.size();
    pool.run(hopeful.size(), hopeful.size() * work_of_each, [&](size_t at, size_t thread) {
        const double score = examine(0, hopeful[at], floor, thread);
        if (const double raised = score * (1 - kTie - kRounding); raised > floor) floor = raised;
    });
}

void Search::choose(size_t task, size_t thread) {
    Node& parent = (*tree_)[tasks_[task].node];
    const NodeSums node = sums_of(task);
    if (!seats_of_levels_.empty()) examine_levels(task, thread);
    const double best = best_score(task);
    const double unsplit = with_scorer(
        node, criterion_, [](const auto& scorer) { return scorer.score(scorer.nothing()); });
    const double gain = larger(best - unsplit, 0);
    // A split that gains nothing itself may let its children gain, as in an exclusive or.
    const bool looks_ahead =
        criterion_ != Criterion::error && parent.depth + 2 <= settings_.max_depth;
    if (!parent.leaf.open || !(best >= 0) || (gain <= kTie * best && !looks_ahead)) return;

    const Seat seat = lowest_seat(task, best * (1 - kTie));
    const Standing& standing = rankings_[task].standings[seat.group];
    const uint32_t feature = routes_[seat.group].group.features[seat.lane];
    Course course = course_of(task, seat, thread);
    course.first = standing.firsts[seat.lane];
    const double floor = smaller(best * (1 - kTie), standing.scores[seat.lane] * (1 - kRounding));
    with_scorer(node, criterion_, [&](const auto& scorer) {
        const auto take = [&](const Cut& cut, const auto& left, double) {
            parent.split = {
                .feature = feature, .cut = cut, .goes_right = {}, .gain = gain, .children = {}};
            complete(*parent.split, task, course, scorer.by_plane(left));
            return kInfinity;
        };
        Walk(scorer, leaf_rule(), node, parent.leaf, course, floor, take).run();
    });
}

// Describes the children, and decides the side of values that the node has not seen.
void Search::complete(Split& split, size_t task, const Course& course,
                      const std::vector<Amount>& left) const {
    const Node& parent = (*tree_)[tasks_[task].node];
    const Histogram& histogram = *tasks_[task].histogram;
    auto& [lower, upper] = split.children;
    lower = leaf_rule().describe(left, parent.leaf, parent.depth + 1);
    upper = leaf_rule().describe(other_side(histogram.totals, left), parent.leaf, parent.depth + 1);
    bool has_missing = false;
    for (size_t plane = 0; plane < planes_.n_classes; ++plane) {
        has_missing |= histogram.plane(plane)[course.place[kMissing]] > 0;
    }
    if (histogram.is_folded() && course.levels.empty())
        split.cut.last_left = histogram.cuts[split.feature];
    if (!has_missing)
        split.cut.missing_left = lower.weight - upper.weight > kTie * parent.leaf.weight;
    if (!course.levels.empty() && list_sides(split, course, has_missing)) std::swap(lower, upper);
    const double middle = (lower.response + upper.response) / 2;
    if (course.direction > 0) lower.high = upper.low = middle;
    if (course.direction < 0) upper.high = lower.low = middle;
}

}  // namespace certboost::training
