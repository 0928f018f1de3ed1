// A tree while it grows.
#pragma once

#include <array>
#include <optional>

#include "training/chance.hpp"

namespace certboost::training {

using NodeId = uint32_t;
constexpr NodeId kRoot = 0;

// What a node is while it has no children.
struct Leaf {
    double response = 0;  // (positive less negative weight) / curvature, within low and high
    double low = -kInfinity, high = kInfinity;
    double value = 0;  // what it adds to a score, before the round's step
    double weight = 0;
    double wrong = 0;  // the weight of the classes that it does not vote for
    uint32_t vote = 0;
    bool open = false;  // whether a split is worth looking for
};

// Which rows go left.
struct Cut {
    Code last_left = 0;
    bool missing_left = false;

    // Of a cut inside the bin `last_left`: the last of the column's sorted rows to go left.
    std::optional<uint32_t> entry;
};

struct Split {
    uint32_t feature = 0;
    Cut cut;
    std::vector<uint8_t> goes_right;  // for each slot, of a split on levels
    double gain = 0;
    std::array<Leaf, 2> children;
};

struct Node {
    Leaf leaf;
    Chance chance;
    int depth = 0;
    size_t n_rows = 0;
    std::optional<Split> split;  // the best that was found
    NodeId left = kRoot;         // once the split is taken; the right child is the next node

    [[nodiscard]] bool is_divided() const { return left != kRoot; }
};

class Tree {
public:
    void restart(size_t n_rows, Chance chance = Chance()) {
        nodes_.assign(1, Node{});
        nodes_[kRoot].n_rows = n_rows;
        nodes_[kRoot].chance = chance;
    }

    // Takes a node's split, and returns its left child.
    NodeId divide(NodeId parent) {
        const NodeId left = nodes_[parent].left = size();
        nodes_.resize(left + 2);
        for (NodeId side : {0, 1}) {
            nodes_[left + side].leaf = nodes_[parent].split->children[side];
            nodes_[left + side].depth = nodes_[parent].depth + 1;
            nodes_[left + side].chance = nodes_[parent].chance[side];
        }
        return left;
    }

    // Level by level, which unlike their numbers does not depend on the order of growth.
    [[nodiscard]] std::vector<NodeId> in_order() const {
        std::vector<NodeId> order{kRoot};
        order.reserve(size());
        for (size_t at = 0; at < order.size(); ++at) {
            const Node& node = nodes_[order[at]];
            if (node.is_divided()) order.insert(order.end(), {node.left, node.left + 1});
        }
        return order;
    }

    [[nodiscard]] std::vector<NodeId> leaves() const {
        std::vector<NodeId> order = in_order();
        std::erase_if(order, [&](NodeId node) { return nodes_[node].is_divided(); });
        return order;
    }

    [[nodiscard]] NodeId size() const { return nodes_.size(); }
    Node& operator[](NodeId node) { return nodes_[node]; }
    const Node& operator[](NodeId node) const { return nodes_[node]; }

private:
    std::vector<Node> nodes_;
};

}  // namespace certboost::training
