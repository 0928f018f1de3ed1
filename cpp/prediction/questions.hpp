// The distinct things that splits ask of a row, each answered once for all the trees.
#pragma once

#include <vector>

#include "prediction/block.hpp"
#include "prediction/row_set.hpp"

namespace certboost::prediction {

// Is the value this level? Or is it above this threshold, or else missing and sent right?
struct Question {
    Slot slot;
    bool on_levels;
    double bar;
    bool missing_right;
    auto operator<=>(const Question&) const = default;
};

class Questions {
public:
    Questions() = default;
    // Also gives the number of the answer to each of `asked`, which may repeat.
    Questions(std::span<const Question> asked, std::vector<uint32_t>& numbers);

    // Takes the block that begins at row `first` of the set. The first block starts afresh.
    void read(const Block& block, size_t first, std::vector<RowSet>& answers) const;
    // After the last block, makes each answer the set of the rows that say yes.
    void finish(std::span<RowSet> answers) const;

private:
    // The questions about one feature, by ascending bar. Answer `first` is scratch, those to the
    // bars follow it, and the last is the set of missing rows.
    struct Subject {
        Slot slot;
        bool on_levels;
        uint32_t first;
        std::vector<double> bars;
        std::vector<uint64_t> missing_right;  // All bits or none.

        [[nodiscard]] bool has_few_bars() const;
        void compare(const double* values, size_t first_row, RowSet* answers) const;
        void search(const double* values, size_t first_row, RowSet* answers) const;
    };

    std::vector<Subject> subjects_;
    uint32_t n_answers_ = 0;
};

}  // namespace certboost::prediction
