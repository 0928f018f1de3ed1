#include "cart/histograms.hpp"

#include <algorithm>
#include <cstring>

#include "cart/impurity.hpp"

namespace certboost::cart {

namespace {

void add_rows(const Group& group, std::span<const RowIndex> rows, const RowState* states,
              Cell* cells) {
    constexpr size_t kAtOnce = Group::kBinsAtOnce;
    const uint16_t* bins = group.bins.data();
    for (RowIndex row : rows) {
        const double weight = states[row].weight;
        const uint16_t* end = bins + group.row_start[row + 1];
        for (const uint16_t* next = bins + group.row_start[row]; next < end; next += kAtOnce) {
            uint64_t packed;  // One read, where several would each wait for the write before.
            std::memcpy(&packed, next, sizeof packed);
            for (size_t n = 0; n < kAtOnce; ++n, packed >>= 16) {
                Cell& cell = cells[uint16_t(packed)];
                cell = {cell.weight + weight, cell.count + 1};
            }
        }
    }
}

void subtract(const Cell* parent, const Cell* sibling, std::span<Cell> cells) {
    for (size_t bin = 0; bin < cells.size(); ++bin) {
        const double count = parent[bin].count - sibling[bin].count;
        const double weight = remainder(parent[bin].weight, sibling[bin].weight);
        cells[bin] = {weight * std::min(count, 1.0), count};
    }
}

}  // namespace

void fill_histograms(const Table& table, const Group& group, const NodeRows& node,
                     std::span<const RowState> states, Source source, std::vector<Cell>& cells) {
    cells.assign(node.rows.size() * group.stride(), {});
    for (size_t k = 0; k < node.rows.size(); ++k) {
        const std::span<Cell> own(&cells[k * group.stride()], group.n_bins);
        const size_t first = node.labels[k] * table.n_bins + group.first_bin;
        if (source.sibling.empty()) {
            add_rows(group, node.rows[k], states.data(), own.data());
        } else {
            subtract(&source.kept[first], &source.sibling[first], own);
        }
        if (!source.kept.empty()) std::ranges::copy(own, &source.kept[first]);
    }
}

}  // namespace certboost::cart
