// The training rows as codes, column by column.
#pragma once

#include <optional>

#include "base/pool.hpp"
#include "training/bins.hpp"
#include "training/sorter.hpp"

namespace certboost::training {

// In a column's sorted rows, marks a row after which the column can be cut inside a bin.
constexpr Row kCutFollows = Row{1} << 31;

struct Column {
    // Where rows and codes are both kept, every other row has the `usual` code.
    std::vector<Row> rows;
    std::vector<Code> codes;
    Code usual = kMissing;

    // For exact splits, `rows` is in ascending order of value, and `inner[code]` is the range of it
    // in that bin. The range is empty if the bin has no cut inside, and `inner` is if none has.
    std::vector<Range> inner;
};

// How to find the cuts. They are `given`, or learned from a `sample` or else from all rows.
// Without `max_bins` or given cuts, splits are exact.
struct Binning {
    std::vector<Bins> given;
    std::vector<uint32_t> n_levels;
    std::optional<size_t> max_bins;
    std::optional<Matrix> sample;
};

class Columns {
public:
    // Exact splits go on reading the values of `matrix`.
    Columns(Matrix matrix, Binning binning, Pool& pool);

    [[nodiscard]] size_t n_rows() const { return n_rows_; }
    [[nodiscard]] size_t size() const { return columns_.size(); }
    [[nodiscard]] const std::vector<Bins>& bins() const { return bins_; }
    [[nodiscard]] const Column& operator[](size_t feature) const { return columns_[feature]; }
    [[nodiscard]] bool is_exact() const { return exact_; }
    [[nodiscard]] bool is_dense() const { return dense_; }

    // Whether the column's entries are kept, because they are the best way to add it up.
    [[nodiscard]] bool is_listed(size_t feature) const { return listed_[feature]; }

    // Frees the entries that neither splitting nor searching needs.
    void forget_entries();

    // The code of every row. A sparse table's are written to `scratch`.
    [[nodiscard]] const Codes& codes(size_t feature, Codes& scratch) const;

    // The threshold between this sorted row of a column and the next.
    [[nodiscard]] double threshold_after(size_t feature, size_t entry) const;

private:
    struct Scratch {
        std::vector<Entries> entries;
        Sorter sorter;
        Buffer<Code> codes;
    };

    template <class Visit>
    void read_columns(const Matrix& matrix, Pool& pool, Visit visit);
    void encode_entries(size_t feature, const Entries& entries, bool is_sorted,
                        Buffer<Code>& codes);
    void encode_dense(const Matrix& matrix, Pool& pool);
    void list_unusual(size_t feature);

    size_t n_rows_;
    bool exact_, dense_;
    std::vector<Bins> bins_;
    std::vector<Column> columns_;
    std::vector<uint8_t> listed_;
    std::vector<Codes> by_row_;
    std::optional<Matrix> values_;
};

// A feature with more slots than this would waste too many in a group with others.
constexpr size_t kMostLevelsInAGroup = 256;

}  // namespace certboost::training
