// A set of up to 512 rows, as bits. One instruction then deals with hundreds of rows.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace certboost::prediction {

constexpr size_t kSetRows = 512, kSetWords = 8;

// Row 64b + 8c + w is bit 8c + b of word w. Neighbouring rows thus lie in neighbouring lanes of a
// vector, and `spell_out` need only move bits within their bytes.
struct alignas(64) RowSet {
    std::array<uint64_t, kSetWords> words;

    static constexpr uint64_t bit_of(size_t row) { return uint64_t{1} << ((row & 56) + row / 64); }

    void insert(size_t row) { words[row % kSetWords] |= bit_of(row); }

    // Sets word w to `word(w)`, which may read word w of any set. The pragmas keep it in vectors.
    void assign(auto word) {
#if !defined(__clang__)
#pragma GCC ivdep
#pragma GCC unroll 4
#endif
        for (size_t w = 0; w < kSetWords; ++w) words[w] = word(w);
    }

    uint64_t operator[](size_t w) const { return words[w]; }
};

// Where `spell_out` puts a row: among the same 64, but in another order.
constexpr size_t place_of(size_t row) { return row / 64 * 64 + row % 8 * 8 + row / 8 % 8; }

// Turns eight sets into a byte for each row, in place. Its bit k says whether set k had the row.
inline std::span<const uint8_t, kSetRows> spell_out(std::span<RowSet, 8> sets) {
    static_assert(std::endian::native == std::endian::little);
    const auto exchange = [&](size_t apart, uint64_t low_bits) {
#pragma GCC unroll 4
        for (size_t pair = 0; pair < 4; ++pair) {
            RowSet& low = sets[pair / apart * 2 * apart + pair % apart];
            RowSet &high = (&low)[apart], changed;
            changed.assign([&](size_t w) { return (low[w] >> apart ^ high[w]) & low_bits; });
            low.assign([&](size_t w) { return low[w] ^ changed[w] << apart; });
            high.assign([&](size_t w) { return high[w] ^ changed[w]; });
        }
    };
    exchange(1, 0x5555555555555555);
    exchange(2, 0x3333333333333333);
    exchange(4, 0x0F0F0F0F0F0F0F0F);
    return std::span<const uint8_t, kSetRows>(reinterpret_cast<uint8_t*>(sets.data()), kSetRows);
}

}  // namespace certboost::prediction
