// Sorts a column's entries by value, with missing values last.
#pragma once

#include "training/matrix.hpp"

namespace certboost::training {

// Keeps its scratch memory from column to column.
class Sorter {
public:
    void sort(Entries& entries);

private:
    void sort_keys(std::span<const double> values);
    void sort_by_radix();

    // The high half of an item orders it roughly, and the low half is its entry.
    Buffer<uint64_t> items_, spare_;
    std::vector<uint32_t> counts_;
    Entries sorted_;
};

}  // namespace certboost::training
