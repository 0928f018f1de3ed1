// Sums a node's rows on each side of its drawn cuts, without a histogram of all the bins.
//
// With one cut for each feature, a comparison and a masked addition serve eight features at once,
// and there are no bins to clear, subtract or search. The result is a folded histogram: a numeric
// feature has its missing rows in slot 0, and those left of its cut in slot 1. Levels keep their
// slots. The cuts are those that a full histogram gives, so the choice between the two is one of
// speed alone.
#pragma once

#include "training/table.hpp"
#include "training/weights.hpp"

namespace certboost::training {

class Folder {
public:
    [[nodiscard]] static bool can_fold(const Table& table);
    explicit Folder(const Table& table);

    // A band is a few groups, whose codes lie side by side in each row.
    [[nodiscard]] size_t n_bands() const {
        return divide_up(table_.slots().groups().size(), kWidth);
    }
    [[nodiscard]] std::span<const Group> groups(size_t band) const;

    // The work of folding one row, and what a full histogram's plane costs more.
    [[nodiscard]] double work_of_a_row() const { return work_of_a_row_; }
    [[nodiscard]] double work_spared() const { return work_spared_; }

    struct Input {
        std::span<const Addition> additions;
        const Partition& partition;
        std::span<const uint8_t> is_drawn;  // for each feature
        Chance chance;
    };
    void fold(size_t band, const Input& input, Histogram& histogram) const;

private:
    static constexpr size_t kWidth = 4;
    using Band = std::array<uint8_t, kWidth * kLanes>;

    template <size_t n_groups>
    void fold_numbers(size_t band, const Input& input, Histogram& histogram) const;
    void add_levels(uint32_t feature, const Input& input, Histogram& histogram) const;

    const Table& table_;
    Buffer<Band> codes_;  // band by band, and row by row; 1 for levels
    double work_of_a_row_ = 0, work_spared_ = 0;
};

}  // namespace certboost::training
