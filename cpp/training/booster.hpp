// The one stagewise loop: grow a tree on the weighted rows, take a step, and reweigh.
#pragma once

#include "training/forest.hpp"

namespace certboost::training {

enum class Stop { none, perfect, no_edge, no_margin, no_loss };

// Some rounds: their trees, and each one's weighted error and log of the mean loss.
struct Rounds {
    Forest forest;
    std::vector<double> errors, log_losses;
};

class Booster {
public:
    // Smoothing refers to `n_counted` rows: more than there are, if weights are frequencies.
    // `total_weight` is the sum of the votes' sizes in the `n_before` rounds before these.
    Booster(std::unique_ptr<Rows> rows, Settings settings, double n_counted, double total_weight,
            size_t n_before);

    // Appends up to `n_rounds` more rounds.
    void advance(size_t n_rounds, Rounds& rounds, Pool& pool);

    [[nodiscard]] Stop stop() const { return stop_; }

private:
    Stop vote(Rounds& rounds, Pool& pool);
    Stop adjust_scores(Rounds& rounds, Pool& pool);
    [[nodiscard]] double step_for(double error) const;
    [[nodiscard]] double summed_error() const;
    void grow(size_t output, Pool& pool);
    [[nodiscard]] std::vector<NodeId> take_parents(std::vector<NodeId>& splittable) const;
    void note_splittable(std::span<const NodeId> searched, std::vector<NodeId>& splittable,
                         Pool& pool);

    std::unique_ptr<Rows> rows_;
    Settings settings_;
    double n_counted_, total_weight_;
    size_t n_rounds_;
    Chance chance_;  // of the round that is being tried
    Tree tree_;
    Stop stop_ = Stop::none;
};

}  // namespace certboost::training
