// A checked copy of an ensemble's trees. All else in prediction trusts it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace certboost::prediction {

using NodeIndex = uint32_t;
// A feature's place among those that the trees use.
using Slot = uint32_t;

// The arrays of Python's `Ensemble`, which describes them. `tree_start` may be any stretch of it.
struct TreeArrays {
    std::span<const int32_t> tree_start, feature;
    std::span<const double> threshold;
    std::span<const uint8_t> missing_left;
    std::span<const int32_t> left, level_start, levels;
    std::span<const double> points;
    std::span<const int32_t> output;
    std::span<const double> cover;
};

struct Node {
    enum class Kind : uint8_t { leaf, number, levels };

    double threshold = 0, points = 0;
    Slot slot = 0;
    NodeIndex left = 0;  // The right child follows it.
    uint32_t output = 0;
    Kind kind = Kind::leaf;
    bool missing_left = false;

    [[nodiscard]] bool is_leaf() const { return kind == Kind::leaf; }
};

// Points are whole multiples of a unit, so that scores are exact in any order of addition.
class Trees {
public:
    Trees(const TreeArrays& arrays, size_t n_outputs);

    [[nodiscard]] size_t n_outputs() const { return n_outputs_; }
    [[nodiscard]] size_t depth() const { return depth_; }
    [[nodiscard]] std::span<const NodeIndex> roots() const { return roots_; }
    [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }
    // The nodes of the tree with this root.
    [[nodiscard]] std::span<const Node> tree_at(NodeIndex root) const;
    // Ascending, one for each slot.
    [[nodiscard]] std::span<const uint32_t> features() const { return features_; }
    [[nodiscard]] double cover(NodeIndex node) const { return cover_[node]; }

    [[nodiscard]] std::span<const int32_t> levels(NodeIndex node) const {
        return {levels_.data() + level_start_[node], levels_.data() + level_start_[node + 1]};
    }

    [[nodiscard]] bool goes_left(NodeIndex index, double x) const {
        const Node& node = nodes_[index];
        if (node.kind == Node::Kind::levels) [[unlikely]]
            return is_listed(x, levels(index));
        return (x <= node.threshold) | (std::isnan(x) & node.missing_left);
    }

private:
    static bool is_listed(double code, std::span<const int32_t> levels) {
        const int32_t* low = levels.data();
        for (size_t n = levels.size(); n > 1; n -= n / 2) low += (low[n / 2] <= code) * (n / 2);
        return *low == code;
    }

    void add_tree(const TreeArrays& arrays, size_t start, size_t end);
    void add_levels(const TreeArrays& arrays, size_t node);
    void assign_slots();

    size_t n_outputs_, depth_ = 0;
    std::vector<NodeIndex> roots_;
    std::vector<Node> nodes_;
    std::vector<uint32_t> features_;
    std::vector<double> cover_;
    std::vector<size_t> level_start_{0};
    std::vector<int32_t> levels_;
};

}  // namespace certboost::prediction
