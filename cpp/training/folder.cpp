#include "training/folder.hpp"

#include <cstring>
#include <utility>

#include "base/instructions.hpp"

namespace certboost::training {
namespace {

using Amounts = std::array<Amount, kLanes>;

// Each lane's sum over the rows whose code is at most its cut.
template <size_t n_groups, class Band>
std::array<Amounts, n_groups> sum_up_to(const Band& cuts, const Band* codes,
                                        std::span<const Row> rows, const Amount* amounts) {
    // A lane compares its own byte of a group's word where that lies.
    std::array<uint64_t, kLanes> bytes;
    std::array<std::array<uint64_t, kLanes>, n_groups> limits;
    for (size_t lane = 0; lane < kLanes; ++lane) bytes[lane] = uint64_t{0xff} << 8 * lane;
    const auto word_of = [](const Band& band, size_t group) {
        uint64_t word;
        std::memcpy(&word, &band[group * kLanes], sizeof word);
        return word;
    };
    for (size_t group = 0; group < n_groups; ++group) {
        const uint64_t word = word_of(cuts, group);
        CERTBOOST_LANES
        for (size_t lane = 0; lane < kLanes; ++lane) limits[group][lane] = word & bytes[lane];
    }
    std::array<Amounts, n_groups> sums{};
    for (size_t at = 0; at < rows.size(); ++at) {
        const Amount amount = amounts[at];
#pragma GCC unroll 4
        for (size_t group = 0; group < n_groups; ++group) {
            const uint64_t word = word_of(codes[rows[at]], group);
            CERTBOOST_LANES
            for (size_t lane = 0; lane < kLanes; ++lane) {
                const Amount sum = sums[group][lane];
                sums[group][lane] =
                    (word & bytes[lane]) <= limits[group][lane] ? sum + amount : sum;
            }
        }
    }
    return sums;
}

// Of some rows' codes in two groups. Less one, the code of a missing value wraps around.
struct Extent {
    static constexpr size_t kSize = 2 * kLanes;
    using Bytes [[gnu::vector_size(kSize)]] = uint8_t;

    Bytes least = ~Bytes{}, lowest_less_one = ~Bytes{}, highest{};

