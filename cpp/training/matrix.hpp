// The caller's numbers, read a few columns at a time in one form for dense and sparse tables.
#pragma once

#include <span>

#include "training/types.hpp"

namespace certboost::training {

// A column has `values` at `rows`, and its `usual` value in every other row.
struct Entries {
    Buffer<double> values;
    Buffer<Row> rows;
    double usual = 0;
};

// A view of the values, which their `owner` keeps alive.
class Matrix {
public:
    struct Dense {
        const double* cells;
        size_t n_rows, n_columns;
        ptrdiff_t row_stride, column_stride;
    };

    // Compressed columns, each with ascending rows.
    struct Sparse {
        std::span<const double> values;
        std::vector<Row> rows;
        std::vector<int64_t> starts;
        size_t n_rows;
    };

    // Row `i` is row `source[i]` of `dense`.
    Matrix(const Dense& dense, std::vector<Row> source, std::shared_ptr<const void> owner);
    Matrix(Sparse sparse, std::shared_ptr<const void> owner);

    [[nodiscard]] size_t n_rows() const { return n_rows_; }
    [[nodiscard]] size_t n_columns() const { return n_columns_; }
    [[nodiscard]] bool is_dense() const { return sparse_.starts.empty(); }
    [[nodiscard]] size_t n_stored() const;
    [[nodiscard]] double at(Row row, size_t column) const;

    // Fills `columns` from column `first` on.
    void read(size_t first, std::span<Entries> columns) const;

    // Copies these rows of one column of a dense table.
    void gather(size_t column, Range rows, double* values) const;
    void prefetch(Range rows, size_t first_column, size_t n_columns) const;

private:
    [[nodiscard]] const double* cell(size_t row, size_t column) const {
        return dense_.cells + source_[row] * dense_.row_stride +
               static_cast<ptrdiff_t>(column) * dense_.column_stride;
    }
    [[nodiscard]] double usual_value(size_t column) const;
    void read_dense(size_t first, std::span<Entries> columns) const;
    size_t append_unusual(size_t column, Range rows, Entries& entries, size_t length) const;

    Dense dense_{};
    Sparse sparse_{};
    std::vector<Row> source_;
    size_t n_rows_, n_columns_;
    std::shared_ptr<const void> owner_;
};

}  // namespace certboost::training
