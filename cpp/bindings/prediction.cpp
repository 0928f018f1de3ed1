#include "bindings/arrays.hpp"
#include "bindings/signals.hpp"
#include "prediction/hashes.hpp"
#include "prediction/scores.hpp"
#include "prediction/shapley.hpp"

namespace certboost {

namespace {

using namespace prediction;
using namespace nb::literals;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// Keeps alive the arrays that its view points into.
struct HeldRows : Rows {
    std::array<nb::ndarray<nb::ro>, 3> arrays;
};

template <class Number>
void hold_dense(HeldRows* self, nb::ndarray<const Number, nb::ndim<2>, nb::device::cpu> X) {
    require(uintptr_t(X.data()) % alignof(Number) == 0, "the rows must be aligned in memory");
    const DenseRows<Number> cells{X.data(), X.stride(0), X.stride(1)};
    new (self) HeldRows{{X.shape(0), X.shape(1), cells}, {nb::ndarray<nb::ro>(X)}};
}

void hold_sparse(HeldRows* self, In<double> values, In<int32_t> columns, In<int64_t> row_start,
                 size_t n_columns) {
    require(values.size() == columns.size() && row_start.size(), "the sparse arrays do not agree");
    const SparseRows cells{span_of(values), span_of(columns), span_of(row_start)};
    using Held = nb::ndarray<nb::ro>;
    new (self) HeldRows{{row_start.size() - 1, n_columns, cells},
                        {Held(values), Held(columns), Held(row_start)}};
}

void copy_trees(Trees* self, size_t n_outputs, In<int32_t> tree_start, In<int32_t> feature,
                In<double> threshold, In<uint8_t> missing_left, In<int32_t> left,
                In<int32_t> level_start, In<int32_t> levels, In<double> points, In<int32_t> output,
                In<double> cover) {
    new (self) Trees({span_of(tree_start), span_of(feature), span_of(threshold),
                      span_of(missing_left), span_of(left), span_of(level_start), span_of(levels),
                      span_of(points), span_of(output), span_of(cover)},
                     n_outputs);
}

template <class T, size_t n_axes>
std::span<T> shaped(const Out<T, n_axes>& array, std::array<size_t, n_axes> shape) {
    for (size_t axis = 0; axis < n_axes; ++axis) {
        require(array.shape(axis) == shape[axis], "the array for the result has the wrong shape");
    }
    return span_of(array);
}

bool score(const Scorer& scorer, const HeldRows& rows, Out<double, 2>& scores, bool vet,
           size_t n_threads) {
    Pool pool(std::min(n_threads, rows.n_rows), check_signals);
    return scorer.score(rows, shaped<double, 2>(scores, {rows.n_rows, scorer.trees().n_outputs()}),
                        vet, pool);
}

bool score_few(const Trees& trees, const HeldRows& rows, Out<double, 2>& scores, bool vet) {
    return score_by_walking(trees, rows,
                            shaped<double, 2>(scores, {rows.n_rows, trees.n_outputs()}), vet);
}

void rounds(const Trees& trees, const HeldRows& rows, Out<double, 3>& scores) {
    const size_t n_trees = trees.roots().size(), n_rounds = scores.shape(0);
    require(n_rounds && n_trees % n_rounds == 0, "the trees must divide evenly among the rounds");
    score_rounds(trees, rows, n_trees / n_rounds,
                 shaped<double, 3>(scores, {n_rounds, rows.n_rows, trees.n_outputs()}));
}

void leaves(const Trees& trees, const HeldRows& rows, Out<int32_t, 2>& found) {
    find_leaves(trees, rows, shaped<int32_t, 2>(found, {rows.n_rows, trees.roots().size()}));
}

void shapley(const Trees& trees, const HeldRows& rows, Out<double, 3>& totals, In<double>& points,
             In<double>& weights) {
    const std::array shape{trees.features().size(), trees.n_outputs(), rows.n_rows};
    add_shapley(trees, rows, {span_of(points), span_of(weights)}, shaped(totals, shape));
}

void hashes(const HeldRows& rows, Out<uint64_t>& totals, In<uint64_t>& keys) {
    add_hashes(rows, span_of(keys), shaped<uint64_t, 1>(totals, {rows.n_rows}));
}

}  // namespace

void bind_prediction(nb::module_& module) {
    const auto rows = "rows"_a;
    const auto out = "out"_a.noconvert();
    nb::class_<HeldRows>(module, "Rows")
        .def("__init__", hold_dense<double>)
        .def("__init__", hold_dense<float>)
        .def("__init__", hold_sparse)
        .def("add_hashes", hashes, out, "keys"_a, WithoutGil());
    nb::class_<Trees>(module, "Trees")
        .def("__init__", copy_trees)
        .def_prop_ro("depth", &Trees::depth)
        .def("score", score_few, rows, out, "vet"_a, WithoutGil())
        .def("score_rounds", rounds, rows, out, WithoutGil())
        .def("find_leaves", leaves, rows, out, WithoutGil())
        .def("add_shapley", shapley, rows, out, "points"_a, "weights"_a, WithoutGil());
    nb::class_<Scorer>(module, "Scorer")
        .def(nb::init<const Trees&>(), nb::keep_alive<1, 2>())
        .def("score", score, rows, out, "vet"_a, "n_threads"_a, WithoutGil());
}

}  // namespace certboost
