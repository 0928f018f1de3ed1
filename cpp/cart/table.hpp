// The drop-in's rows, as scikit-learn's trees see them: in float32, and equal within 1e-7.
//
// Each column is sorted once and cut into a few bins, never between values that count as equal.
// The bins only guide the search for a split, which is still exact.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "base/pool.hpp"

namespace certboost::cart {

using RowIndex = uint32_t;

struct Entry {
    float value;
    RowIndex row;
};

[[nodiscard]] inline bool are_apart(float low, float high) { return high > low + 1e-7f; }

struct Bin {
    uint32_t start, end;  // Its stretch of the sorted entries.
    float most;
    bool is_mixed;  // Whether it holds different values, so that a cut may lie inside.
};

class Column {
public:
    Column() = default;
    // Takes the cells that are not zero, by ascending row.
    Column(std::vector<Entry> cells, size_t n_rows);

    [[nodiscard]] float value(RowIndex row) const {
        return dense_.empty() ? look_up(row) : dense_[row];
    }
    [[nodiscard]] std::span<const Bin> bins() const { return bins_; }
    [[nodiscard]] std::span<const Entry> entries(const Bin& bin) const {
        return std::span(sorted_).subspan(bin.start, bin.end - bin.start);
    }
    // The bin whose sums are found by subtraction. It need not list all its entries.
    [[nodiscard]] size_t usual() const { return usual_; }
    [[nodiscard]] size_t n_unusual() const {
        return sorted_.size() - entries(bins_[usual_]).size();
    }

private:
    void cut_into_bins();
    [[nodiscard, gnu::pure]] float look_up(RowIndex row) const;

    std::vector<float> dense_;
    std::vector<Entry> sparse_, sorted_;
    std::vector<Bin> bins_;
    size_t usual_ = 0;
};

// Neighbouring columns whose histograms fit in the cache together. Their bins are numbered in one
// sequence, and each row lists its bins that are not the usual ones. Spare bins at the end of the
// sequence fill up the lists, whose lengths are then easier for the processor to predict.
struct Group {
    static constexpr size_t kBinsAtOnce = 4;

    size_t first_column = 0, end_column = 0, first_bin = 0, n_bins = 0;
    std::vector<size_t> row_start;
    std::vector<uint16_t> bins;

    [[nodiscard]] size_t stride() const { return n_bins + kBinsAtOnce; }
};

struct Table {
    // Gives a column's cells that are not zero. Several threads may call it at once.
    using Reader = std::function<std::vector<Entry>(size_t column)>;

    // The rows must be in order of class, so that each class's are read as one stream.
    Table(size_t n_columns, const Reader& read, std::span<const int32_t> labels, size_t n_classes,
          Pool& pool);

    std::vector<int32_t> labels;
    size_t n_classes;
    std::vector<Column> columns;
    std::vector<Group> groups;
    size_t n_unusual = 0;
    size_t n_bins = 0;
};

}  // namespace certboost::cart
