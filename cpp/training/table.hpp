// Rows that are binned once, for any number of runs. A table never changes after it is built.
#pragma once

#include "training/blocks.hpp"

namespace certboost::training {

class Table {
public:
    Table(Matrix matrix, Binning binning, Pool& pool);
    Table(const Table&) = delete;

    [[nodiscard]] size_t n_rows() const { return columns_.n_rows(); }
    [[nodiscard]] const Columns& columns() const { return columns_; }
    [[nodiscard]] const Slots& slots() const { return slots_; }
    [[nodiscard]] const std::vector<std::unique_ptr<Block>>& blocks() const { return blocks_; }

    // About how many additions a row takes.
    [[nodiscard]] double cells_per_row() const { return cells_per_row_; }

    // For exact splits, whether each slot's bin can be cut inside.
    [[nodiscard]] std::span<const uint8_t> has_inner_cuts() const { return has_inner_cuts_; }

private:
    [[nodiscard]] size_t arrange_slots(const Pool& pool);
    [[nodiscard]] std::vector<std::span<const Group>> plan_blocks(size_t n_dense,
                                                                  const Pool& pool) const;

    Columns columns_;
    Slots slots_;
    std::vector<std::unique_ptr<Block>> blocks_;
    std::vector<uint8_t> has_inner_cuts_;
    double cells_per_row_ = 0;
};

}  // namespace certboost::training
