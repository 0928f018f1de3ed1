// Walk rows down trees, node by node. It needs no preparation, and takes a tree of any shape.
#pragma once

#include <array>

#include "prediction/block.hpp"

namespace certboost::prediction {

// Calls `reach(tree, row, leaf)` for each of the `roots` and each row of the block.
//
// Many walks advance together, a level at a time, so that none waits on its own last comparison.
// A block of few rows takes several trees at once.
void walk(const Trees& trees, std::span<const NodeIndex> roots, const Block& block, auto reach) {
    struct Walker {
        NodeIndex node;
        uint32_t row;
    };
    std::array<Walker, kBlockRows> walkers;
    std::array<uint32_t, kBlockRows> moving;
    const std::span<const Node> nodes = trees.nodes();
    const size_t n_rows = block.size(), trees_at_once = kBlockRows / n_rows;

    for (size_t first = 0; first < roots.size(); first += trees_at_once) {
        const size_t end = std::min(first + trees_at_once, roots.size());
        size_t n_moving = 0;
        for (uint32_t tree = first, at = 0; tree < end; ++tree) {
            for (uint32_t row = 0; row < n_rows; ++row, ++at) {
                walkers[at] = {roots[tree], row};
                moving[n_moving] = at;
                n_moving += !nodes[roots[tree]].is_leaf();
            }
        }
        while (n_moving) {
            size_t n_still = 0;
            for (uint32_t at : std::span(moving).first(n_moving)) {
                auto& [node, row] = walkers[at];
                const double x = block.column(nodes[node].slot)[row];
                node = nodes[node].left + !trees.goes_left(node, x);
                moving[n_still] = at;
                n_still += !nodes[node].is_leaf();
            }
            n_moving = n_still;
        }
        for (size_t tree = first, at = 0; tree < end; ++tree) {
            for (size_t row = 0; row < n_rows; ++row) reach(tree, row, walkers[at++].node);
        }
    }
}

}  // namespace certboost::prediction
