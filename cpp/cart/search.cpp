#include "cart/search.hpp"

#include "base/instructions.hpp"

namespace certboost::cart {

namespace {
// Impurities that are closer than this share of a node's weight differ only by rounding.
constexpr double kRounding = 1e-14;

// Two classes get loops of their own, which unroll.
void with_class_count(size_t n_classes, auto work) {
    n_classes == 2 ? work(std::integral_constant<size_t, 2>{}) : work(n_classes);
}
}  // namespace

void Search::start(const NodeRows& node) {
    node_ = &node;
    best_ = {};
    promising_.clear();
    left_weights_.clear();
    const size_t n_classes = node.rows.size();
    left_.resize(n_classes);
    for (auto* lanes : {&left_of_cuts_, &left_of_bins_, &inside_bins_}) {
        lanes->resize(std::max(lanes->size(), n_classes));
    }
}

void Search::scan(const Group& group) {
    fill_histograms(group);
    with_class_count(node_->rows.size(), [&](auto n_classes) {
        Cell* cells = histograms_.data();
        for (size_t column = group.first_column; column < group.end_column; ++column) {
            scan_column(column, cells, group.n_bins, n_classes);
            cells += table_.columns[column].bins().size();
        }
    });
    settle_cuts();
    settle_bins();
}

void Search::fill_histograms(const Group& group) {
    histograms_.assign(node_->rows.size() * group.n_bins, {});
    Cell* cells = histograms_.data();
    for (std::span<const RowIndex> rows : node_->rows) {
        for (RowIndex row : rows) {
            const double weight = states_[row].weight;
            const uint16_t* end = group.bins.data() + group.row_start[row + 1];
            for (const uint16_t* bin = group.bins.data() + group.row_start[row]; bin < end; ++bin) {
                Cell& cell = cells[*bin];
                cell = {cell.weight + weight, cell.count + 1};
            }
        }
        cells += group.n_bins;
    }
}

void Search::scan_column(uint32_t index, Cell* cells, size_t stride, auto n_classes) {
    const Column& column = table_.columns[index];
    const std::span<const Bin> bins = column.bins();
    for (size_t k = 0; k < n_classes; ++k) {
        Cell others;
        for (const Cell& cell : std::span(cells + k * stride, bins.size())) {
            others = {others.weight + cell.weight, others.count + cell.count};
        }
        const double count = double(node_->rows[k].size()) - others.count;
        cells[k * stride + column.usual()] = {
            count ? remainder(node_->weights[k], others.weight) : 0, count};
        left_[k] = 0;
    }
    size_t n_left = 0;
    for (uint32_t bin = 0; n_left < node_->n_rows; ++bin) {
        double count = 0;
        for (size_t k = 0; k < n_classes; ++k) {
            const Cell& cell = cells[k * stride + bin];
            left_of_bins_[k][n_bins_] = left_[k];
            inside_bins_[k][n_bins_] = cell.weight;
            left_[k] += cell.weight;
            count += cell.count;
        }
        // Written always and kept only if wanted, since a branch here is hard to predict.
        bins_[n_bins_] = {0, index, bin, n_left, 0};
        n_bins_ += bins[bin].is_mixed & (count > 1);
        if (n_bins_ == kBatchSize) settle_bins();
        n_left += size_t(int64_t(count));
        offer_cut(index, bins[bin].most, (count > 0) & allows(n_left), left_.data(), n_classes);
    }
}

void Search::open_bins(Cut best_edge) {
    best_ = best_edge;
    // The bar stays where it is, so that the same bins are opened by any number of threads.
    for (const MixedBin& bin : promising_) {
        if (may_beat(bin.floor, best_edge)) open(bin);
    }
    settle_cuts();
}

void Search::open(const MixedBin& bin) {
    const Column& column = table_.columns[bin.column];
    const std::span<const Entry> all = column.entries(column.bins()[bin.bin]);
    entries_.resize(std::max(entries_.size(), all.size()));
    size_t n = 0;
    for (const Entry& entry : all) {
        entries_[n] = entry;
        n += states_[entry.row].node == node_->node;
    }
    double* left = &left_weights_[bin.first_weight];
    with_class_count(node_->rows.size(), [&](auto n_classes) {
        for (size_t at = 1; at < n; ++at) {
            const auto [value, row] = entries_[at - 1];
            left[states_[row].place] += states_[row].weight;
            const bool is_allowed = are_apart(value, entries_[at].value) & allows(bin.n_left + at);
            offer_cut(bin.column, value, is_allowed, left, n_classes);
        }
    });
}

void Search::offer_cut(uint32_t column, float most, bool is_allowed, const double* left,
                       auto n_classes) {
    for (size_t k = 0; k < n_classes; ++k) left_of_cuts_[k][n_cuts_] = left[k];
    cuts_[n_cuts_] = {0, column, most};
    n_cuts_ += is_allowed;
    if (n_cuts_ == kBatchSize) settle_cuts();
}

bool Search::allows(size_t n_left) const {
    return (n_left >= limits_.min_rows) & (node_->n_rows - n_left >= limits_.min_rows);
}

bool Search::may_beat(double floor, Cut cut) const {
    return floor < cut.impurity - kRounding * node_->weight;
}

void Search::settle_cuts() {
    if (!n_cuts_) return;
    const Lanes impurities = dispatch([&](auto) {
        return limits_.by_entropy
                   ? cut_impurities<Entropy>(left_of_cuts_, node_->weights, limits_.min_weight)
                   : cut_impurities<Gini>(left_of_cuts_, node_->weights, limits_.min_weight);
    });
    for (size_t at = 0; at < n_cuts_; ++at) {
        if (impurities[at] <= best_.impurity)
            best_ = std::min(best_, {impurities[at], cuts_[at].column, cuts_[at].most});
    }
    n_cuts_ = 0;
}

void Search::settle_bins() {
    if (!n_bins_) return;
    const Lanes floors = dispatch([&](auto) {
        return limits_.by_entropy ? bin_floors<Entropy>(left_of_bins_, inside_bins_, node_->weights)
                                  : bin_floors<Gini>(left_of_bins_, inside_bins_, node_->weights);
    });
    for (size_t at = 0; at < n_bins_; ++at) {
        if (!may_beat(floors[at], best_)) continue;
        promising_.push_back(
            {floors[at], bins_[at].column, bins_[at].bin, bins_[at].n_left, left_weights_.size()});
        for (size_t k = 0; k < node_->rows.size(); ++k)
            left_weights_.push_back(left_of_bins_[k][at]);
    }
    n_bins_ = 0;
}

}  // namespace certboost::cart
