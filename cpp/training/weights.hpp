// Each row's weight under the loss, kept up to date as trees are added.
//
// A row's true weight is its entry in `weights_` times the scale of its plane, times
// exp(`log_unit`). Sums of floats go chunk by chunk, so that no digit depends on the threads.
#pragma once

#include "training/partition.hpp"
#include "training/settings.hpp"

namespace certboost::training {

// The rows from `class_starts[k]` up to the next are of class k. What is empty does not apply.
struct Labels {
    std::vector<Row> class_starts;
    std::vector<double> weights;  // with a mean of 1

    [[nodiscard]] size_t n_classes() const { return class_starts.size() - 1; }
    [[nodiscard]] size_t n_rows() const { return class_starts.back(); }
    [[nodiscard]] double weight(Row row) const { return weights.empty() ? 1 : weights[row]; }
};

// The `amounts` of a range of the index, which sum to `total`, are to be added to a plane.
struct Addition {
    Range range;
    size_t plane;
    const Amount* amounts;
    Amount total = 0;
};

// A finished tree, with `step` times its leaves to be added to the score of the output in focus.
struct Update {
    const Tree& tree;
    double step;
    Partition& partition;
};

class Weights {
public:
    virtual ~Weights() = default;

    // Sets the weights for a tree that changes this output's score.
    virtual void focus(size_t output, Pool& pool) = 0;

    // Returns what corrects the root's histogram, or nothing if that must be built afresh.
    virtual std::optional<std::vector<Addition>> add(const Update& update, Pool& pool) = 0;

    // The log of the rows' summed loss, after a whole round.
    [[nodiscard]] virtual double log_loss() const = 0;

    // The least y·f of two classes that vote: that of the row whose weight has grown the most.
    [[nodiscard]] double least_score() const;

    // The weight that a tree's votes get wrong, free of the histograms' rounding.
    [[nodiscard]] double wrong(const Tree& tree, Partition& partition) const;

    // Appends what a piece adds to each plane. The amounts are written by `fill`.
    void plan(const Piece& piece, std::vector<Addition>& additions);
    void fill(Addition& addition, std::span<const Row> rows);

    [[nodiscard]] size_t n_classes() const { return labels_.n_classes(); }
    [[nodiscard]] const Units& units() const { return units_; }
    [[nodiscard]] double log_unit() const { return log_unit_; }

    [[nodiscard]] Amount amount(Row row) const {
        return amount_of(weights_[row], planes_.count_mask);
    }
    [[nodiscard]] Amount curvature(Row row) const {
        return curvatures_.empty() ? 0 : amount_of(curvatures_[row], 0);
    }
    [[nodiscard]] size_t plane_of_row(Row row) const {
        if (planes_.n_classes == 2) return row - positives_.begin < positives_.size();
        return std::ranges::upper_bound(labels_.class_starts, row) - labels_.class_starts.begin() -
               1;
    }
    void prefetch(Row row) const { __builtin_prefetch(&weights_[row]); }

protected:
    Weights(const Labels& labels, const Planes& planes);

    [[nodiscard]] size_t plane_of(const Piece& piece) const {
        return plane_of_row(piece.range.begin);
    }

    // The power of two that brings a sum of weights near the fresh total. It changes no digit.
    [[nodiscard]] double stretch_for(double total) const;

    const Labels& labels_;
    const Planes& planes_;
    const std::vector<Piece> chunks_;
    Range positives_;  // the rows of plane 1, if there are two
    Buffer<double> weights_, curvatures_;
    Buffer<Amount> amounts_;  // by place in the index: of the weights, and then of the curvatures
    Units units_;
    double log_unit_ = 0;

private:
    std::vector<Amount> ones_;
};

// Below, `scores` has those of the rounds so far, row by row, or is empty.

// For votes, and for two classes under the exponential loss. A plane is a class.
std::unique_ptr<Weights> make_class_weights(const Labels& labels, const Settings& settings,
                                            const Planes& planes, std::span<const double> scores,
                                            Pool& pool);

// For the other real-valued leaves, with one tree for each class in turn if there are more than
// two.
std::unique_ptr<Weights> make_odds_weights(const Labels& labels, const Planes& planes,
                                           std::span<const double> scores, Pool& pool);

}  // namespace certboost::training
