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

// What is known of a group's features in one node.
struct Standing {
    Lanes scores;  // the best so far
    Lanes bounds;  // of features with levels

    // Of each feature, the first bin with a cut that could tie with its score.
    std::array<Code, kLanes> firsts;
};

// A group, and how its features are searched: in vectors, one by one, or as levels if need be.
struct Route {
    const Group& group;
    size_t first_tile;
    LaneSet scanned = 0, walked = 0, of_levels = 0;
};

// Writes the best score between bins of each scanned feature, and its tiles' peaks.
// `has_inner_cuts` is by slot, or empty if cuts lie only between bins.
void scan_groups(const NodeSums& node, Criterion criterion, std::span<const Route> routes,
                 std::span<const uint8_t> has_inner_cuts, Standing* standings, Lanes* peaks);

}  // namespace certboost::training
