#include "prediction/shapley.hpp"

#include <array>

#include "base/instructions.hpp"
#include "prediction/block.hpp"

namespace certboost::prediction {

namespace {

using Flags = std::array<uint8_t, kBlockRows>;

// At one point of the quadrature, for each row.
struct Terms {
    std::array<double, kBlockRows> product, credit;
};

// One node on the way down from the root.
struct Stop {
    NodeIndex node = 0;
    // The share of training rows that pass the tests so far on the feature that led here, and
    // whether each of the block's rows does.
    double z = 1;
    Flags passes{}, goes_left{};
    std::vector<Terms> terms;
};

// The path to the node in hand, as a tree is visited depth first.
class Path {
public:
    Path(const Trees& trees, Quadrature rule) : trees_(trees), rule_(rule) {
        Stop root;
        root.passes.fill(1);
        root.terms.resize(rule.points.size());
        for (Terms& terms : root.terms) terms.product.fill(1);
        stops_.assign(trees.depth() + 1, root);
    }

    // `totals` starts at the block's first row, and has `n_rows` for each slot and output.
    void add_tree(NodeIndex root, const Block& block, double* totals, size_t n_rows) {
        waiting_.emplace_back(root, 0);
        while (!waiting_.empty()) {
            const auto [index, depth] = waiting_.back();
            waiting_.pop_back();
            stops_[depth].node = index;
            if (depth) follow_edge(depth, block.size());
            const Node& node = trees_.nodes()[index];
            if (node.is_leaf()) {
                credit_leaf(depth, block.size(), totals + node.output * n_rows,
                            trees_.n_outputs() * n_rows);
                continue;
            }
            for (size_t row = 0; row < block.size(); ++row) {
                stops_[depth].goes_left[row] =
                    trees_.goes_left(index, block.column(node.slot)[row]);
            }
            for (NodeIndex child : {node.left, node.left + 1})
                waiting_.emplace_back(child, depth + 1);
        }
    }

private:
    [[nodiscard]] const Node& node_at(size_t depth) const {
        return trees_.nodes()[stops_[depth].node];
    }

    void follow_edge(size_t depth, size_t size) {
        size_t last_test = depth - 1;
        while (last_test && node_at(last_test - 1).slot != node_at(depth - 1).slot) --last_test;
        const Stop &earlier = stops_[last_test], &parent = stops_[depth - 1];
        Stop& own = stops_[depth];
        const double above = trees_.cover(parent.node), z = earlier.z;
        const double share = above > 0 ? trees_.cover(own.node) / above : 0.5;
        const uint8_t is_left = own.node == node_at(depth - 1).left;
        own.z = z * share;
        for (size_t row = 0; row < kBlockRows; ++row) {
            own.passes[row] = earlier.passes[row] & (parent.goes_left[row] == is_left);
        }
        for (size_t q = 0; q < rule_.points.size(); ++q) {
            const double t = rule_.points[q];
            const double before = z * (1 - t) + t, after = own.z * (1 - t) + t;
            const double kept = after / before,
                         kept_credit = (1 - own.z) / after - (1 - z) / before;
            const double lost = own.z * (1 - t) / before,
                         lost_credit = -1 / (1 - t) - (1 - z) / before;
            const Terms& from = parent.terms[q];
            Terms& to = own.terms[q];
            for (size_t row = 0; row < size; ++row) {
                const double factor = earlier.passes[row] ? lost : share;
                const double credit = earlier.passes[row] ? lost_credit : 0.0;
                to.product[row] = from.product[row] * (own.passes[row] ? kept : factor);
                to.credit[row] = own.passes[row] ? kept_credit : credit;
            }
        }
    }

    void credit_leaf(size_t depth, size_t size, double* totals, size_t slot_stride) const {
        for (size_t step = 0; step < depth; ++step) {
            double* total = totals + node_at(step).slot * slot_stride;
            for (size_t q = 0; q < rule_.points.size(); ++q) {
                const double weight = node_at(depth).points * rule_.weights[q];
                const auto& product = stops_[depth].terms[q].product;
                const auto& credit = stops_[step + 1].terms[q].credit;
                for (size_t row = 0; row < size; ++row)
                    total[row] += weight * product[row] * credit[row];
            }
        }
    }

    const Trees& trees_;
    Quadrature rule_;
    std::vector<Stop> stops_;
    std::vector<std::pair<NodeIndex, size_t>> waiting_;
};

}  // namespace

void add_shapley(const Trees& trees, const Rows& rows, Quadrature rule, std::span<double> totals) {
    require(rule.points.size() == rule.weights.size(), "each point needs a weight");
    if (totals.empty()) return;
    Path path(trees, rule);
    for_each_block(rows, trees, [&](const Block& block, size_t start) {
        dispatch([&](auto) {
            for (size_t tree = trees.roots().size(); tree--;) {
                path.add_tree(trees.roots()[tree], block, &totals[start], rows.n_rows);
            }
        });
    });
}

}  // namespace certboost::prediction
