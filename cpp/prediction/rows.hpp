// Views of the rows that a model is applied to. A category is its level's index, and a missing
// value is NaN.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>

#include "base/require.hpp"

namespace certboost::prediction {

// In any memory order. Strides count cells.
template <class Number>
struct DenseRows {
    const Number* cells;
    ptrdiff_t row_stride, column_stride;

    [[nodiscard]] const Number& at(size_t row, size_t column) const {
        return cells[ptrdiff_t(row) * row_stride + ptrdiff_t(column) * column_stride];
    }
};

// Compressed sparse rows. Indices are checked as they are read, since the caller still holds them.
struct SparseRows {
    std::span<const double> values;
    std::span<const int32_t> columns;
    std::span<const int64_t> row_start;

    void for_each_cell(size_t row, auto visit) const {
        const auto start = size_t(row_start[row]), end = size_t(row_start[row + 1]);
        require(start <= end && end <= values.size(), "a sparse row lies outside its matrix");
        for (size_t cell = start; cell < end; ++cell) visit(uint32_t(columns[cell]), values[cell]);
    }
};

struct Rows {
    size_t n_rows, n_columns;
    std::variant<DenseRows<double>, DenseRows<float>, SparseRows> cells;
};

}  // namespace certboost::prediction
