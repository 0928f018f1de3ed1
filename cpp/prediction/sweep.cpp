#include "prediction/sweep.hpp"

#include "base/instructions.hpp"

namespace certboost::prediction {

namespace {

// A split on a category takes a move for each level. Beyond this many, walking is quicker.
constexpr size_t kMaxMoves = 1 << 14;
// This many trees' points are added up before a row's sum is written.
constexpr size_t kTreesAtOnce = 8;
constexpr double kNoPoints = 0;

// For each node from the root on, the number of leaves under it.
std::vector<uint16_t> count_leaves(std::span<const Node> tree, NodeIndex root) {
    std::vector<uint16_t> counts(tree.size(), 1);
    for (size_t at = tree.size(); at--;) {
        if (const size_t left = tree[at].left - root; !tree[at].is_leaf())
            counts[at] = counts[left] + counts[left + 1];
    }
    return counts;
}

}  // namespace

bool Sweep::takes(const Trees& trees, NodeIndex root) {
    size_t n_moves = 0;
    for (NodeIndex index = root; const Node& node : trees.tree_at(root))
        n_moves += std::max<size_t>(trees.levels(index++).size(), !node.is_leaf());
    return n_moves <= kMaxMoves;
}

Sweep::Sweep(const Trees& trees, std::span<const NodeIndex> roots)
    : n_outputs_(trees.n_outputs()), alike_(n_outputs_) {
    std::vector<Question> asked;
    std::vector<Tree> all;
    for (NodeIndex root : roots) all.push_back(lay_out(trees, root, asked));
    std::vector<uint32_t> numbers;
    questions_ = Questions(asked, numbers);
    for (Tree& tree : all) {
        for (Move& move : tree.moves) move.answer = numbers[move.answer];
        most_leaves_ = std::max(most_leaves_, tree.points.size());
        (tree.outputs.size() > 1 ? mixed_ : alike_[tree.outputs[0]]).push_back(std::move(tree));
    }
}

// The second child is the one that a yes leads to: the right for a number, the left for levels.
// Parents come first, and otherwise moves are ordered so that neighbours do not wait on each other.
Sweep::Tree Sweep::lay_out(const Trees& trees, NodeIndex root, std::vector<Question>& asked) {
    struct Branch {
        NodeIndex node;
        uint16_t from;
        uint32_t n_asked;
    };
    const std::vector<uint16_t> n_leaves = count_leaves(trees.tree_at(root), root);
    Tree tree{{}, std::vector<double>(n_leaves[0]), std::vector<uint32_t>(n_leaves[0])};
    std::vector<Branch> queue{{root, 0, 0}};
    for (size_t at = 0; at < queue.size(); ++at) {
        const auto [index, from, n_asked] = queue[at];
        const Node& node = trees.nodes()[index];
        if (node.is_leaf()) {
            tree.points[from] = node.points;
            tree.outputs[from] = node.output;
            continue;
        }
        const bool on_levels = node.kind == Node::Kind::levels;
        const NodeIndex first = node.left + on_levels, second = node.left + !on_levels;
        const uint16_t to = from + n_leaves[first - root], end = from + n_leaves[index - root];
        tree.moves.push_back({uint32_t(asked.size()), from, to, n_asked ? to : end});
        asked.push_back(on_levels
                            ? Question{node.slot, true, 1.0 * trees.levels(index)[n_asked], false}
                            : Question{node.slot, false, node.threshold, !node.missing_left});
        if (n_asked + 1 < trees.levels(index).size()) {
            queue.push_back({index, from, n_asked + 1});
        } else {
            queue.push_back({first, from, 0});
            queue.push_back({second, to, 0});
        }
    }
    if (std::ranges::count(tree.outputs, tree.outputs[0]) == n_leaves[0]) tree.outputs.resize(1);
    return tree;
}

void Sweep::Tree::find_leaves(Room& room, Leaves& reached) const {
    dispatch([&](auto) {
        const size_t n_leaves = points.size();
        RowSet *const sets = room.from_leaf.data(), *const answers = room.answers.data();
        sets[0].assign([](size_t) { return UINT64_MAX; });
        sets[n_leaves].assign([](size_t) { return 0; });
        for (const Move move : moves) {
            const RowSet &from = sets[move.from], &end = sets[move.end],
                         &yes = answers[move.answer];
            sets[move.to].assign([&](size_t w) { return end[w] | (from[w] & yes[w]); });
        }
        std::array<RowSet, 8> bits[2];
        RowSet parity{};
        for (size_t k = n_leaves > 256 ? 16 : 8; k--;) {
            for (size_t leaf = size_t{1} << k; leaf < n_leaves; leaf += size_t{2} << k)
                parity.assign([&](size_t w) { return parity[w] ^ sets[leaf][w]; });
            bits[k / 8][k % 8].assign([&](size_t w) { return parity[w]; });
        }
        const auto low = spell_out(bits[0]);
        for (size_t at = 0; at < kSetRows; ++at) reached[at] = low[at];
        if (n_leaves <= 256) return;
        const auto high = spell_out(bits[1]);
        for (size_t at = 0; at < kSetRows; ++at) reached[at] |= high[at] << 8;
    });
}

void Sweep::add_mixed(const Tree& tree, size_t n_places, Room& room) {
    Leaves reached;
    tree.find_leaves(room, reached);
    for (size_t at = 0; at < n_places; ++at)
        room.sums[tree.outputs[reached[at]] * kSetRows + at] += tree.points[reached[at]];
}

void Sweep::add_alike(std::span<const Tree> trees, size_t n_places, Room& room) {
    alignas(64) std::array<Leaves, kTreesAtOnce> reached;
    std::array<const double*, kTreesAtOnce> points;
    double* sums = &room.sums[trees[0].outputs[0] * kSetRows];
    for (size_t t = 0; t < kTreesAtOnce; ++t) {
        t < trees.size() ? trees[t].find_leaves(room, reached[t]) : reached[t].fill(0);
        points[t] = t < trees.size() ? trees[t].points.data() : &kNoPoints;
    }
    for (size_t at = 0; at < n_places; ++at) {
        const auto pair = [&](size_t t) {
            return points[t][reached[t][at]] + points[t + 1][reached[t + 1][at]];
        };
        sums[at] += (pair(0) + pair(2)) + (pair(4) + pair(6));
    }
}

void Sweep::read(const Block& block, size_t first, Room& room) const {
    questions_.read(block, first, room.answers);
}

void Sweep::add(Room& room, std::span<double> scores) const {
    if (!most_leaves_) return;
    const size_t n_rows = scores.size() / n_outputs_, n_places = (n_rows + 63) / 64 * 64;
    questions_.finish(room.answers);
    room.from_leaf.resize(most_leaves_ + 1);
    room.sums.assign(n_outputs_ * kSetRows, 0.0);
    for (const Tree& tree : mixed_) add_mixed(tree, n_places, room);
    for (std::span<const Tree> trees : alike_) {
        for (size_t at = 0; at < trees.size(); at += kTreesAtOnce)
            add_alike(trees.subspan(at, std::min(kTreesAtOnce, trees.size() - at)), n_places, room);
    }
    for (size_t output = 0; output < n_outputs_; ++output) {
        for (size_t row = 0; row < n_rows; ++row)
            scores[row * n_outputs_ + output] += room.sums[output * kSetRows + place_of(row)];
    }
}

}  // namespace certboost::prediction
