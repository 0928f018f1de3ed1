#include "training/bins.hpp"

#include <algorithm>
#include <cmath>

#include "base/require.hpp"

namespace certboost::training {
namespace {

constexpr size_t kMostCells = 4096;

// Calls `visit(value, count, is_usual)` for each distinct number of a sorted column, in order.
template <class Visit>
void for_each_distinct(const Entries& sorted, size_t n_rows, Visit visit) {
    const auto& values = sorted.values;
    size_t n_usual = n_rows - values.size();
    for (size_t at = 0, end; at < values.size() && !std::isnan(values[at]); at = end) {
        if (n_usual && sorted.usual < values[at]) {
            visit(sorted.usual, n_usual, true);
            n_usual = 0;
        }
        end = at + 1;
        while (end < values.size() && values[end] == values[at]) ++end;
        visit(values[at], end - at, false);
    }
    if (n_usual) visit(sorted.usual, n_usual, true);
}

std::vector<double> cut_by_size(const Entries& sorted, size_t n_rows, Fineness fineness) {
    std::vector<double> cuts;
    size_t filled = 0, bins_left = fineness.max_bins - 2;
    const size_t bin_size =
        std::max(fineness.bin_size, divide_up(sorted.values.size(), bins_left - 1));
    double previous = NAN;
    for_each_distinct(sorted, n_rows, [&](double value, size_t count, bool is_usual) {
        const bool apart = is_usual || previous == sorted.usual;
        if (filled && (apart || (bins_left > 1 && std::max(filled, count) >= bin_size))) {
            cuts.push_back(midpoint(previous, value));
            bins_left -= !apart;
            filled = 0;
        }
        filled += count;
        previous = value;
    });
    return cuts;
}

std::vector<double> cut_evenly(const Entries& sorted, size_t n_rows, size_t bins_left) {
    size_t values_left = 0, rows_left = 0, commonest = 0;
    for_each_distinct(sorted, n_rows, [&](double, size_t count, bool) {
        ++values_left;
        rows_left += count;
        commonest = std::max(commonest, count);
    });
    rows_left -= commonest;  // That value's rows cannot be shared out.
    std::vector<double> cuts;
    size_t filled = 0, target = 1;
    double previous = NAN;
    for_each_distinct(sorted, n_rows, [&](double value, size_t count, bool) {
        if (filled && bins_left > 1 && std::max(filled, count) >= target) {
            cuts.push_back(midpoint(previous, value));
            --bins_left;
            filled = 0;
        }
        if (!filled) target = values_left <= bins_left ? 1 : divide_up(rows_left, bins_left);
        filled += count;
        previous = value;
        --values_left;
        (count == commonest ? commonest : rows_left) -= count;
    });
    return cuts;
}

}  // namespace

Code Bins::code_of(double value) const {
    if (n_levels) return value >= 0 && value < n_levels ? static_cast<Code>(value) + 1 : kMissing;
    return std::isnan(value) ? kMissing : std::ranges::lower_bound(cuts, value) - cuts.begin() + 1;
}

double Bins::upper_edge(Code code) const {
    return code <= cuts.size() ? cuts[code - 1] : std::numeric_limits<double>::max();
}

void check_bins(std::span<const Bins> bins) {
    require(!bins.empty(), "a table must have a column");
    for (const Bins& own : bins) {
        require(own.n_slots() <= kMostSlots && own.n_levels < kMostSlots,
                "a column must have fewer than 65,535 bins or levels");
        require(std::ranges::is_sorted(own.cuts) &&
                    std::ranges::none_of(own.cuts, [](double cut) { return std::isnan(cut); }),
                "a column's cuts must ascend");
    }
}

std::vector<double> find_cuts(const Entries& sorted, size_t n_rows, Fineness fineness) {
    return fineness.bin_size ? cut_by_size(sorted, n_rows, fineness)
                             : cut_evenly(sorted, n_rows, fineness.max_bins);
}

double midpoint(double below, double above) {
    const double middle = below / 2 + above / 2;
    return below <= middle && middle < above ? middle : below;
}

void encode_sorted(const Bins& bins, std::span<const double> values, Code* codes) {
    size_t n_below = 0;
    for (const double value : values) {
        while (n_below < bins.cuts.size() && bins.cuts[n_below] < value) ++n_below;
        *codes++ = std::isnan(value) ? kMissing : n_below + 1;
    }
}

Encoder::Encoder(const Bins& bins, size_t n_values)
    : bins_(&bins),
      cuts_before_(std::min({n_values / 8, 16 * bins.cuts.size(), kMostCells}) + 2),
      last_cell_(cuts_before_.size() - 2) {
    const auto& cuts = bins.cuts;
    if (cuts.size() > 1 && cuts.back() > cuts.front()) {
        origin_ = cuts.front();
        scale_ = last_cell_ / (cuts.back() - cuts.front());
    }
    for (size_t cell = 0, n_before = 0; cell < cuts_before_.size(); ++cell) {
        while (n_before < cuts.size() && cell_of(cuts[n_before]) < cell) ++n_before;
        cuts_before_[cell] = n_before;
    }
}

size_t Encoder::cell_of(double value) const {
    // In this order, NaN falls into the first cell.
    return static_cast<int>(std::min(last_cell_, std::max(0.0, (value - origin_) * scale_)));
}

void Encoder::encode(std::span<const double> values, Code* codes) const {
    const auto& cuts = bins_->cuts;
    if (cuts.empty()) {
        for (const double value : values) *codes++ = bins_->code_of(value);
        return;
    }
    for (const double value : values) {
        const size_t cell = cell_of(value), begin = cuts_before_[cell],
                     end = cuts_before_[cell + 1];
        size_t n_below = begin + ((begin < end) & (cuts[std::min(begin, cuts.size() - 1)] < value));
        if (end - begin > 1) {
            n_below = std::lower_bound(&cuts[begin], cuts.data() + end, value) - cuts.data();
        }
        *codes++ = std::isnan(value) ? kMissing : n_below + 1;
    }
}

}  // namespace certboost::training
