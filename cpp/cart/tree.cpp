#include "cart/tree.hpp"

#include <cfloat>
#include <queue>

#include "base/require.hpp"
#include "cart/search.hpp"

namespace certboost::cart {

namespace {

constexpr NodeIndex kNoNode = UINT32_MAX;

// A leaf that could be split. It owns `rows_` from `start` to `end`.
struct Bud {
    NodeIndex node;
    size_t start, end, depth;
    Cut cut;
    double gain;

    bool operator<(const Bud& other) const {
        return std::pair(gain, other.node) < std::pair(other.gain, node);
    }
};

template <class Measure>
double impurity_of(const NodeRows& node) {
    double terms = 0;
    for (double weight : node.weights) terms += Measure::term(weight);
    return Measure::join(node.weight, Measure::scale(node.weight), terms);
}

class Grower {
public:
    Grower(const Table& table, std::span<const double> weights, const Options& options, Pool& pool)
        : table_(table), options_(options), pool_(pool), states_(weights.size()) {
        rows_.reserve(weights.size());
        for (RowIndex row = 0; row < weights.size(); ++row) {
            const double weight = weights[row];
            require(0 <= weight && weight < 1e100, "the weights must be finite, and not negative");
            states_[row] = {weight, kNoNode, 0};
            total_weight_ += weight;
            if (weight > 0) rows_.push_back(row);
        }
        moved_.resize(rows_.size());
        const Limits limits{options.by_entropy, std::max<size_t>(options.min_rows_in_leaf, 1),
                            options.min_weight_share * total_weight_};
        searches_.reserve(pool.size());
        while (searches_.size() < pool.size()) searches_.emplace_back(table, limits, states_);
    }

    Tree grow() && {
        add_node(0, rows_.size(), 0);
        for (size_t n_leaves = 1; n_leaves < options_.max_leaves && !buds_.empty(); ++n_leaves) {
            const Bud bud = buds_.top();
            buds_.pop();
            const size_t middle = split(bud);
            add_node(bud.start, middle, bud.depth + 1);
            add_node(middle, bud.end, bud.depth + 1);
            pool_.poll();
        }
        tree_.leaf_of_row.resize(states_.size());
        for (RowIndex row = 0; row < states_.size(); ++row) {
            tree_.leaf_of_row[row] = leaf_of(row);
        }
        return std::move(tree_);
    }

private:
    void add_node(size_t start, size_t end, size_t depth) {
        const NodeRows node = gather(NodeIndex(tree_.left.size()), start, end);
        tree_.feature.push_back(-1);
        tree_.left.push_back(-1);
        tree_.threshold.push_back(0);
        tree_.n_rows.push_back(int32_t(node.n_rows));
        const double impurity =
            options_.by_entropy ? impurity_of<Entropy>(node) : impurity_of<Gini>(node);
        if (depth >= options_.max_depth || node.n_rows < options_.min_rows_to_split ||
            node.rows.size() < 2 || impurity <= DBL_EPSILON * node.weight) {
            return;
        }
        const Cut cut = best_cut(node);
        // No cut can lose, so a loss is rounding.
        const double gain = remainder(impurity, cut.impurity) / total_weight_;
        if (cut.impurity < INFINITY && gain + DBL_EPSILON >= options_.min_gain) {
            buds_.push({node.node, start, end, depth, cut, gain});
        }
    }

    // Hands the rows, which are in order of class, to a new node.
    NodeRows gather(NodeIndex index, size_t start, size_t end) {
        NodeRows node{index, {}, {}, end - start};
        tree_.class_weights.resize((index + size_t{1}) * table_.n_classes);
        for (size_t at = start; at < end; start = at) {
            const int32_t label = table_.labels[rows_[start]];
            double weight = 0;
            for (; at < end && table_.labels[rows_[at]] == label; ++at) {
                RowState& state = states_[rows_[at]];
                state.node = index;
                state.place = uint32_t(node.rows.size());
                weight += state.weight;
            }
            node.rows.push_back(std::span(rows_).subspan(start, at - start));
            node.weights.push_back(weight);
            node.weight += weight;
            tree_.class_weights[index * table_.n_classes + label] = weight;
        }
        return node;
    }

    Cut best_cut(const NodeRows& node) {
        const auto best_so_far = [&] {
            return std::ranges::min_element(searches_, {}, &Search::best)->best();
        };
        const double work =
            double(table_.n_unusual) * node.n_rows / states_.size() + 100.0 * table_.columns.size();
        for (Search& search : searches_) search.start(node);
        pool_.run(table_.groups.size(), work, [&](size_t group, size_t thread) {
            searches_[thread].scan(table_.groups[group]);
        });
        const Cut best_edge = best_so_far();
        pool_.run(searches_.size(), work,
                  [&](size_t at, size_t) { searches_[at].open_bins(best_edge); });
        return best_so_far();
    }

    // Moves the rows that go left to the front, in order, and returns where the others begin.
    size_t split(const Bud& bud) {
        const Column& column = table_.columns[bud.cut.column];
        size_t middle = bud.start, n_right = 0;
        float below = -FLT_MAX, above = FLT_MAX;
        for (size_t at = bud.start; at < bud.end; ++at) {
            const RowIndex row = rows_[middle] = moved_[n_right] = rows_[at];
            const float value = column.value(row);
            const bool goes_left = value <= bud.cut.most;
            middle += goes_left;
            n_right += !goes_left;
            const std::array low{-FLT_MAX, value}, high{value, FLT_MAX};  // In place of a branch.
            below = std::max(below, low[goes_left]);
            above = std::min(above, high[goes_left]);
        }
        std::copy_n(moved_.begin(), n_right, rows_.begin() + middle);
        tree_.feature[bud.node] = int32_t(bud.cut.column);
        tree_.threshold[bud.node] = below / 2.0 + above / 2.0;
        tree_.left[bud.node] = int32_t(tree_.left.size());
        return middle;
    }

    [[nodiscard]] int32_t leaf_of(RowIndex row) const {
        if (states_[row].node != kNoNode) return int32_t(states_[row].node);
        int32_t node = 0;
        while (tree_.left[node] >= 0) {
            node = tree_.left[node] +
                   (table_.columns[tree_.feature[node]].value(row) > tree_.threshold[node]);
        }
        return node;
    }

    const Table& table_;
    const Options& options_;
    Pool& pool_;
    std::vector<RowState> states_;
    std::vector<RowIndex> rows_, moved_;
    double total_weight_ = 0;
    std::vector<Search> searches_;
    std::priority_queue<Bud> buds_;
    Tree tree_;
};

}  // namespace

Tree grow_tree(const Table& table, std::span<const double> weights, const Options& options,
               Pool& pool) {
    require(weights.size() == table.labels.size(), "there must be a weight for each row");
    return Grower(table, weights, options, pool).grow();
}

}  // namespace certboost::cart
