// Scores every cut between the bins of a group of features, a line of slots at a time.
#pragma once

#include "training/criteria.hpp"
#include "training/slots.hpp"

namespace certboost::training {

using Lanes = std::array<double, kLanes>;

// A tile is this many consecutive bins. Its peak bounds all cuts in it, so that a later look at one
// feature can pass over most of them.
constexpr size_t kBinsInATile = 16;

inline size_t count_tiles(size_t n_slots) { return divide_up(n_slots - 1, kBinsInATile); }

// Returns each feature's best score between bins, and writes each tile's peaks. `has_inner_cuts` is
// by slot, or empty if cuts lie only between bins.
Lanes scan_group(const NodeSums& node, Criterion criterion, const Group& group,
                 std::span<const uint8_t> has_inner_cuts, std::span<Lanes> peaks);

}  // namespace certboost::training
