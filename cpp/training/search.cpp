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
Code draw_cut(const NodeSums& node, const Course& course, Chance chance) {
    if (!course.levels.empty()) return 1 + chance.below(course.levels.size() - 1);
    const auto is_empty = [&](size_t code) {
        Amount any = 0;
        for (size_t plane = 0; plane < node.planes.n_classes; ++plane)
            any |= node.histogram.plane(plane)[course.place[code]];
        return !any;
    };
    size_t lowest = 1, highest = course.place.n_slots - 1;
    while (lowest < highest && is_empty(lowest)) ++lowest;
    while (lowest < highest && is_empty(highest)) --highest;
    return lowest + chance.below(highest - lowest);
}

}  // namespace

Search::Search(const Settings& settings, const Planes& planes, std::span<const Bins> bins,
               const Slots& slots, double n_counted, std::optional<Inside> inside)
    : settings_(settings),
      planes_(planes),
      bins_(bins),
      slots_(slots),
      n_counted_(n_counted),
      inside_(inside),
      is_drawn_(bins.size(), true),
      group_of_(bins.size()),
      first_tiles_{0} {
    for (const Group& group : slots.groups()) {
        for (size_t lane = 0; lane < group.n_features; ++lane) {
            group_of_[group.features[lane]] = first_tiles_.size() - 1;
        }
        first_tiles_.push_back(first_tiles_.back() + count_tiles(group.n_lines));
    }
}

void Search::begin(Tree& tree, std::vector<Task> tasks, const Units& units, Criterion criterion,
                   const Pool& pool) {
    tree_ = &tree, tasks_ = std::move(tasks), units_ = &units, criterion_ = criterion;
    sorters_.resize(pool.size());
    while (rankings_.size() < tasks_.size()) {
        rankings_.push_back({std::vector<Best>(bins_.size()), Buffer<Lanes>(first_tiles_.back())});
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
    for (const Group& group : groups) {
        const auto features = std::span(group.features).first(group.n_features);
        Lanes scores{};
        if (std::ranges::any_of(features, [&](uint32_t feature) { return is_scanned(feature); })) {
            const auto has_inner_cuts =
                inside_ ? inside_->table.has_inner_cuts() : std::span<const uint8_t>();
            scores = scan_group(node, criterion_, group, has_inner_cuts,
                                peaks_of(task, group_of_[features[0]]));
        }
        for (size_t lane = 0; lane < features.size(); ++lane) {
            Best& best = rankings_[task].features[features[lane]] = {};
            if (is_scanned(features[lane])) {
                best.score = scores[lane];
            } else if (is_drawn_[features[lane]]) {
                best = examine(task, features[lane], 0, thread);
            }
        }
    }
}

void Search::finish(Pool& pool) {
    if (inside_) refine(pool);
    pool.run(tasks_.size(), tasks_.size() * (kWorkOfAChoice + bins_.size()),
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

bool Search::is_scanned(uint32_t feature) const {
    const bool is_free = settings_.directions.empty() || settings_.directions[feature] == 0;
    return is_drawn_[feature] && !settings_.draws_cuts && is_free && !bins_[feature].n_levels &&
           slots_.places()[feature].stride == kLanes;
}

std::span<Lanes> Search::peaks_of(size_t task, size_t group) {
    return {&rankings_[task].peaks[first_tiles_[group]],
            first_tiles_[group + 1] - first_tiles_[group]};
}

Course Search::course_of(size_t task, uint32_t feature, size_t thread) {
    Course course{slots_.places()[feature]};
    if (!settings_.directions.empty()) course.direction = settings_.directions[feature];
    if (is_scanned(feature)) course.peaks = peaks_of(task, group_of_[feature]);
    if (bins_[feature].n_levels) {
        const double response = (*tree_)[tasks_[task].node].leaf.response;
        course.levels = sorters_[thread].sort(sums_of(task), course.place, response);
    }
    if (settings_.draws_cuts) {
        const Chance chance = (*tree_)[tasks_[task].node].chance[kCutDraw][feature];
        course.first = course.last = draw_cut(sums_of(task), course, chance);
    }
    if (inside_ && !inside_->table.columns()[feature].inner.empty()) {
        course.column = &inside_->table.columns()[feature];
        course.weights = &inside_->weights;
    }
    return course;
}

// The feature's best cut, if that reaches `floor`.
Search::Best Search::examine(size_t task, uint32_t feature, double floor, size_t thread) {
    const NodeSums node = sums_of(task);
    const LeafRule rule = leaf_rule();
    const Leaf& leaf = (*tree_)[tasks_[task].node].leaf;
    Course course = course_of(task, feature, thread);
    Best best;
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
    return best;
}

double Search::best_score(size_t task) const {
    double most = kNotAllowed;
    for (const Best& best : rankings_[task].features) most = larger(most, best.score);
    return most;
}

// Threads raise the floor for each other. That changes how much they read, but not what is chosen.
void Search::refine(Pool& pool) {
    std::atomic<double> floor = larger(best_score(0), 0) * (1 - kTie - kRounding);
    std::vector<uint32_t> hopeful;
    for (size_t at = 0; at < slots_.groups().size(); ++at) {
        const Group& group = slots_.groups()[at];
        for (size_t lane = 0; lane < group.n_features; ++lane) {
            const uint32_t feature = group.features[lane];
            const auto reaches = [&, least = floor.load()](const Lanes& peak) {
                return peak[lane] >= least;
            };
            if (is_scanned(feature) && std::ranges::any_of(peaks_of(0, at), reaches) &&
                !inside_->table.columns()[feature].inner.empty()) {
                hopeful.push_back(feature);
            }
        }
    }
    const double work_of_each = 20.0 * inside_->table.n_rows() * bins_.size() / slots_.size();
    pool.run(hopeful.size(), hopeful.size() * work_of_each, [&](size_t at, size_t thread) {
        Best& best = rankings_[0].features[hopeful[at]];
        best = examine(0, hopeful[at], floor, thread);
        if (const double raised = best.score * (1 - kTie - kRounding); raised > floor)
            floor = raised;
    });
}

void Search::choose(size_t task, size_t thread) {
    Node& parent = (*tree_)[tasks_[task].node];
    const NodeSums node = sums_of(task);
    const double best = best_score(task);
    const double unsplit = with_scorer(
        node, criterion_, [](const auto& scorer) { return scorer.score(scorer.nothing()); });
    const double gain = larger(best - unsplit, 0);
    // A split that gains nothing itself may let its children gain, as in an exclusive or.
    const bool looks_ahead =
        criterion_ != Criterion::error && parent.depth + 2 <= settings_.max_depth;
    if (!parent.leaf.open || !(best >= 0) || (gain <= kTie * best && !looks_ahead)) return;

    const auto& features = rankings_[task].features;
    const auto lowest = std::ranges::find_if(
        features, [&](const Best& own) { return own.score >= best * (1 - kTie); });
    const uint32_t feature = lowest - features.begin();
    Course course = course_of(task, feature, thread);
    if (course.levels.empty()) course.first = lowest->first;
    const double floor = smaller(best * (1 - kTie), lowest->score * (1 - kRounding));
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
    if (!has_missing)
        split.cut.missing_left = lower.weight - upper.weight > kTie * parent.leaf.weight;
    if (!course.levels.empty() && list_sides(split, course, has_missing)) std::swap(lower, upper);
    const double middle = (lower.response + upper.response) / 2;
    if (course.direction > 0) lower.high = upper.low = middle;
    if (course.direction < 0) upper.high = lower.low = middle;
}

}  // namespace certboost::training
