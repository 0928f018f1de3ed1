// Hash rows. A zero adds nothing to its row's hash, so dense and sparse rows hash alike.
//
// Saved models hold these hashes: changing anything here needs a new model format.
#pragma once

#include "prediction/rows.hpp"

namespace certboost::prediction {

// Takes a key for each column, and adds to a hash for each row.
void add_hashes(const Rows& rows, std::span<const uint64_t> keys, std::span<uint64_t> hashes);

}  // namespace certboost::prediction