    void widen(const uint8_t* row) {
        Bytes codes;
        std::memcpy(&codes, row, sizeof codes);
        const auto smaller = [](Bytes one, Bytes other) { return one < other ? one : other; };
        least = smaller(least, codes);
        lowest_less_one = smaller(lowest_less_one, codes - 1);
        highest = codes > highest ? codes : highest;
    }
};

template <size_t n_groups, class Band>
std::array<Extent, 2> find_extents(const Band* codes, const Folder::Input& input) {
    Extent first, second;
    for (uint32_t seen = ~0u; const Addition& addition : input.additions) {
        if (std::exchange(seen, addition.range.begin) == addition.range.begin) continue;
        for (const Row row : input.partition.rows(addition.range)) {
            first.widen(codes[row].data());
            if constexpr (n_groups > 2) second.widen(codes[row].data() + Extent::kSize);
        }
    }
    return {first, second};
}

}  // namespace

bool Folder::can_fold(const Table& table) {
    const auto fits = [](const Bins& bins) { return bins.n_levels || bins.n_slots() <= 256; };
    return table.columns().is_dense() && std::ranges::all_of(table.columns().bins(), fits);
}

Folder::Folder(const Table& table) : table_(table), codes_(n_bands() * table.n_rows()) {
    std::memset(codes_.data(), 1, codes_.size() * sizeof(Band));
    Codes unused;
    for (size_t at = 0; const Group& group : table.slots().groups()) {
        Band* rows = &codes_[at / kWidth * table.n_rows()];
        work_of_a_row_ += at % kWidth ? 1 : 2;
        for (size_t lane = 0; lane < group.n_features; ++lane) {
            const uint32_t feature = group.features[lane];
            const Bins& bins = table.columns().bins()[feature];
            if (bins.n_levels) {
                work_of_a_row_ += 1.5;
                continue;
            }
            work_spared_ += 15 + 2 * bins.n_slots();
            const auto& own = std::get<Buffer<uint8_t>>(table.columns().codes(feature, unused));
            for (size_t row = 0, place = at % kWidth * kLanes + lane; const uint8_t code : own)
                rows[row++][place] = code;
        }
        ++at;
    }
}

std::span<const Group> Folder::groups(size_t band) const {
    const auto rest = std::span(table_.slots().groups()).subspan(band * kWidth);
    return rest.first(std::min(kWidth, rest.size()));
}

void Folder::fold(size_t band, const Input& input, Histogram& histogram) const {
    const auto own = groups(band);
    dispatch([&](auto) {
        if (own.size() == 1) return fold_numbers<1>(band, input, histogram);
        if (own.size() == 2) return fold_numbers<2>(band, input, histogram);
        if (own.size() == 3) return fold_numbers<3>(band, input, histogram);
        fold_numbers<kWidth>(band, input, histogram);
    });
    for (const Group& group : own) {
        for (const uint32_t feature : std::span(group.features).first(group.n_features)) {
            if (table_.columns().bins()[feature].n_levels && input.is_drawn[feature])
                add_levels(feature, input, histogram);
        }
    }
}

template <size_t n_groups>
void Folder::fold_numbers(size_t band, const Input& input, Histogram& histogram) const {
    const Band* codes = &codes_[band * table_.n_rows()];
    const Group* own = groups(band).data();
    const auto extents = find_extents<n_groups>(codes, input);
    Band cuts{};
    bool has_missing = false;
    for (size_t group = 0; group < n_groups; ++group) {
        const Extent& extent = extents[group / 2];
        for (size_t lane = 0; lane < own[group].n_features; ++lane) {
            const size_t at = group * kLanes + lane, feature = own[group].features[lane];
            const Code highest = std::max<Code>(extent.highest[at % Extent::kSize], 1);
            const Code lowest =
                std::min<Code>(extent.lowest_less_one[at % Extent::kSize] + 1, highest);
            has_missing |= extent.least[at % Extent::kSize] == kMissing;
            cuts[at] = histogram.cuts[feature] = input.chance.cut(feature, lowest, highest);
        }
        for (size_t plane = 0; own[group].stride == kLanes && plane < histogram.totals.size();
             ++plane)
            std::fill_n(histogram.plane(plane) + own[group].start, 2 * kLanes, 0);
    }
    for (const Addition& addition : input.additions) {
        const auto rows = input.partition.rows(addition.range);
        const auto left = sum_up_to<n_groups>(cuts, codes, rows, addition.amounts);
        const auto missing = has_missing
                                 ? sum_up_to<n_groups>(Band{}, codes, rows, addition.amounts)
                                 : decltype(left){};
        for (size_t group = 0; group < n_groups; ++group) {
            if (own[group].stride != kLanes) continue;
            Amount* lines = histogram.plane(addition.plane) + own[group].start;
            CERTBOOST_LANES
            for (size_t lane = 0; lane < kLanes; ++lane) {
                lines[lane] += missing[group][lane];
                lines[kLanes + lane] += left[group][lane] - missing[group][lane];
            }
        }
    }
}

void Folder::add_levels(uint32_t feature, const Input& input, Histogram& histogram) const {
    const Place place = table_.slots().places()[feature];
    for (size_t plane = 0; plane < histogram.totals.size(); ++plane) {
        Amount* cells = histogram.plane(plane);
        for (size_t code = 0; code < place.n_slots; ++code) cells[place[code]] = 0;
    }
    const auto add = [&, place](const auto& by_row) {
        const auto* codes = by_row.data();
        for (const Addition& addition : input.additions) {
            Amount* cells = histogram.plane(addition.plane);
            const Amount* amount = addition.amounts;
            for (const Row row : input.partition.rows(addition.range))
                cells[place[codes[row]]] += *amount++;
        }
    };
    Codes unused;
    std::visit(add, table_.columns().codes(feature, unused));
}

}  // namespace certboost::training
