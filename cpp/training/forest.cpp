#include "training/forest.hpp"

#include <new>

namespace certboost::training {

void Forest::append(const Tree& tree, double step, std::optional<size_t> score, const Rows& rows) {
    const Node& root = tree[kRoot];
    size_t next_child = feature.size() + 1;
    for (const NodeId id : tree.in_order()) {
        const Node& node = tree[id];
        const Split* split = node.is_divided() ? &*node.split : nullptr;
        const bool on_numbers = split && split->goes_right.empty();
        feature.push_back(split ? static_cast<int32_t>(split->feature) : -1);
        threshold.push_back(on_numbers ? rows.threshold(*split) : 0);
        missing_left.push_back(on_numbers && split->cut.missing_left);
        left.push_back(split ? static_cast<int32_t>(next_child) : -1);
        next_child += split ? 2 : 0;
        for (size_t code = 1; split && code < split->goes_right.size(); ++code) {
            if (!split->goes_right[code]) levels.push_back(code - 1);
        }
        level_start.push_back(levels.size());
        value.push_back(split ? 0 : node.leaf.value * step);
        output.push_back(score.value_or(split ? 0 : node.leaf.vote));
        cover.push_back(static_cast<double>(node.n_rows) / root.n_rows);
        gain.push_back(split ? split->gain / root.leaf.weight : 0);
    }
    if (std::max(feature.size(), levels.size()) > std::numeric_limits<int32_t>::max())
        throw std::bad_alloc();
    tree_start.push_back(feature.size());
}

void Forest::drop_last(size_t n_trees) {
    tree_start.resize(tree_start.size() - n_trees);
    const size_t n_nodes = tree_start.back();
    for (auto* array : {&feature, &left, &output}) array->resize(n_nodes);
    for (auto* array : {&threshold, &value, &cover, &gain}) array->resize(n_nodes);
    missing_left.resize(n_nodes);
    level_start.resize(n_nodes + 1);
    levels.resize(level_start.back());
}

}  // namespace certboost::training
