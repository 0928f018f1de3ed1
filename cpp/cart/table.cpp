#include "cart/table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/require.hpp"

namespace certboost::cart {

namespace {

// Stands for all of a sparse column's zeros.
constexpr RowIndex kZeros = UINT32_MAX;
constexpr size_t kMostWideBins = 256;
// A group ends at the first of these, unless it would then hold few cells of each row.
constexpr size_t kBinsInCache = 1024, kMostBinsInGroup = 8192, kFewCells = 8;

// A radix sort, which passes over the bytes that all values share.
void sort_by_value(std::vector<Entry>& entries) {
    if (std::ranges::is_sorted(entries, {}, &Entry::value)) return;
    if (entries.size() < 256) {
        std::ranges::stable_sort(entries, {}, &Entry::value);
        return;
    }
    const auto key = [](const Entry& entry) {
        constexpr uint32_t kSign = 1u << 31;
        const auto bits = std::bit_cast<uint32_t>(entry.value);
        return bits & kSign ? -bits : bits | kSign;
    };
    uint32_t varying = 0;
    for (const Entry& entry : entries) varying |= key(entry) ^ key(entries[0]);
    std::vector<Entry> moved(entries.size());
    for (int shift = 0; shift < 32; shift += 8) {
        if (!uint8_t(varying >> shift)) continue;
        const auto digit = [&](const Entry& entry) { return uint8_t(key(entry) >> shift); };
        std::array<size_t, 256> places{};
        for (const Entry& entry : entries) ++places[digit(entry)];
        std::exclusive_scan(places.begin(), places.end(), places.begin(), size_t{0});
        for (const Entry& entry : entries) moved[places[digit(entry)]++] = entry;
        entries.swap(moved);
    }
}

void list_bins(Group& group, std::span<const Column> all, size_t n_rows) {
    const auto for_each_cell = [&](auto visit) {
        size_t number = 0;
        for (const Column& column :
             all.subspan(group.first_column, group.end_column - group.first_column)) {
            for (size_t bin = 0; bin < column.bins().size(); ++bin, ++number) {
                if (bin == column.usual()) continue;
                for (const Entry& entry : column.entries(column.bins()[bin]))
                    visit(entry.row, number);
            }
        }
    };
    std::vector<size_t>& places = group.row_start;
    places.assign(n_rows + 1, 0);
    for_each_cell([&](RowIndex row, size_t) { ++places[row]; });
    constexpr size_t kStep = Group::kBinsAtOnce;
    size_t n_cells = 0;
    for (size_t& place : places) {
        const size_t length = std::exchange(place, n_cells + place);
        n_cells += (length + kStep - 1) / kStep * kStep;
    }
    group.bins.resize(n_cells);
    for (size_t at = 0; at < n_cells; ++at) group.bins[at] = uint16_t(group.n_bins + at % kStep);
    for_each_cell([&](RowIndex row, size_t bin) { group.bins[--places[row]] = uint16_t(bin); });
}

}  // namespace

Column::Column(std::vector<Entry> cells, size_t n_rows) {
    bool ties_with_zero = false;
    for (size_t at = 0; at < cells.size(); ++at) {
        const auto [value, row] = cells[at];
        require(std::isfinite(value), "the rows must be finite");
        require(row < n_rows && (!at || row > cells[at - 1].row), "a column's rows must ascend");
        ties_with_zero |= std::abs(value) < 1e-6f;
    }
    const bool lists_zeros = ties_with_zero || cells.size() > n_rows / 2;
    if (lists_zeros || cells.size() > n_rows / 16) {
        dense_.resize(n_rows);
        for (const auto [value, row] : cells) dense_[row] = value;
    } else {
        sparse_ = cells;
    }
    sorted_ = std::move(cells);
    if (lists_zeros) {
        sorted_.resize(n_rows);
        for (RowIndex row = 0; row < n_rows; ++row) sorted_[row] = {dense_[row], row};
    } else {
        sorted_.insert(sorted_.begin(), {0, kZeros});
    }
    sort_by_value(sorted_);
    cut_into_bins();
}

// A run is a stretch in which each value ties with the next. Bins are made of whole runs.
void Column::cut_into_bins() {
    std::vector<uint32_t> run_ends;
    for (uint32_t at = 1; at <= sorted_.size(); ++at) {
        if (at == sorted_.size() || are_apart(sorted_[at - 1].value, sorted_[at].value))
            run_ends.push_back(at);
    }
    const size_t n_wide = std::min(size_t(std::sqrt(sorted_.size())), kMostWideBins);
    const size_t width = run_ends.size() <= n_wide ? 1 : sorted_.size() / n_wide;
    size_t usual_size = 0;
    uint32_t start = 0, run_start = 0;
    const auto close = [&](uint32_t end) {
        if (end == start) return;
        const Entry &first = sorted_[start], &last = sorted_[end - 1];
        const bool is_mixed = are_apart(first.value, last.value);
        const size_t size = first.row == kZeros ? SIZE_MAX : end - start;
        if (size > usual_size) usual_ = bins_.size();
        usual_size = std::max(usual_size, size);
        bins_.push_back({start, end, last.value, is_mixed});
        start = end;
    };
    for (uint32_t run_end : run_ends) {
        const bool stands_alone = run_end - run_start >= width || sorted_[run_start].row == kZeros;
        if (stands_alone) close(run_start);
        if (stands_alone || run_end - start >= width) close(run_end);
        run_start = run_end;
    }
    close(run_start);
}

float Column::look_up(RowIndex row) const {
    const auto found = std::ranges::lower_bound(sparse_, row, {}, &Entry::row);
    return found != sparse_.end() && found->row == row ? found->value : 0;
}

Table::Table(size_t n_columns, const Reader& read, std::span<const int32_t> given, size_t n_classes,
             Pool& pool)
    : labels(given.begin(), given.end()), n_classes(n_classes), columns(n_columns) {
    const size_t n_rows = labels.size();
    require(0 < n_rows && n_rows < INT32_MAX, "the number of rows is not possible");
    require(n_classes <= n_rows, "there are more classes than rows");
    for (int32_t label : labels) require(size_t(label) < n_classes, "a label is not a class");
    require(std::ranges::is_sorted(labels), "the rows must be in order of class");

    const double work = double(n_rows) * n_columns;
    pool.run(n_columns, work, [&](size_t at, size_t) { columns[at] = Column(read(at), n_rows); });
    for (const Column& column : columns) n_unusual += column.n_unusual();

    Group group;
    for (size_t n_cells = 0; group.end_column < n_columns;) {
        const Column& column = columns[group.end_column++];
        group.n_bins += column.bins().size();
        n_cells += column.n_unusual();
        const bool is_full =
            group.n_bins >= (n_cells < kFewCells * n_rows ? kMostBinsInGroup : kBinsInCache);
        if (is_full || n_cells * pool.size() > n_unusual || group.end_column == n_columns) {
            groups.push_back(group);
            n_bins += group.n_bins;
            group.first_column = group.end_column;
            group.first_bin = n_bins;
            group.n_bins = n_cells = 0;
        }
    }
    pool.run(groups.size(), work,
             [&](size_t at, size_t) { list_bins(groups[at], columns, n_rows); });
}

}  // namespace certboost::cart
