// Shapley values of a sum of trees, where an unknown feature follows the training rows' shares.
//
// For one leaf, let z_j be the share of rows that pass the path's tests on feature j, and o_j be 1
// if this row passes them, else 0. With f_j(t) = z_j (1 - t) + o_j t, the leaf gives feature i
//
//     value * ∫ (o_i - z_i) / f_i(t) * Π_j f_j(t) dt,  over 0 <= t <= 1,
//
// because Shapley's weights are Beta integrals. The integrand is a polynomial of degree below the
// tree's depth, so a few Gauss-Legendre points give it exactly. Both the product and the quotient
// (the `credit`) are built up edge by edge, for a block of rows at a time.
#pragma once

#include "prediction/rows.hpp"
#include "prediction/trees.hpp"

namespace certboost::prediction {

// A rule on [0, 1], with at least half as many points as the trees are deep.
struct Quadrature {
    std::span<const double> points, weights;
};

// Adds to `totals`, shape (n_slots, n_outputs, n_rows).
void add_shapley(const Trees& trees, const Rows& rows, Quadrature rule, std::span<double> totals);

}  // namespace certboost::prediction
