#include "prediction/hashes.hpp"

#include <bit>
#include <cmath>

#include "base/instructions.hpp"

namespace certboost::prediction {

namespace {

// In single precision, so that a row is still recognised after a trip through text or float32.
uint64_t hash_cell(double x, uint64_t key) {
    const float single = float(x) + 0.0f;  // Adding 0 turns -0 into 0.
    const uint64_t mixed =
        (std::isnan(single) ? 0x7FC00000 : std::bit_cast<uint32_t>(single)) * key;
    return (mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93;
}

template <class Number>
uint64_t hash_row(const DenseRows<Number>& rows, size_t row, std::span<const uint64_t> keys) {
    uint64_t total = 0;
    for (size_t column = 0; column < keys.size(); ++column)
        total += hash_cell(rows.at(row, column), keys[column]);
    return total;
}

uint64_t hash_row(const SparseRows& rows, size_t row, std::span<const uint64_t> keys) {
    uint64_t total = 0;
    rows.for_each_cell(row, [&](uint32_t column, double x) {
        require(column < keys.size(), "a sparse cell lies outside its matrix");
        total += hash_cell(x, keys[column]);
    });
    return total;
}

}  // namespace

void add_hashes(const Rows& rows, std::span<const uint64_t> keys, std::span<uint64_t> hashes) {
    require(keys.size() == rows.n_columns, "there must be a key for each column");
    std::visit(
        [&](const auto& cells) {
            dispatch([&](auto) {
                for (size_t row = 0; row < rows.n_rows; ++row)
                    hashes[row] += hash_row(cells, row, keys);
            });
        },
        rows.cells);
}

}  // namespace certboost::prediction
