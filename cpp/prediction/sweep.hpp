// Trees, without a branch or a scattered read until the leaf.
//
// Each split is put to a whole set of rows at once. That is less work than a walk of single rows,
// though most of them never come to that split.
//
// Number a tree's leaves from the left, and let P[i] be the rows whose leaf is i or a later one. A
// split over the leaves from `from` up to `end`, whose second child begins at `to`, gives
//
//     P[to] = P[end] | (P[from] & the rows that would take the second child).
//
// Bit k of a row's leaf is then the parity of the sets P[2^k], P[2·2^k], ... that hold the row.
#pragma once

#include "prediction/questions.hpp"

namespace certboost::prediction {

class Sweep {
public:
    // What one thread works in.
    struct Room {
        std::vector<RowSet> answers, from_leaf;
        std::vector<double> sums;
    };

    [[nodiscard]] static bool takes(const Trees& trees, NodeIndex root);

    Sweep(const Trees& trees, std::span<const NodeIndex> roots);

    // Takes each block of a set of rows, in order. This one begins at the set's row `first`.
    void read(const Block& block, size_t first, Room& room) const;
    // Adds the set's scores, shape (n_rows, n_outputs).
    void add(Room& room, std::span<double> scores) const;

private:
    using Leaves = std::array<uint16_t, kSetRows>;

    struct Move {
        uint32_t answer;
        uint16_t from, to, end;
    };
    struct Tree {
        std::vector<Move> moves;
        std::vector<double> points;
        std::vector<uint32_t> outputs;  // One for each leaf, or one for them all.

        void find_leaves(Room& room, Leaves& reached) const;
    };

    static Tree lay_out(const Trees& trees, NodeIndex root, std::vector<Question>& asked);
    static void add_mixed(const Tree& tree, size_t n_places, Room& room);
    static void add_alike(std::span<const Tree> trees, size_t n_places, Room& room);

    size_t n_outputs_, most_leaves_ = 0;
    Questions questions_;
    // Trees whose leaves add to different outputs, and for each output the trees that are all its.
    std::vector<Tree> mixed_;
    std::vector<std::vector<Tree>> alike_;
};

}  // namespace certboost::prediction
