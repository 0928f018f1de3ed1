#include "prediction/sweep.hpp"

#include "base/instructions.hpp"

namespace certboost::prediction {

namespace {

constexpr size_t kMaxLeaves = 256;
// Splits on categories with many levels take many moves. Beyond this, walking is quicker.
constexpr size_t kMaxMoves = 1024;
constexpr int32_t kThresholdsInWindow = 255, kLevelsInWindow = 8;
// Few instruction sets compare unsigned bytes, so ranks start here.
constexpr int32_t kLeastCode = -128;

using Places = std::array<int32_t, kBlockRows>;

// How many thresholds lie below each value, or -1 for a missing one.
Places ranks(const double* values, std::span<const double> thresholds) {
    // This many searches run side by side, in registers.
    constexpr size_t kLanes = 8;
    Places places;
    for (size_t first = 0; first < kBlockRows; first += kLanes) {
        const double* x = values + first;
        std::array<size_t, kLanes> low{};
        for (size_t n = thresholds.size(); n > 1; n -= n / 2) {
            for (size_t lane = 0; lane < kLanes; ++lane) {
                const size_t middle = low[lane] + n / 2;
                low[lane] = x[lane] > thresholds[middle] ? middle : low[lane];
            }
        }
        for (size_t lane = 0; lane < kLanes; ++lane) {
            places[first + lane] = int32_t(low[lane]) + (x[lane] > thresholds[low[lane]]);
        }
    }
    for (size_t row = 0; row < kBlockRows; ++row) places[row] -= std::isnan(values[row]);
    return places;
}

// Each value's level, or -1 if it is none.
Places levels(const double* values) {
    Places places;
    for (size_t row = 0; row < kBlockRows; ++row) {
        const double x = values[row];
        places[row] = int32_t((0 <= x) & (x <= INT32_MAX) ? x : -1.0);
    }
    return places;
}

// The splits of a tree, or of as much of it as shows that it is too large.
std::vector<NodeIndex> splits_of(const Trees& trees, NodeIndex root) {
    std::vector<NodeIndex> splits;
    if (!trees.nodes()[root].is_leaf()) splits.push_back(root);
    for (size_t at = 0; at < splits.size() && at < kMaxLeaves; ++at) {
        const NodeIndex left = trees.nodes()[splits[at]].left;
        for (NodeIndex child : {left, left + 1}) {
            if (!trees.nodes()[child].is_leaf()) splits.push_back(child);
        }
    }
    return splits;
}

}  // namespace

bool Sweep::takes(const Trees& trees, NodeIndex root) {
    const std::vector<NodeIndex> splits = splits_of(trees, root);
    size_t n_moves = splits.size();
    for (NodeIndex split : splits) {
        if (const auto listed = trees.levels(split); !listed.empty()) {
            n_moves += std::min<size_t>(listed.size(), listed.back() / kLevelsInWindow);
        }
    }
    return splits.size() < kMaxLeaves && n_moves <= kMaxMoves;
}

Sweep::Sweep(const Trees& trees, std::span<const NodeIndex> roots)
    : thresholds_(trees.features().size()) {
    for (NodeIndex root : roots) {
        for (NodeIndex split : splits_of(trees, root)) {
            const Node& node = trees.nodes()[split];
            if (node.kind == Node::Kind::number) thresholds_[node.slot].push_back(node.threshold);
        }
    }
    for (std::vector<double>& own : thresholds_) {
        std::ranges::sort(own);
        own.erase(std::unique(own.begin(), own.end()), own.end());
    }
    for (NodeIndex root : roots) add_subtree(trees, root, trees_.emplace_back());
}

// Listed levels go left, so at a split on levels it is the right child that counts as first.
void Sweep::add_subtree(const Trees& trees, NodeIndex index, Tree& tree) {
    const Node& node = trees.nodes()[index];
    if (node.is_leaf()) return tree.leaves.push_back({node.points, node.output * kBlockRows});

    const bool on_levels = node.kind == Node::Kind::levels;
    const auto from = int8_t(tree.leaves.size());
    const size_t first_move = tree.moves.size();
    for (int32_t level : trees.levels(index)) {
        const uint32_t column = column_of({node.slot, true, level / kLevelsInWindow, false});
        if (tree.moves.size() == first_move || tree.moves.back().column != column) {
            tree.moves.push_back({column, 0, from, 0, true});
        }
        tree.moves.back().bar |= int8_t(1 << level % kLevelsInWindow);
    }
    if (!on_levels) {
        const std::vector<double>& own = thresholds_[node.slot];
        const auto rank = int32_t(std::ranges::lower_bound(own, node.threshold) - own.begin());
        const Coding coding{node.slot, false, rank / kThresholdsInWindow, node.missing_left};
        const auto bar = int8_t(kLeastCode + rank % kThresholdsInWindow);
        tree.moves.push_back({column_of(coding), bar, from, 0, false});
    }
    const size_t end_move = tree.moves.size();
    add_subtree(trees, node.left + on_levels, tree);
    for (size_t at = first_move; at < end_move; ++at)
        tree.moves[at].to = int8_t(tree.leaves.size());
    add_subtree(trees, node.left + !on_levels, tree);
}

uint32_t Sweep::column_of(const Coding& coding) {
    return columns_.try_emplace(coding, uint32_t(columns_.size())).first->second;
}

void Sweep::encode(const Block& block, std::span<Bytes> codes) const {
    Places places{};
    const Coding* last = nullptr;
    for (const auto& [coding, column] : columns_) {
        const auto [slot, on_levels, window, missing_left] = coding;
        if (!last || last->slot != slot || last->on_levels != on_levels) {
            const double* values = block.column(slot);
            places = on_levels ? levels(values) : ranks(values, thresholds_[slot]);
        }
        last = &coding;
        Bytes& own = codes[column];
        const int32_t if_missing = missing_left ? 0 : kThresholdsInWindow;
        for (size_t row = 0; on_levels && row < kBlockRows; ++row) {
            const auto bit = uint32_t(places[row]) - uint32_t(window * kLevelsInWindow);
            own[row] = int8_t(bit < kLevelsInWindow ? 1 << bit % kLevelsInWindow : 0);
        }
        for (size_t row = 0; !on_levels && row < kBlockRows; ++row) {
            const int32_t rank = places[row] - window * kThresholdsInWindow;
            const int32_t within = std::min(std::max(rank, 0), +kThresholdsInWindow);
            own[row] = int8_t(kLeastCode + (places[row] < 0 ? if_missing : within));
        }
    }
}

Sweep::Bytes Sweep::Tree::find_leaves(std::span<const Bytes> codes) const {
    Bytes held{};
    for (const auto [column, bar, from, to, on_levels] : moves) {
        const Bytes& own = codes[column];
        if (on_levels) {
            for (size_t row = 0; row < kBlockRows; ++row) {
                held[row] = (held[row] == from) & (int8_t(own[row] & bar) != 0) ? to : held[row];
            }
        } else {
            for (size_t row = 0; row < kBlockRows; ++row) {
                held[row] = (held[row] == from) & (own[row] > bar) ? to : held[row];
            }
        }
    }
    return held;
}

void Sweep::add(const Block& block, std::vector<Bytes>& codes, std::span<double> sums) const {
    codes.resize(columns_.size());
    dispatch([&](auto) {
        encode(block, codes);
        for (const Tree& tree : trees_) {
            const Bytes reached = tree.find_leaves(codes);
#pragma GCC unroll 8
            for (size_t row = 0; row < kBlockRows; ++row) {
                const Leaf& leaf = tree.leaves[uint8_t(reached[row])];
                sums[leaf.first_sum + row] += leaf.points;
            }
        }
    });
}

}  // namespace certboost::prediction
