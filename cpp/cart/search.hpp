// Find a node's best split.
//
// Histograms give the impurity at each edge between bins, and a floor for the cuts inside each bin.
// A bin's sorted rows are read only if its floor is below the best edge.
#pragma once

#include "cart/batch.hpp"
#include "cart/histograms.hpp"

namespace certboost::cart {

struct Limits {
    bool by_entropy;
    size_t min_rows;
    double min_weight;
};

// Values up to `most` go left. Of equal impurities, the lowest column and then value is best.
struct Cut {
    double impurity = INFINITY;
    uint32_t column = 0;
    float most = 0;
    auto operator<=>(const Cut&) const = default;
};

// One thread's search. Call `start`, then `fill` and `scan` for each group, then `open_bins`.
class alignas(64) Search {
public:
    Search(const Table& table, Limits limits, std::span<const RowState> states)
        : table_(table), limits_(limits), states_(states) {}

    void start(const NodeRows& node);
    void fill(const Group& group, Source source);
    void scan(const Group& group);
    // Takes the best cut that any thread's scans found, and looks for better in the bins of its
    // own.
    void open_bins(Cut best_edge);

    [[nodiscard]] Cut best() const { return best_; }

private:
    struct MixedBin {
        double floor;
        uint32_t column, bin;
        size_t n_left;
        size_t first_weight;  // Where `left_weights_` has the classes' weights on its left.
    };

    std::span<const uint32_t> occupied_bins(const Column& column, const Cell* cells, size_t stride,
                                            auto n_classes);
    void scan_column(uint32_t index, Cell* cells, size_t stride, auto n_classes);
    void offer_bin(MixedBin bin, const Cell* cells, size_t stride, auto n_classes);
    void open(const MixedBin& bin);
    void offer_cut(uint32_t column, float most, const double* left, auto n_classes);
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
    std::vector<uint32_t> occupied_;
    std::vector<Entry> entries_;

    size_t n_cuts_ = 0, n_bins_ = 0;
    std::array<Cut, kBatchSize> cuts_;
    std::array<MixedBin, kBatchSize> bins_;
    std::vector<Lanes> left_of_cuts_, left_of_bins_, inside_bins_;

    std::vector<MixedBin> promising_;
    std::vector<double> left_weights_;
};

}  // namespace certboost::cart
