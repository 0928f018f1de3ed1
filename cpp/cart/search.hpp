// Find a node's best split.
//
// Histograms give the impurity at each edge between bins, and a floor for the cuts inside each bin.
// A bin's sorted rows are read only if its floor is below the best edge.
#pragma once

#include "cart/batch.hpp"
#include "cart/table.hpp"

namespace certboost::cart {

using NodeIndex = uint32_t;

struct Limits {
    bool by_entropy;
    size_t min_rows;
    double min_weight;
};

// A node's rows, for each class that it has any of.
struct NodeRows {
    NodeIndex node;
    std::vector<std::span<const RowIndex>> rows;
    std::vector<double> weights;
    size_t n_rows = 0;
    double weight = 0;
};

// What a tree knows of a row. `place` is its class's, among those of the node being searched.
struct RowState {
    double weight;
    NodeIndex node;
    uint32_t place;
};

// Values up to `most` go left. Of equal impurities, the lowest column and then value is best.
struct Cut {
    double impurity = INFINITY;
    uint32_t column = 0;
    float most = 0;
    auto operator<=>(const Cut&) const = default;
};

// One thread's search. Call `start`, then `scan` for each group, then `open_bins`.
class alignas(64) Search {
public:
    Search(const Table& table, Limits limits, std::span<const RowState> states)
        : table_(table), limits_(limits), states_(states) {}

    void start(const NodeRows& node);
    void scan(const Group& group);
    // Takes the best cut that any thread's scans found, and looks for better in the bins of its
    // own.
    void open_bins(Cut best_edge);

    [[nodiscard]] Cut best() const { return best_; }

private:
    struct alignas(16) Cell {
        double weight = 0, count = 0;
    };
    struct MixedBin {
        double floor;
        uint32_t column, bin;
        size_t n_left;
        size_t first_weight;  // Where `left_weights_` has the classes' weights on its left.
    };

    void fill_histograms(const Group& group);
    void scan_column(uint32_t index, Cell* cells, size_t stride, auto n_classes);
    void open(const MixedBin& bin);
    void offer_cut(uint32_t column, float most, bool is_allowed, const double* left,
                   auto n_classes);
    [[nodiscard]] bool allows(size_t n_left) const;
    [[nodiscard]] bool may_beat(double floor, Cut cut) const;
    void settle_cuts();
    void settle_bins();

    const Table& table_;
    Limits limits_;
    std::span<const RowState> states_;
    const NodeRows* node_ = nullptr;
    Cut best_;

    std::vector<Cell> histograms_;
    std::vector<double> left_;
    std::vector<Entry> entries_;

    size_t n_cuts_ = 0, n_bins_ = 0;
    std::array<Cut, kBatchSize> cuts_;
    std::array<MixedBin, kBatchSize> bins_;
    std::vector<Lanes> left_of_cuts_, left_of_bins_, inside_bins_;

    std::vector<MixedBin> promising_;
    std::vector<double> left_weights_;
};

}  // namespace certboost::cart
