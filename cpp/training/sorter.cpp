#include "training/sorter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace certboost::training {
namespace {

constexpr size_t kShortestForRadix = 128;
constexpr size_t kLongestForBytes = 4096;

// A whole number that sorts as the value does. Both zeros have one key.
uint64_t key_of(double value) {
    const auto bits = std::bit_cast<int64_t>(value + 0.0);
    const uint64_t key = bits ^ ((bits >> 63) | std::numeric_limits<int64_t>::min());
    return std::isnan(value) ? ~uint64_t{0} : key;
}

uint32_t entry_of(uint64_t item) { return static_cast<uint32_t>(item); }

}  // namespace

void Sorter::sort(Entries& entries) {
    const size_t n = entries.values.size();
    if (std::ranges::is_sorted(entries.values, {}, key_of)) return;
    sort_keys(entries.values);
    sorted_.values.resize(n);
    sorted_.rows.resize(n);
    const bool has_every_row = entries.rows.back() + size_t{1} == n;
    for (size_t at = 0; at < n; ++at) {
        const uint32_t entry = entry_of(items_[at]);
        sorted_.values[at] = entries.values[entry];
        sorted_.rows[at] = has_every_row ? entry : entries.rows[entry];
    }
    // Values that differ only in their last bits have equal keys, and may still be out of order.
    for (size_t at = 1; at < n; ++at) {
        if (!(sorted_.values[at] < sorted_.values[at - 1])) continue;
        size_t begin = at - 1, end = at + 1;
        while (begin > 0 && (items_[begin - 1] ^ items_[at]) >> 32 == 0) --begin;
        while (end < n && (items_[end] ^ items_[at]) >> 32 == 0) ++end;
        std::ranges::sort(items_.begin() + begin, items_.begin() + end, {}, [&](uint64_t item) {
            return std::pair(key_of(entries.values[entry_of(item)]), item);
        });
        for (at = begin; at < end; ++at) {
            sorted_.values[at] = entries.values[entry_of(items_[at])];
            sorted_.rows[at] = entries.rows[entry_of(items_[at])];
        }
    }
    std::swap(entries.values, sorted_.values);
    std::swap(entries.rows, sorted_.rows);
}

void Sorter::sort_keys(std::span<const double> values) {
    items_.resize(values.size());
    for (size_t at = 0; at < values.size(); ++at) items_[at] = key_of(values[at]) >> 32 << 32 | at;
    if (values.size() < kShortestForRadix) {
        std::ranges::sort(items_);
    } else {
        sort_by_radix();
    }
}

void Sorter::sort_by_radix() {
    const size_t digit_bits = items_.size() <= kLongestForBytes ? 8 : 11;
    const size_t n_digits = divide_up(32, digit_bits), base = size_t{1} << digit_bits;
    const auto digit = [=](uint64_t item, size_t place) {
        return item >> (32 + place * digit_bits) & (base - 1);
    };
    counts_.assign(n_digits * base, 0);
    for (const uint64_t item : items_) {
        for (size_t place = 0; place < n_digits; ++place)
            ++counts_[place * base + digit(item, place)];
    }
    spare_.resize(items_.size());
    for (size_t place = 0; place < n_digits; ++place) {
        uint32_t* next = &counts_[place * base];
        if (next[digit(items_[0], place)] == items_.size()) continue;
        std::exclusive_scan(next, next + base, next, uint32_t{0});
        for (const uint64_t item : items_) spare_[next[digit(item, place)]++] = item;
        std::swap(items_, spare_);
    }
}

}  // namespace certboost::training
