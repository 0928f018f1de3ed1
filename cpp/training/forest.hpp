// Finished trees, as the flat arrays of an `Ensemble`. Its docstring says what they mean.
#pragma once

#include "training/rows.hpp"

namespace certboost::training {

struct Forest {
    std::vector<int32_t> tree_start{0}, feature, left, level_start{0}, levels, output;
    std::vector<double> threshold, value, cover, gain;
    std::vector<uint8_t> missing_left;

    // Leaves are multiplied by `step`, and add to `score`, or without one to that of their vote.
    void append(const Tree& tree, double step, std::optional<size_t> score, const Rows& rows);

    void drop_last(size_t n_trees);
};

}  // namespace certboost::training
