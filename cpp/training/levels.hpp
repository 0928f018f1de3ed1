// The order in which a categorical feature's levels are cut.
#pragma once

#include "training/criteria.hpp"
#include "training/slots.hpp"

namespace certboost::training {

class LevelSorter {
public:
    // Sorts the codes that have rows, so that the best set of them is among the first few. That
    // holds for two classes, and for the least error with any number. For Gini with more than two
    // classes it is a heuristic. `response` is the node's own.
    std::span<const Code> sort(const NodeSums& node, const Place& place, double response);

private:
    std::vector<uint64_t> keys_;
    std::vector<Code> codes_;
};

}  // namespace certboost::training
