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

void Search::fill(const Group& group, Source source) {
    fill_histograms(table_, group, *node_, states_, source, histograms_);
}

void Search::scan(const Group& group) {
    with_class_count(node_->rows.size(), [&](auto n_classes) {
        Cell* cells = histograms_.data();
        for (size_t column = group.first_column; column < group.end_column; ++column) {
            scan_column(column, cells, group.stride(), n_classes);
            cells += table_.columns[column].bins().size();
        }
    });
    settle_cuts();
    settle_bins();
}

// The usual bin is always among them.
std::span<const uint32_t> Search::occupied_bins(const Column& column, const Cell* cells,
                                                size_t stride, auto n_classes) {
    const size_t n_bins = column.bins().size();
    occupied_.resize(std::max(occupied_.size(), n_bins));
    size_t n = 0;
    for (uint32_t bin = 0; bin < n_bins; ++bin) {
        uint64_t count_bits = bin == column.usual();
        for (size_t k = 0; k < n_classes; ++k)
            count_bits |= std::bit_cast<uint64_t>(cells[k * stride + bin].count);
        occupied_[n] = bin;
        n += count_bits != 0;
    }
    return {occupied_.data(), n};
}

void Search::scan_column(uint32_t index, Cell* cells, size_t stride, auto n_classes) {
    const Column& column = table_.columns[index];
    const std::span<const Bin> bins = column.bins();
    const std::span<const uint32_t> occupied = occupied_bins(column, cells, stride, n_classes);
    if (occupied.size() == 1 && !bins[column.usual()].is_mixed) return;
    for (size_t k = 0; k < n_classes; ++k) {
        Cell others;
        for (uint32_t bin : occupied) {
            const Cell& cell = cells[k * stride + bin];
            others = {others.weight + cell.weight, others.count + cell.count};
        }
        const double count = double(node_->rows[k].size()) - others.count;
        cells[k * stride + column.usual()] = {
            count ? remainder(node_->weights[k], others.weight) : 0, count};
        left_[k] = 0;
    }
    size_t n_left = 0;
    for (uint32_t bin : occupied) {
        if (bins[bin].is_mixed)
            offer_bin({0, index, bin, n_left, 0}, cells + bin, stride, n_classes);
        double count = 0;
        for (size_t k = 0; k < n_classes; ++k) {
            left_[k] += cells[k * stride + bin].weight;
            count += cells[k * stride + bin].count;
        }
        n_left += size_t(int64_t(count));
        if (count > 0 && allows(n_left)) offer_cut(index, bins[bin].most, left_.data(), n_classes);
    }
}

// A bin of one row is written but not kept, since a branch on that is hard to predict.
void Search::offer_bin(MixedBin bin, const Cell* cells, size_t stride, auto n_classes) {
    const size_t at = n_bins_;
    double count = 0;
    for (size_t k = 0; k < n_classes; ++k) {
        left_of_bins_[k][at] = left_[k];
        inside_bins_[k][at] = cells[k * stride].weight;
        count += cells[k * stride].count;
    }
    bins_[at] = bin;
    n_bins_ = at + (count > 1);
    if (n_bins_ == kBatchSize) settle_bins();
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
            if (are_apart(value, entries_[at].value) && allows(bin.n_left + at))
                offer_cut(bin.column, value, left, n_classes);
        }
    });
}

void Search::offer_cut(uint32_t column, float most, const double* left, auto n_classes) {
    for (size_t k = 0; k < n_classes; ++k) left_of_cuts_[k][n_cuts_] = left[k];
    cuts_[n_cuts_++] = {0, column, most};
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
