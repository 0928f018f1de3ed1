// Grow the tree that scikit-learn's DecisionTreeClassifier would, for the drop-in.
//
// certboost's own trees sum whole numbers and cut between bins. These must follow scikit-learn
// where its weights span sixteen orders of magnitude, and split even where that gains nothing.
#pragma once

#include "cart/table.hpp"

namespace certboost::cart {

// As scikit-learn's parameters, with numbers of rows in place of shares.
struct Options {
    bool by_entropy;
    size_t max_depth, max_leaves, min_rows_in_leaf, min_rows_to_split;
    double min_weight_share, min_gain;
};

// Node 0 is the root. A leaf has -1 for `feature` and `left`, and a right child follows its left
// one.
struct Tree {
    std::vector<int32_t> feature, left, n_rows;
    std::vector<double> threshold;
    std::vector<double> class_weights;  // Shape (n_nodes, n_classes).
    std::vector<int64_t> leaf_of_row;
};

// Rows of weight 0 reach a leaf, but shape nothing.
[[nodiscard]] Tree grow_tree(const Table& table, std::span<const double> weights,
                             const Options& options, Pool& pool);

}  // namespace certboost::cart
