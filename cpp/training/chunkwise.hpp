// Passes over the rows' weights, in vectors and threads, whose sums do not depend on either.
#pragma once

#include <numeric>

#include "base/instructions.hpp"
#include "training/weights.hpp"

namespace certboost::training {

// The sum of `term(row)`, which may also write to the row's own entries.
template <class Term>
double sum_over(Range rows, Term term) {
    std::array<double, kLanes> sums{};
    size_t row = rows.begin;
    for (; row + kLanes <= rows.end; row += kLanes) {
        CERTBOOST_LANES
        for (size_t lane = 0; lane < kLanes; ++lane) sums[lane] += term(row + lane);
    }
    for (; row < rows.end; ++row) sums[0] += term(row);
    return std::accumulate(sums.begin(), sums.end(), 0.0);
}

// Each chunk's `visit(chunk)`.
template <class Visit>
std::vector<double> map_chunks(std::span<const Piece> chunks, double work, Pool& pool,
                               Visit visit) {
    std::vector<double> results(chunks.size());
    pool.run(chunks.size(), work, [&](size_t at, size_t) {
        results[at] = dispatch([&](auto) { return visit(chunks[at]); });
    });
    return results;
}

inline double sum_of(std::span<const double> terms) {
    return std::accumulate(terms.begin(), terms.end(), 0.0);
}

}  // namespace certboost::training
