#include "prediction/steps.hpp"

#include <array>
#include <map>

#include "base/instructions.hpp"

namespace certboost::prediction {

namespace {
// Bounds the size of a table of levels.
constexpr int32_t kMaxLevels = 1 << 16;
// The values and sums of this many rows stay in registers.
constexpr size_t kRowsAtOnce = 32;
}  // namespace

bool Steps::takes(const Trees& trees, NodeIndex root) {
    const auto nodes = trees.nodes();
    if (nodes[root].is_leaf()) return true;
    const auto levels = trees.levels(root);
    return nodes[nodes[root].left].is_leaf() && nodes[nodes[root].left + 1].is_leaf() &&
           (levels.empty() || levels.back() < kMaxLevels);
}

// The leaf of a low number, or of an unlisted level, goes into the constant. A row that reaches the
// other leaf takes it out again.
Steps::Steps(const Trees& trees, std::span<const NodeIndex> roots) : constants_(trees.n_outputs()) {
    std::map<std::pair<uint32_t, Slot>, Function> functions;
    const auto add_rise = [&](NodeIndex split, uint32_t output, double rise) {
        const Node& node = trees.nodes()[split];
        Function& function = functions[{output, node.slot}];
        function.output = output;
        function.slot = node.slot;
        for (size_t level : trees.levels(split)) {
            function.level_rises.resize(std::max(function.level_rises.size(), level + 1));
            function.level_rises[level] += rise;
        }
        if (node.kind == Node::Kind::levels) return;
        function.steps.push_back({node.threshold, rise});
        if (!node.missing_left) function.missing_rise += rise;
    };
    for (NodeIndex root : roots) {
        const Node& node = trees.nodes()[root];
        const bool on_levels = node.kind == Node::Kind::levels;
        const Node& usual = node.is_leaf() ? node : trees.nodes()[node.left + on_levels];
        constants_[usual.output] += usual.points;
        if (node.is_leaf()) continue;
        const Node& other = trees.nodes()[node.left + !on_levels];
        add_rise(root, other.output, other.points);
        add_rise(root, usual.output, -usual.points);
    }
    for (auto& [key, function] : functions) {
        std::ranges::sort(function.steps, {}, &Step::threshold);
        std::vector<Step> distinct;
        for (const Step& step : function.steps) {
            if (distinct.empty() || distinct.back().threshold < step.threshold) {
                distinct.push_back({step.threshold, 0});
            }
            distinct.back().rise += step.rise;
        }
        function.steps = std::move(distinct);
        functions_.push_back(std::move(function));
    }
}

void Steps::add(const Block& block, std::span<double> sums) const {
    dispatch([&](auto) {
        for (size_t output = 0; output < constants_.size(); ++output) {
            for (double& sum : sums.subspan(output * kBlockRows, kBlockRows))
                sum += constants_[output];
        }
        for (const Function& function : functions_) {
            double* own = &sums[function.output * kBlockRows];
            if (!function.steps.empty()) add_steps(function, block.column(function.slot), own);
            if (!function.level_rises.empty())
                add_levels(function, block.column(function.slot), own);
        }
    });
}

void Steps::add_steps(const Function& function, const double* values, double* sums) {
    const double missing_rise = function.missing_rise;
    for (size_t first = 0; first < kBlockRows; first += kRowsAtOnce) {
        const double* x = values + first;
        std::array<double, kRowsAtOnce> risen;
        for (size_t row = 0; row < kRowsAtOnce; ++row)
            risen[row] = std::isnan(x[row]) ? missing_rise : 0;
        for (const auto [threshold, rise] : function.steps) {
            for (size_t row = 0; row < kRowsAtOnce; ++row)
                risen[row] += x[row] > threshold ? rise : 0;
        }
        for (size_t row = 0; row < kRowsAtOnce; ++row) sums[first + row] += risen[row];
    }
}

void Steps::add_levels(const Function& function, const double* values, double* sums) {
    const auto n_levels = double(function.level_rises.size());
    for (size_t row = 0; row < kBlockRows; ++row) {
        const double x = values[row];
        if (0 <= x && x < n_levels) sums[row] += function.level_rises[int32_t(x)];
    }
}

}  // namespace certboost::prediction
