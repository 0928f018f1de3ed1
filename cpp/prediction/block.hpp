// A few rows at a time, turned into columns of the features that the trees use.
#pragma once

#include <vector>

#include "prediction/rows.hpp"
#include "prediction/trees.hpp"

namespace certboost::prediction {

// Loops over a block may run to this length whatever its size, so that they unroll into vectors.
constexpr size_t kBlockRows = 128;

class Block {
public:
    // Holds `capacity` rows, at most `kBlockRows`. The rows and the trees must outlive it.
    Block(const Rows& rows, const Trees& trees, size_t capacity = kBlockRows);

    // Takes the rows from `start` on. Returns false if asked to `vet` them, and a cell is infinite
    // in any column, used or not. Looking now saves a second pass through memory.
    bool load(size_t start, bool vet = false);

    [[nodiscard]] size_t size() const { return size_; }
    [[nodiscard]] const double* column(Slot slot) const { return cells_.data() + slot * stride_; }

private:
    template <class Number>
    bool copy(const DenseRows<Number>& from, size_t start, bool vet);
    bool copy(const SparseRows& from, size_t start, bool vet);

    const Rows& rows_;
    std::span<const uint32_t> features_;
    size_t capacity_, stride_, size_ = 0;
    std::vector<double> cells_;
    // For sparse rows: each column's slot. Unused columns share one past the last.
    std::vector<Slot> slot_of_;
};

// Calls `visit(block, start)` for each block of the rows, in order.
void for_each_block(const Rows& rows, const Trees& trees, auto visit) {
    Block block(rows, trees, std::min(rows.n_rows, kBlockRows));
    for (size_t start = 0; start < rows.n_rows; start += kBlockRows) {
        block.load(start);
        visit(block, start);
    }
}

}  // namespace certboost::prediction
