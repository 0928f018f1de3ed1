// Each class's weight and count in each bin, for the rows of one node.
#pragma once

#include "cart/table.hpp"

namespace certboost::cart {

using NodeIndex = uint32_t;

// What a tree knows of a row. `place` is its class's, among those of the node being searched.
struct RowState {
    double weight;
    NodeIndex node;
    uint32_t place;
};

struct alignas(16) Cell {
    double weight = 0, count = 0;
};

// A large node's histograms are kept, so that its larger child's follow by subtraction.
struct Kept {
    std::vector<Cell> cells;  // Shape (n_classes, n_bins), or empty.
    double first_weight = 0;  // Of the node whose rows were added up. Rounding is relative to it.
};

// A node's rows, for each class that it has any of.
struct NodeRows {
    NodeIndex node = 0;
    std::vector<int32_t> labels;
    std::vector<std::span<const RowIndex>> rows;
    std::vector<double> weights;
    size_t n_rows = 0;
    double weight = 0;
};

// Where a node's histograms come from, and go to. With a `sibling`, `kept` begins as the parent's.
struct Source {
    std::span<Cell> kept;
    std::span<const Cell> sibling;
};

// Gives `cells` the shape (the node's classes, the group's stride). Usual bins are left empty.
void fill_histograms(const Table& table, const Group& group, const NodeRows& node,
                     std::span<const RowState> states, Source source, std::vector<Cell>& cells);

}  // namespace certboost::cart
