// Add up trees. Each function writes to an array of zeros, of the shape that it names.
#pragma once

#include "base/pool.hpp"
#include "prediction/steps.hpp"
#include "prediction/sweep.hpp"

namespace certboost::prediction {

// For many rows: each tree is prepared for the quickest way that takes it.
class Scorer {
public:
    // The trees must outlive it.
    explicit Scorer(const Trees& trees);

    [[nodiscard]] const Trees& trees() const { return trees_; }

    // Shape (n_rows, n_outputs). Gives up and returns false if a cell fails `Block::load`.
    bool score(const Rows& rows, std::span<double> scores, bool vet, Pool& pool) const;

private:
    struct Shares {
        std::vector<NodeIndex> stumps, swept, walked;
    };
    // What one thread works in.
    struct Room {
        Block block;
        Sweep::Room sweep;
        std::vector<double> sums;
    };

    static Shares share_out(const Trees& trees);
    Scorer(const Trees& trees, Shares shares);
    bool score_set(Room& room, size_t start, std::span<double> scores, bool vet) const;
    void score_block(Room& room, std::span<double> scores) const;

    const Trees& trees_;
    Steps steps_;
    Sweep sweep_;
    std::vector<NodeIndex> walked_;
};

// As `Scorer::score`, for rows too few to repay its preparation.
bool score_by_walking(const Trees& trees, const Rows& rows, std::span<double> scores, bool vet);

// What each round adds, shape (n_rounds, n_rows, n_outputs).
void score_rounds(const Trees& trees, const Rows& rows, size_t trees_per_round,
                  std::span<double> scores);

// Shape (n_rows, n_trees).
void find_leaves(const Trees& trees, const Rows& rows, std::span<int32_t> leaves);

}  // namespace certboost::prediction
