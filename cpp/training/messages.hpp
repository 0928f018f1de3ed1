// What passes between the training loop and rows that lie elsewhere.
#pragma once

#include "training/types.hpp"

namespace certboost::training {

// "add" adds `step` times the tree to the scores and opens the next tree, "open" only opens one,
// "error" sums the weight of the rows that the tree gets wrong, and "wait" does nothing more.
enum class Then { open, wait, error, add };

// The growing tree, and what to do with it. First the `parents` are divided, in order.
struct Request {
    // A row of `nodes`. The feature of a node with no split is -1.
    enum Field { feature, last_left, missing_left, open, vote, n_fields };

    Then then = Then::open;
    std::vector<int32_t> nodes;
    std::vector<double> values;  // of each node as a leaf
    std::vector<uint32_t> parents;
    std::vector<uint8_t> goes_right;  // for each slot, of each parent that splits on levels
    double step = 0;
};

// Sums over some rows. The weights in `mass`, `wrong` and `sums` are in units of exp(`log_unit`).
struct Reply {
    double log_unit = 0, mass = 0, wrong = 0, log_loss = 0, least_score = 0;

    // The rows in each node of the request's tree.
    std::vector<int64_t> counts;

    // For each node that is now to be searched, the planes of weights, and then one of counts if
    // leaves have a least size. A plane has each feature's slots in turn.
    std::vector<double> sums;
};

}  // namespace certboost::training
