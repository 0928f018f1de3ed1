#include "cart/tree.hpp"

#include <cfloat>
#include <queue>

#include "base/require.hpp"
#include "cart/search.hpp"

namespace certboost::cart {

namespace {

constexpr NodeIndex kNoNode = UINT32_MAX;
// A subtraction that leaves less than this share of the weight would lose too many digits.
constexpr double kLeastRemainder = 1.0 / 32;
constexpr size_t kRowsInMask = 64;

void for_each_bit(uint64_t mask, auto visit) {
    for (; mask; mask &= mask - 1) visit(size_t(std::countr_zero(mask)));
}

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
        const NodeRows root = add_node(0, rows_.size());
        if (may_split(root, 0)) search(root, 0, room_for(root), {});
        for (size_t n_leaves = 1; n_leaves < options_.max_leaves && !buds_.empty(); ++n_leaves) {
            const Bud bud = buds_.top();
            buds_.pop();
            add_children(bud);
            pool_.poll();
        }
        tree_.leaf_of_row.resize(states_.size());
        for (RowIndex row = 0; row < states_.size(); ++row) {
            tree_.leaf_of_row[row] = leaf_of(row);
        }
        return std::move(tree_);
    }

private:
    void add_children(const Bud& bud) {
        const size_t middle = split(bud), depth = bud.depth + 1;
        NodeRows small = add_node(bud.start, middle), large = add_node(middle, bud.end);
        if (small.n_rows > large.n_rows) std::swap(small, large);
        Kept parent = std::move(kept_[bud.node]);
        const bool subtracts = may_split(large, depth) && !parent.cells.empty() &&
                               large.weight >= kLeastRemainder * parent.first_weight;
        if (!subtracts) {
            for (const NodeRows* child : {&small, &large}) {
                if (may_split(*child, depth)) search(*child, depth, room_for(*child), {});
            }
            return;
        }
        search(small, depth, {std::vector<Cell>(parent.cells.size()), small.weight}, {});
        search(large, depth, std::move(parent), kept_[small.node].cells);
        for (const NodeRows* child : {&small, &large}) {
            if (!is_large(*child)) kept_[child->node] = {};
        }
    }

    // Hands the rows, which are in order of class, to a new node.
    NodeRows add_node(size_t start, size_t end) {
        NodeRows node;
        node.node = NodeIndex(tree_.left.size());
        node.n_rows = end - start;
        tree_.feature.push_back(-1);
        tree_.left.push_back(-1);
        tree_.threshold.push_back(0);
        tree_.n_rows.push_back(int32_t(node.n_rows));
        tree_.class_weights.resize(tree_.left.size() * table_.n_classes);
        kept_.emplace_back();
        for (auto rest = std::span(rows_).subspan(start, node.n_rows); !rest.empty();) {
            const int32_t label = table_.labels[rest.front()];
            const auto is_own = [&](RowIndex row) { return table_.labels[row] == label; };
            const std::span own(rest.begin(), std::ranges::partition_point(rest, is_own));
            const double weight = claim(own, node.node, uint32_t(node.rows.size()));
            node.labels.push_back(label);
            node.rows.push_back(own);
            node.weights.push_back(weight);
            node.weight += weight;
            tree_.class_weights[node.node * table_.n_classes + label] = weight;
            rest = rest.subspan(own.size());
        }
        return node;
    }

    // Returns the rows' weight.
    double claim(std::span<const RowIndex> rows, NodeIndex node, uint32_t place) {
        double weight = 0;
        for (RowIndex row : rows) {
            states_[row].node = node;
            states_[row].place = place;
            weight += states_[row].weight;
        }
        return weight;
    }

    [[nodiscard]] double impurity(const NodeRows& node) const {
        return options_.by_entropy ? impurity_of<Entropy>(node) : impurity_of<Gini>(node);
    }

    [[nodiscard]] bool may_split(const NodeRows& node, size_t depth) const {
        return depth < options_.max_depth && node.n_rows >= options_.min_rows_to_split &&
               node.rows.size() >= 2 && impurity(node) > DBL_EPSILON * node.weight;
    }

    [[nodiscard]] double n_cells(const NodeRows& node) const {
        return double(table_.n_unusual) * node.n_rows / states_.size();
    }

    // Such nodes share no rows, so what they keep is in all no larger than the table.
    [[nodiscard]] bool is_large(const NodeRows& node) const {
        return n_cells(node) > double(table_.n_classes) * table_.n_bins;
    }

    [[nodiscard]] Kept room_for(const NodeRows& node) const {
        return {std::vector<Cell>(is_large(node) * table_.n_classes * table_.n_bins), node.weight};
    }

    // Fills and keeps the node's histograms, and makes it a bud if it has a cut.
    void search(const NodeRows& node, size_t depth, Kept kept, std::span<const Cell> sibling) {
        const bool scans = may_split(node, depth);
        const double work = n_cells(node) + 100.0 * table_.columns.size();
        for (Search& search : searches_) search.start(node);
        pool_.run(table_.groups.size(), work, [&](size_t group, size_t thread) {
            searches_[thread].fill(table_.groups[group], {kept.cells, sibling});
            if (scans) searches_[thread].scan(table_.groups[group]);
        });
        kept_[node.node] = std::move(kept);
        const Cut best_edge = best_so_far();
        pool_.run(searches_.size(), work,
                  [&](size_t at, size_t) { searches_[at].open_bins(best_edge); });
        const Cut cut = best_so_far();
        // No cut can lose, so a loss is rounding.
        const double gain = remainder(impurity(node), cut.impurity) / total_weight_;
        if (cut.impurity < INFINITY && gain + DBL_EPSILON >= options_.min_gain) {
            const size_t start = node.rows.front().data() - rows_.data();
            buds_.push({node.node, start, start + node.n_rows, depth, cut, gain});
        }
    }

    [[nodiscard]] Cut best_so_far() const {
        return std::ranges::min_element(searches_, {}, &Search::best)->best();
    }

    // Moves the rows that go left to the front, in order, and returns where the others begin.
    size_t split(const Bud& bud) {
        const Column& column = table_.columns[bud.cut.column];
        size_t middle = bud.start, n_right = 0;
        float below = -FLT_MAX, above = FLT_MAX;
        for (size_t first = bud.start; first < bud.end; first += kRowsInMask) {
            const size_t n = std::min(kRowsInMask, bud.end - first);
            std::array<RowIndex, kRowsInMask> rows;
            std::array<float, kRowsInMask> values;
            uint64_t left = 0;
            for (size_t at = 0; at < n; ++at) {
                values[at] = column.value(rows[at] = rows_[first + at]);
                left |= uint64_t{values[at] <= bud.cut.most} << at;
            }
            for_each_bit(left, [&](size_t at) {
                rows_[middle++] = rows[at];
                below = std::max(below, values[at]);
            });
            for_each_bit(~left & UINT64_MAX >> (kRowsInMask - n), [&](size_t at) {
                moved_[n_right++] = rows[at];
                above = std::min(above, values[at]);
            });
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
    std::vector<Kept> kept_;  // For each node.
    Tree tree_;
};

}  // namespace

Tree grow_tree(const Table& table, std::span<const double> weights, const Options& options,
               Pool& pool) {
    require(weights.size() == table.labels.size(), "there must be a weight for each row");
    return Grower(table, weights, options, pool).grow();
}

}  // namespace certboost::cart
