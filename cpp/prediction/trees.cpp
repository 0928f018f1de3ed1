#include "prediction/trees.hpp"

#include <unordered_map>

#include "base/require.hpp"

namespace certboost::prediction {

namespace {
// Far above the limit on classes, and low enough that no array's size overflows.
constexpr size_t kMaxOutputs = 1 << 16;
}  // namespace

Trees::Trees(const TreeArrays& arrays, size_t n_outputs) : n_outputs_(n_outputs) {
    const size_t n_nodes = arrays.feature.size();
    require(0 < n_outputs && n_outputs <= kMaxOutputs, "the number of outputs is not possible");
    for (size_t size : {arrays.threshold.size(), arrays.missing_left.size(), arrays.left.size(),
                        arrays.level_start.size() - 1, arrays.points.size(), arrays.output.size(),
                        arrays.cover.size()}) {
        require(size == n_nodes, "the ensemble's lengths do not agree");
    }
    for (size_t tree = 1; tree < arrays.tree_start.size(); ++tree) {
        const auto start = size_t(arrays.tree_start[tree - 1]),
                   end = size_t(arrays.tree_start[tree]);
        require(start < end && end <= n_nodes, "a tree lies outside the ensemble");
        add_tree(arrays, start, end);
    }
    assign_slots();
}

std::span<const Node> Trees::tree_at(NodeIndex root) const {
    const auto next = std::ranges::upper_bound(roots_, root);
    return nodes().subspan(root, (next == roots_.end() ? nodes_.size() : *next) - root);
}

void Trees::add_tree(const TreeArrays& arrays, size_t start, size_t end) {
    const size_t root = nodes_.size();
    roots_.push_back(NodeIndex(root));
    // 0 for a node that has no parent yet.
    std::vector<size_t> depth(end - start);
    for (size_t at = start; at < end; ++at) {
        require(at == start || depth[at - start], "a node has no parent");
        cover_.push_back(arrays.cover[at]);
        add_levels(arrays, at);
        Node& node = nodes_.emplace_back();
        if (arrays.feature[at] < 0) {
            node.points = arrays.points[at];
            node.output = uint32_t(arrays.output[at]);
            require(node.output < n_outputs_, "a leaf adds to an unknown output");
            continue;
        }
        const auto left = size_t(arrays.left[at]);
        require(at < left && left < end - 1, "a node points outside its tree");
        for (size_t child : {left - start, left + 1 - start}) {
            require(!depth[child], "a node has two parents");
            depth[child] = depth[at - start] + 1;
            depth_ = std::max(depth_, depth[child]);
        }
        node.left = NodeIndex(root + left - start);
        node.slot = Slot(arrays.feature[at]);
        node.kind = levels(nodes_.size() - 1).empty() ? Node::Kind::number : Node::Kind::levels;
        if (node.kind == Node::Kind::number) {
            node.threshold = arrays.threshold[at];
            node.missing_left = arrays.missing_left[at];
            require(!std::isnan(node.threshold), "a threshold is not a number");
        }
    }
}

void Trees::add_levels(const TreeArrays& arrays, size_t node) {
    const auto start = size_t(arrays.level_start[node]), end = size_t(arrays.level_start[node + 1]);
    require(start <= end && end <= arrays.levels.size(), "a split's levels lie outside their list");
    int32_t last = -1;
    for (int32_t level : arrays.levels.subspan(start, end - start)) {
        require(level > last, "a split's levels are out of order");
        levels_.push_back(last = level);
    }
    level_start_.push_back(levels_.size());
}

// Until now, a split's slot has held its feature.
void Trees::assign_slots() {
    std::unordered_map<uint32_t, Slot> slot_of;
    for (const Node& node : nodes_) {
        if (!node.is_leaf() && slot_of.try_emplace(node.slot).second)
            features_.push_back(node.slot);
    }
    std::ranges::sort(features_);
    for (Slot slot = 0; slot < features_.size(); ++slot) slot_of[features_[slot]] = slot;
    for (Node& node : nodes_) {
        if (!node.is_leaf()) node.slot = slot_of[node.slot];
    }
}

}  // namespace certboost::prediction
