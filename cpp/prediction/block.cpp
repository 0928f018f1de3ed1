#include "prediction/block.hpp"

#include <limits>

#include "base/instructions.hpp"

namespace certboost::prediction {

namespace {

// This many rows fill a cache line of a column.
constexpr size_t kRowsAtOnce = 8;

template <class Number>
bool has_infinity(const Number* cells, size_t n, ptrdiff_t stride) {
    constexpr Number kInfinity = std::numeric_limits<Number>::infinity();
    return dispatch([&](auto) {
        size_t found = 0;
        if (stride == 1) {
            for (size_t i = 0; i < n; ++i) found += std::abs(cells[i]) == kInfinity;
        } else {
            for (size_t i = 0; i < n; ++i)
                found += std::abs(cells[ptrdiff_t(i) * stride]) == kInfinity;
        }
        return found > 0;
    });
}

template <class Number>
bool has_infinity(const DenseRows<Number>& rows, size_t start, size_t n_rows, size_t n_columns) {
    if (rows.column_stride == 1 && rows.row_stride == ptrdiff_t(n_columns)) {
        return has_infinity(&rows.at(start, 0), n_rows * n_columns, 1);
    }
    for (size_t column = 0; column < n_columns; ++column) {
        if (has_infinity(&rows.at(start, column), n_rows, rows.row_stride)) return true;
    }
    return false;
}

}  // namespace

// Columns that lay a power of two apart would compete for the same few places in the cache.
Block::Block(const Rows& rows, const Trees& trees, size_t capacity)
    : rows_(rows),
      features_(trees.features()),
      capacity_(capacity),
      stride_(capacity + capacity / 16),
      cells_((features_.size() + 1) * stride_) {
    if (features_.empty()) return;
    require(features_.back() < rows.n_columns, "the rows lack a column that the trees use");
    if (std::holds_alternative<SparseRows>(rows.cells)) {
        slot_of_.assign(size_t(features_.back()) + 1, Slot(features_.size()));
        for (Slot slot = 0; slot < features_.size(); ++slot) slot_of_[features_[slot]] = slot;
    }
}

bool Block::load(size_t start, bool vet) {
    size_ = std::min(capacity_, rows_.n_rows - start);
    return std::visit([&](const auto& from) { return copy(from, start, vet); }, rows_.cells);
}

template <class Number>
bool Block::copy(const DenseRows<Number>& from, size_t start, bool vet) {
    const size_t step = from.row_stride == 1 ? kBlockRows : kRowsAtOnce;
    for (size_t first = 0; first < size_; first += step) {
        const size_t n = std::min(step, size_ - first);
        if (vet && rows_.n_columns && has_infinity(from, start + first, n, rows_.n_columns))
            return false;
        const auto copy_rows = [&, stride = from.row_stride](auto count) {
            double* to = cells_.data() + first;
            for (uint32_t feature : features_) {
                const Number* cell = &from.at(start + first, feature);
                for (size_t row = 0; row < count; ++row) to[row] = cell[ptrdiff_t(row) * stride];
                to += stride_;
            }
        };
        // A count that is known when compiling unrolls.
        n == kRowsAtOnce ? copy_rows(std::integral_constant<size_t, kRowsAtOnce>{}) : copy_rows(n);
    }
    return true;
}

bool Block::copy(const SparseRows& from, size_t start, bool vet) {
    std::ranges::fill(cells_, 0.0);
    bool is_finite = true;
    for (size_t row = 0; row < size_; ++row) {
        from.for_each_cell(start + row, [&](uint32_t column, double x) {
            if (column < slot_of_.size()) cells_[slot_of_[column] * stride_ + row] += x;
            is_finite &= !std::isinf(x);
        });
    }
    return is_finite || !vet;
}

}  // namespace certboost::prediction
