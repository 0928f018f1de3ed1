#include "prediction/scores.hpp"

#include <atomic>
#include <memory>

#include "prediction/walk.hpp"

namespace certboost::prediction {

Scorer::Shares Scorer::share_out(const Trees& trees) {
    Shares shares;
    for (NodeIndex root : trees.roots()) {
        if (Steps::takes(trees, root)) {
            shares.stumps.push_back(root);
        } else {
            (Sweep::takes(trees, root) ? shares.swept : shares.walked).push_back(root);
        }
    }
    return shares;
}

Scorer::Scorer(const Trees& trees) : Scorer(trees, share_out(trees)) {}

Scorer::Scorer(const Trees& trees, Shares shares)
    : trees_(trees),
      steps_(trees, shares.stumps),
      sweep_(trees, shares.swept),
      walked_(std::move(shares.walked)) {}

bool Scorer::score(const Rows& rows, std::span<double> scores, bool vet, Pool& pool) const {
    std::vector<std::unique_ptr<Room>> rooms(pool.size());
    std::atomic<bool> passed = true;
    const size_t n_sets = (rows.n_rows + kSetRows - 1) / kSetRows, n_outputs = trees_.n_outputs();
    const double work = 0.25 * rows.n_rows * (trees_.roots().size() + (vet ? rows.n_columns : 0));
    pool.run(n_sets, work, [&](size_t part, size_t thread) {
        if (!rooms[thread]) rooms[thread].reset(new Room{{rows, trees_}, {}, {}});
        const size_t start = part * kSetRows, n_rows = std::min(kSetRows, rows.n_rows - start);
        const std::span<double> own = scores.subspan(start * n_outputs, n_rows * n_outputs);
        if (passed && !score_set(*rooms[thread], start, own, vet)) passed = false;
    });
    return passed;
}

bool Scorer::score_set(Room& room, size_t start, std::span<double> scores, bool vet) const {
    const size_t n_outputs = trees_.n_outputs();
    for (size_t first = 0; first * n_outputs < scores.size(); first += kBlockRows) {
        if (!room.block.load(start + first, vet)) return false;
        score_block(room, scores.subspan(first * n_outputs));
        sweep_.read(room.block, first, room.sweep);
    }
    sweep_.add(room.sweep, scores);
    return true;
}

void Scorer::score_block(Room& room, std::span<double> scores) const {
    const size_t n_outputs = trees_.n_outputs();
    room.sums.assign(n_outputs * kBlockRows, 0.0);
    steps_.add(room.block, room.sums);
    walk(trees_, walked_, room.block, [&](size_t, size_t row, NodeIndex leaf) {
        const Node& node = trees_.nodes()[leaf];
        room.sums[node.output * kBlockRows + row] += node.points;
    });
    for (size_t output = 0; output < n_outputs; ++output) {
        for (size_t row = 0; row < room.block.size(); ++row) {
            scores[row * n_outputs + output] = room.sums[output * kBlockRows + row];
        }
    }
}

bool score_by_walking(const Trees& trees, const Rows& rows, std::span<double> scores, bool vet) {
    Block block(rows, trees, std::min(rows.n_rows, kBlockRows));
    for (size_t start = 0; start < rows.n_rows; start += kBlockRows) {
        if (!block.load(start, vet)) return false;
        walk(trees, trees.roots(), block, [&](size_t, size_t row, NodeIndex leaf) {
            const Node& node = trees.nodes()[leaf];
            scores[(start + row) * trees.n_outputs() + node.output] += node.points;
        });
    }
    return true;
}

void score_rounds(const Trees& trees, const Rows& rows, size_t trees_per_round,
                  std::span<double> scores) {
    std::vector<size_t> first_row;
    for (size_t tree = 0; tree < trees.roots().size(); ++tree) {
        first_row.push_back(tree / trees_per_round * rows.n_rows);
    }
    for_each_block(rows, trees, [&](const Block& block, size_t start) {
        walk(trees, trees.roots(), block, [&](size_t tree, size_t row, NodeIndex leaf) {
            const Node& node = trees.nodes()[leaf];
            scores[(first_row[tree] + start + row) * trees.n_outputs() + node.output] +=
                node.points;
        });
    });
}

void find_leaves(const Trees& trees, const Rows& rows, std::span<int32_t> leaves) {
    for_each_block(rows, trees, [&](const Block& block, size_t start) {
        walk(trees, trees.roots(), block, [&](size_t tree, size_t row, NodeIndex leaf) {
            leaves[(start + row) * trees.roots().size() + tree] = int32_t(leaf);
        });
    });
}

}  // namespace certboost::prediction
