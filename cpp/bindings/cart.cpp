#include "base/require.hpp"
#include "bindings/arrays.hpp"
#include "bindings/signals.hpp"
#include "cart/tree.hpp"

namespace certboost {

namespace {

using namespace cart;
using namespace nb::literals;

void make_table(Table* self, size_t n_columns, const Table::Reader& read, const In<int32_t>& labels,
                size_t n_classes, size_t n_threads) {
    const nb::gil_scoped_release without_gil;
    Pool pool(n_threads, check_signals);
    new (self) Table(n_columns, read, span_of(labels), n_classes, pool);
}

// `columns` has shape (n_columns, n_rows).
void from_dense(Table* self, In<float, 2> columns, In<int32_t> labels, size_t n_classes,
                size_t n_threads) {
    const size_t n_rows = columns.shape(1);
    require(n_rows == labels.size(), "there must be a label for each row");
    const auto read = [&](size_t column) {
        std::vector<Entry> cells(n_rows);
        size_t n = 0;
        for (RowIndex row = 0; row < n_rows; ++row) {
            cells[n] = {columns(column, row), row};
            n += cells[n].value != 0;
        }
        return std::vector(cells.begin(), cells.begin() + n);
    };
    make_table(self, columns.shape(0), read, labels, n_classes, n_threads);
}

void from_sparse(Table* self, In<float> values, In<int32_t> rows, In<int64_t> starts,
                 In<int32_t> labels, size_t n_classes, size_t n_threads) {
    require(values.size() == rows.size() && starts.size(), "the sparse arrays do not agree");
    const auto read = [&](size_t column) {
        const auto start = size_t(starts(column)), end = size_t(starts(column + 1));
        require(start <= end && end <= values.size(), "a sparse column lies outside its matrix");
        std::vector<Entry> cells;
        for (size_t at = start; at < end; ++at) cells.push_back({values(at), RowIndex(rows(at))});
        return cells;
    };
    make_table(self, starts.size() - 1, read, labels, n_classes, n_threads);
}

nb::tuple grow(const Table& table, In<double> weights, const Options& options, size_t n_threads) {
    Tree tree;
    {
        const nb::gil_scoped_release without_gil;
        Pool pool(n_threads, check_signals);
        tree = grow_tree(table, span_of(weights), options, pool);
    }
    const size_t n_nodes = tree.left.size();
    return nb::make_tuple(to_numpy(std::move(tree.feature)), to_numpy(std::move(tree.threshold)),
                          to_numpy(std::move(tree.left)), to_numpy(std::move(tree.n_rows)),
                          to_numpy(std::move(tree.class_weights), {n_nodes, table.n_classes}),
                          to_numpy(std::move(tree.leaf_of_row)));
}

}  // namespace

void bind_cart(nb::module_& module) {
    nb::class_<Options>(module, "CartOptions")
        .def(nb::init<bool, size_t, size_t, size_t, size_t, double, double>(), "by_entropy"_a,
             "max_depth"_a, "max_leaves"_a, "min_rows_in_leaf"_a, "min_rows_to_split"_a,
             "min_weight_share"_a, "min_gain"_a);
    nb::class_<Table>(module, "CartTable")
        .def("__init__", from_dense)
        .def("__init__", from_sparse)
        .def("grow", grow);
}

}  // namespace certboost
