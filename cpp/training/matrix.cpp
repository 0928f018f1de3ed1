#include "training/matrix.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/require.hpp"

namespace certboost::training {
namespace {

constexpr size_t kRowsAtOnce = 64;
constexpr size_t kSample = 64;
constexpr size_t kValuesInALine = 8;

}  // namespace

Matrix::Matrix(const Dense& dense, std::vector<Row> source, std::shared_ptr<const void> owner)
    : dense_(dense),
      source_(std::move(source)),
      n_rows_(source_.size()),
      n_columns_(dense.n_columns),
      owner_(std::move(owner)) {
    require(n_rows_ <= kMostRows, "a table must have fewer than 2^31 rows");
    require(std::ranges::all_of(source_, [&](Row row) { return row < dense.n_rows; }),
            "each source must be a row of the table");
}

Matrix::Matrix(Sparse sparse, std::shared_ptr<const void> owner)
    : sparse_(std::move(sparse)),
      n_rows_(sparse_.n_rows),
      n_columns_(sparse_.starts.size() - 1),
      owner_(std::move(owner)) {
    const auto& [values, rows, starts, n_rows] = sparse_;
    require(n_rows <= kMostRows, "a table must have fewer than 2^31 rows");
    require(!starts.empty() && starts.front() == 0 && std::ranges::is_sorted(starts) &&
                starts.back() == std::ssize(rows) && rows.size() == values.size(),
            "the starts must divide the entries into columns");
    for (size_t column = 0; column < n_columns_; ++column) {
        for (int64_t at = starts[column]; at < starts[column + 1]; ++at) {
            require(rows[at] < n_rows && (at == starts[column] || rows[at - 1] < rows[at]),
                    "a column's rows must ascend, and lie in the table");
        }
    }
}

size_t Matrix::n_stored() const { return is_dense() ? n_rows_ * n_columns_ : sparse_.rows.size(); }

double Matrix::at(Row row, size_t column) const {
    if (is_dense()) return *cell(row, column);
    const Row* rows = sparse_.rows.data();
    const Row* end = rows + sparse_.starts[column + 1];
    const Row* found = std::lower_bound(rows + sparse_.starts[column], end, row);
    return found != end && *found == row ? sparse_.values[found - rows] : 0.0;
}

void Matrix::read(size_t first, std::span<Entries> columns) const {
    if (is_dense()) return read_dense(first, columns);
    for (Entries& entries : columns) {
        const int64_t begin = sparse_.starts[first], end = sparse_.starts[++first];
        entries.values.clear();
        entries.rows.clear();
        entries.usual = 0;
        for (int64_t at = begin; at < end; ++at) {
            if (sparse_.values[at] == 0) continue;
            entries.values.push_back(sparse_.values[at]);
            entries.rows.push_back(sparse_.rows[at]);
        }
    }
}

void Matrix::read_dense(size_t first, std::span<Entries> columns) const {
    std::vector<size_t> lengths(columns.size());
    for (size_t at = 0; at < columns.size(); ++at) {
        columns[at].values.resize(n_rows_);
        columns[at].rows.resize(n_rows_);
        columns[at].usual = usual_value(first + at);
    }
    const auto block = [&](size_t begin) {
        return Range{Row(std::min(begin, n_rows_)), Row(std::min(begin + kRowsAtOnce, n_rows_))};
    };
    for (size_t begin = 0; begin < n_rows_; begin += kRowsAtOnce) {
        prefetch(block(begin + kRowsAtOnce), first, columns.size());
        for (size_t at = 0; at < columns.size(); ++at) {
            lengths[at] = append_unusual(first + at, block(begin), columns[at], lengths[at]);
        }
    }
    for (size_t at = 0; at < columns.size(); ++at) {
        columns[at].values.resize(lengths[at]);
        columns[at].rows.resize(lengths[at]);
    }
}

// Takes up to 64 rows, and returns the new length of the entries.
size_t Matrix::append_unusual(size_t column, Range rows, Entries& entries, size_t length) const {
    std::array<double, kRowsAtOnce> values;
    uint64_t unusual = 0;
    const double usual = entries.usual;
    for (size_t at = rows.size(); at-- > 0;) {
        values[at] = *cell(rows.begin + at, column);
        unusual = 2 * unusual + (values[at] != usual);
    }
    for (; unusual; unusual &= unusual - 1, ++length) {
        entries.values[length] = values[std::countr_zero(unusual)];
        entries.rows[length] = rows.begin + std::countr_zero(unusual);
    }
    return length;
}

void Matrix::gather(size_t column, Range rows, double* values) const {
    for (Row row = rows.begin; row < rows.end; ++row) *values++ = *cell(row, column);
}

void Matrix::prefetch(Range rows, size_t first_column, size_t n_columns) const {
    if (dense_.column_stride != 1) return;
    for (Row row = rows.begin; row < rows.end; ++row) {
        const double* cells = cell(row, first_column);
        for (size_t at = 0; at < n_columns; at += kValuesInALine) __builtin_prefetch(cells + at);
        __builtin_prefetch(cells + n_columns - 1);
    }
    asm volatile("");  // Or GCC finds that this function has no effect, and drops its calls.
}

// The value worth skipping, or NaN. It is found by Boyer and Moore's vote on a sample, and a poor
// guess costs time, never accuracy.
double Matrix::usual_value(size_t column) const {
    if (n_rows_ == 0) return NAN;
    std::array<double, kSample> sample;
    double leader = NAN;
    for (size_t at = 0, lead = 0; at < kSample; ++at) {
        sample[at] = *cell(at * n_rows_ / kSample, column);
        if (lead == 0) leader = sample[at];
        lead = lead == 0 || sample[at] == leader ? lead + 1 : lead - 1;
    }
    return static_cast<size_t>(std::ranges::count(sample, leader)) >= kSample / 4 ? leader : NAN;
}

}  // namespace certboost::training
