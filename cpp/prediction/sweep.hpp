// Small trees, without a branch or a scattered read until the leaf.
//
// A block's values first become bytes, such as their ranks among the thresholds. Then each split
// is put to all of the rows, up to 64 in one instruction. That is less work than a walk of single
// rows, though most of them never come to that split.
//
// Leaves are numbered from the left. A row holds the number of the first leaf that it can still
// reach, and splits come parents first. So a row is at a split just when it holds that split's
// first leaf, and going right makes it hold the right child's.
#pragma once

#include <array>
#include <map>

#include "prediction/block.hpp"

namespace certboost::prediction {

class Sweep {
public:
    struct alignas(64) Bytes : std::array<int8_t, kBlockRows> {};

    [[nodiscard]] static bool takes(const Trees& trees, NodeIndex root);

    Sweep(const Trees& trees, std::span<const NodeIndex> roots);

    // Adds to `sums`, shape (n_outputs, kBlockRows). `codes` is room to work in.
    void add(const Block& block, std::vector<Bytes>& codes, std::span<double> sums) const;

private:
    // A column of codes. For a number, that is its rank within one window of its feature's
    // thresholds, with a missing value at one end. For a category, it is a bit for each of the
    // eight levels of one window.
    struct Coding {
        Slot slot;
        bool on_levels;
        int32_t window;
        bool missing_left;
        auto operator<=>(const Coding&) const = default;
    };
    // A row that holds `from` takes `to` if its code is above `bar`, or shares a bit with it.
    struct Move {
        uint32_t column;
        int8_t bar, from, to;
        bool on_levels;
    };
    struct Leaf {
        double points;
        size_t first_sum;
    };
    struct Tree {
        std::vector<Move> moves;
        std::vector<Leaf> leaves;

        [[nodiscard]] Bytes find_leaves(std::span<const Bytes> codes) const;
    };

    void add_subtree(const Trees& trees, NodeIndex index, Tree& tree);
    uint32_t column_of(const Coding& coding);
    void encode(const Block& block, std::span<Bytes> codes) const;

    // For each slot: distinct and ascending.
    std::vector<std::vector<double>> thresholds_;
    std::map<Coding, uint32_t> columns_;
    std::vector<Tree> trees_;
};

}  // namespace certboost::prediction
