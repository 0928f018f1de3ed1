#include "training/booster.hpp"

#include <cmath>

#include "base/require.hpp"

namespace certboost::training {
namespace {

// Below this, an error is summed from the rows: the histograms' rounding would show in the step.
constexpr double kSmallError = 1e-5;
constexpr double kLeastStep = 1e-10;
constexpr double kLeastLogisticLogLoss = -200;

// A random round that gains nothing is drawn again, and only this many in a row end the run.
constexpr size_t kMostAttempts = 100;

// β = ½ ln((1-ε)/ε), which minimises the exponential loss, and its SAMME form.
double adaboost_step(double error, size_t n_classes) {
    return (std::log(1 - error) - std::log(error) + std::log(n_classes - 1)) / 2;
}

// AdaBoost's step less ½ ln((1+ρ)/(1-ρ)) for the least margin ρ, from 0 to `largest` (Breiman
// 1999). The formula is infinite at ρ = -1, where every run stands after one round; the limit
// settles that.
double arc_gv_step(double error, double least_margin, double largest) {
    const double margin = std::clamp(least_margin, -1 + kLeastStep, 1 - kLeastStep);
    return std::clamp(adaboost_step(error, 2) - std::atanh(margin), 0.0, largest);
}

}  // namespace

Booster::Booster(std::unique_ptr<Rows> rows, Settings settings, double n_counted,
                 double total_weight, size_t n_before)
    : rows_(std::move(rows)),
      settings_(std::move(settings)),
      n_counted_(n_counted),
      total_weight_(total_weight),
      n_rounds_(n_before) {
    require(n_counted >= 1 && total_weight >= 0 && std::isfinite(n_counted + total_weight),
            "the counted rows and the weight so far must be finite, and not negative");
}

void Booster::advance(size_t n_rounds, Rounds& rounds, Pool& pool) {
    for (size_t round = 0; round < n_rounds && stop_ == Stop::none; ++round) {
        for (size_t attempt = 0; attempt < (settings_.is_random() ? kMostAttempts : 1); ++attempt) {
            chance_ = Chance(settings_.seed)[n_rounds_][attempt];
            stop_ = settings_.votes() ? vote(rounds, pool) : adjust_scores(rounds, pool);
            if (stop_ != Stop::no_edge && stop_ != Stop::no_margin) break;
        }
        ++n_rounds_;
    }
}

Stop Booster::vote(Rounds& rounds, Pool& pool) {
    grow(0, pool);
    const double chance = 1 - 1.0 / rows_->n_classes();
    double error = summed_error(), step, log_loss;
    if (error < kSmallError || settings_.row_share < 1) error = rows_->error(tree_);
    if (error == 0) {
        // The best step is infinite. This one outvotes all before it, and leaves each row a doubt
        // of half a row in n + 1.
        step = total_weight_ + std::log(2 * n_counted_ + 1) / 2;
        log_loss = rows_->log_loss() - 2 * step * chance;
    } else {
        const bool has_edge = error < chance - kLeastStep;
        step = has_edge ? step_for(error) : 0;
        if (!(step >= kLeastStep)) return has_edge ? Stop::no_margin : Stop::no_edge;
        step *= settings_.learning_rate;
        rows_->add(tree_, step, pool);
        log_loss = rows_->log_loss();
    }
    rounds.forest.append(tree_, step,
                         rows_->n_classes() > 2 ? std::nullopt : std::optional<size_t>(0), *rows_);
    rounds.errors.push_back(error);
    rounds.log_losses.push_back(log_loss);
    total_weight_ += step;
    return error == 0 ? Stop::perfect : Stop::none;
}

Stop Booster::adjust_scores(Rounds& rounds, Pool& pool) {
    const size_t n_trees = settings_.trees_per_round(rows_->n_classes());
    double error = 0, largest = 0;
    for (size_t output = 0; output < n_trees; ++output) {
        grow(output, pool);
        error += summed_error() / n_trees;
        for (const NodeId leaf : tree_.leaves())
            largest = std::max(largest, std::abs(tree_[leaf].leaf.value));
        rows_->add(tree_, settings_.learning_rate, pool);
        rounds.forest.append(tree_, settings_.learning_rate, output, *rows_);
    }
    if (largest < kLeastStep) {
        rounds.forest.drop_last(n_trees);
        return Stop::no_edge;
    }
    rounds.errors.push_back(error);
    rounds.log_losses.push_back(rows_->log_loss());
    const bool is_spent =
        settings_.is_logistic() && rounds.log_losses.back() < kLeastLogisticLogLoss;
    return is_spent ? Stop::no_loss : Stop::none;
}

double Booster::step_for(double error) const {
    if (settings_.algorithm != Algorithm::arc_gv) return adaboost_step(error, rows_->n_classes());
    const double least_margin = total_weight_ > 0 ? rows_->least_score() / total_weight_ : 0;
    return arc_gv_step(error, least_margin, settings_.largest_step);
}

double Booster::summed_error() const {
    double wrong = 0;
    for (const NodeId leaf : tree_.leaves()) wrong += tree_[leaf].leaf.wrong;
    return wrong / tree_[kRoot].leaf.weight;
}

void Booster::grow(size_t output, Pool& pool) {
    pool.poll();
    tree_.restart(rows_->n_rows(), chance_[output]);
    rows_->open(tree_, output, pool);
    std::vector<NodeId> splittable;
    note_splittable({&kRoot, 1}, splittable, pool);
    const auto is_full = [&] { return tree_.size() / 2 + 1 == settings_.max_leaves; };
    while (!splittable.empty() && !is_full()) {
        const std::vector<NodeId> parents = take_parents(splittable);
        for (const NodeId parent : parents) {
            const NodeId left = tree_.divide(parent);
            if (is_full()) tree_[left].leaf.open = tree_[left + 1].leaf.open = false;
        }
        note_splittable(rows_->divide(tree_, parents, pool), splittable, pool);
    }
}

// The newest nodes, or with a limit on leaves the oldest of those that tie for the largest gain.
std::vector<NodeId> Booster::take_parents(std::vector<NodeId>& splittable) const {
    auto first = splittable.end() - std::min(rows_->batch_size(), splittable.size()),
         last = splittable.end();
    if (settings_.max_leaves) {
        const auto gain = [&](NodeId node) { return tree_[node].split->gain; };
        const auto largest = std::ranges::max_element(splittable, {}, gain);
        const double floor = gain(*largest) - kTie * tree_[kRoot].leaf.weight;
        first = std::find_if(splittable.begin(), largest,
                             [&](NodeId node) { return gain(node) >= floor; });
        last = first + 1;
    }
    std::vector<NodeId> parents(first, last);
    splittable.erase(first, last);
    return parents;
}

void Booster::note_splittable(std::span<const NodeId> searched, std::vector<NodeId>& splittable,
                              Pool& pool) {
    // Where one class leads on both sides of every cut, no split lowers the error. Gini then finds
    // the split after which a second one most likely can.
    std::vector<NodeId> stuck;
    for (const NodeId id : searched) {
        const Node& node = tree_[id];
        const bool has_room = node.leaf.open && node.depth + 2 <= settings_.max_depth;
        if (settings_.criterion() == Criterion::error && !node.split && has_room)
            stuck.push_back(id);
    }
    if (!stuck.empty()) rows_->search_again(tree_, stuck, Criterion::gini, pool);
    for (const NodeId node : stuck) {
        if (tree_[node].split) tree_[node].split->gain = 0;
    }
    for (const NodeId node : searched) {
        if (tree_[node].split) splittable.push_back(node);
    }
}

}  // namespace certboost::training
