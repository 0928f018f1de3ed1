// The interface through which the training loop reaches its rows, on one machine or on many.
#pragma once

#include <span>

#include "base/pool.hpp"
#include "training/settings.hpp"
#include "training/tree.hpp"

namespace certboost::training {

// Rows with weights. To search a node is to give it its best split, if it has one.
class Rows {
public:
    virtual ~Rows() = default;

    [[nodiscard]] virtual size_t n_rows() const = 0;
    [[nodiscard]] virtual size_t n_classes() const = 0;

    // The most nodes to divide at once.
    [[nodiscard]] virtual size_t batch_size() const = 0;

    // Describes and searches the root of a new tree, which will change this output's score.
    virtual void open(Tree& tree, size_t output, Pool& pool) = 0;

    // Follows the splits that these nodes have just taken. Searches and returns their open
    // children.
    virtual std::vector<NodeId> divide(Tree& tree, std::span<const NodeId> parents, Pool& pool) = 0;

    // Searches some of the nodes that were searched last, by another criterion.
    virtual void search_again(Tree& tree, std::span<const NodeId> nodes, Criterion criterion,
                              Pool& pool) = 0;

    // The weighted error of the tree's votes, to full precision however small. After this and after
    // `add`, each node knows its number of rows.
    virtual double error(Tree& tree) = 0;

    // Adds `step` times the tree to the scores.
    virtual void add(Tree& tree, double step, Pool& pool) = 0;

    // The log of the mean loss.
    [[nodiscard]] virtual double log_loss() const = 0;

    // The least y·f, for two classes.
    [[nodiscard]] virtual double least_score() const = 0;

    // The raw threshold of a split on numbers.
    [[nodiscard]] virtual double threshold(const Split& split) const = 0;
};

}  // namespace certboost::training
