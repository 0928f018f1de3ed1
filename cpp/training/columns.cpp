#include "training/columns.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/require.hpp"

namespace certboost::training {
namespace {

// Listing only the unusual cells pays when fewer than this share of them remain.
constexpr double kListedBelow = 0.3;
constexpr size_t kFewCells = size_t{1} << 21;
constexpr size_t kRowsInAPart = 8192, kRowsAtOnce = 128, kColumnsInAPart = 32;

// Finer bins prune better, but take longer to search. Among many columns the best cut stands out
// further, so coarser bins prune as well.
Fineness exact_fineness(size_t n_rows, size_t n_columns) {
    const double columns = std::min<size_t>(n_columns, 5000);
    const double wanted = std::min(6 * std::sqrt(n_rows / std::sqrt(columns)), 8000.0);
    // Bins that one byte can number are cheap, unless there are very many columns.
    const double boost = std::clamp(2000 / columns, 1.0, 4.0);
    if (wanted < 320) return {255, static_cast<size_t>(n_rows / (boost * wanted)) + 1};
    return {10'000, static_cast<size_t>(n_rows / wanted) + 1};
}

void mark_inner_cuts(Column& column, std::span<const double> values, std::span<const Code> codes,
                     size_t n_slots) {
    for (uint32_t begin = 0, end; begin < values.size(); begin = end) {
        for (end = begin + 1; end < values.size() && codes[end] == codes[begin]; ++end) {
            column.rows[end - 1] |= values[end - 1] < values[end] ? kCutFollows : 0;
        }
        if (!(values[begin] < values[end - 1])) continue;
        column.inner.resize(n_slots);
        column.inner[codes[begin]] = {begin, end};
    }
}

void expand(std::span<const Row> rows, std::span<const Code> codes, Code usual, Codes& by_row) {
    std::visit(
        [&](auto& all) {
            if (rows.size() < all.size()) std::ranges::fill(all, usual);
            auto* out = all.data();
            for (size_t at = 0; at < rows.size(); ++at) out[rows[at] & ~kCutFollows] = codes[at];
        },
        by_row);
}

bool has_many_levels(const Bins& bins) { return bins.n_levels >= kMostLevelsInAGroup; }

}  // namespace

Columns::Columns(Matrix matrix, Binning binning, Pool& pool)
    : n_rows_(matrix.n_rows()),
      exact_(!binning.max_bins && binning.given.empty()),
      dense_(matrix.is_dense()),
      bins_(std::move(binning.given)),
      columns_(matrix.n_columns()),
      listed_(size()),
      by_row_(dense_ ? size() : 0) {
    const bool learns = bins_.empty(), sampled = learns && binning.sample && !exact_;
    for (size_t at = 0; learns && at < binning.n_levels.size(); ++at) {
        bins_.push_back({{}, binning.n_levels[at]});
    }
    check_bins(bins_);
    require(n_rows_ > 0, "a table must have a row");
    require(bins_.size() == size() && (!sampled || binning.sample->n_columns() == size()),
            "each column must be described once");
    require(binning.max_bins.value_or(2) >= 2 && binning.max_bins.value_or(2) < kMostSlots,
            "max_bins must be from 2 to 65,534");

    if (learns) {
        const Matrix& sample = sampled ? *binning.sample : matrix;
        const Fineness fineness =
            exact_ ? exact_fineness(n_rows_, size()) : Fineness{*binning.max_bins};
        read_columns(sample, pool, [&](size_t feature, Entries& entries, Scratch& scratch) {
            const bool is_numeric = !bins_[feature].n_levels;
            if (is_numeric) {
                scratch.sorter.sort(entries);
                bins_[feature].cuts = find_cuts(entries, sample.n_rows(), fineness);
            }
            if (!sampled) encode_entries(feature, entries, is_numeric, scratch.codes);
        });
    }
    if ((sampled || !learns) && dense_) {
        encode_dense(matrix, pool);
    } else if (sampled || !learns) {
        read_columns(matrix, pool, [&](size_t feature, Entries& entries, Scratch& scratch) {
            encode_entries(feature, entries, false, scratch.codes);
        });
    }
    if (exact_) values_ = std::move(matrix);
}

// Whole cache lines of a row are read at once, where the memory for that is small.
template <class Visit>
void Columns::read_columns(const Matrix& matrix, Pool& pool, Visit visit) {
    const size_t affordable =
        std::max(size() / (7 * pool.size()), kFewCells / (matrix.n_rows() + 1) / 4);
    const size_t width =
        std::clamp<size_t>(std::min(affordable, size() / pool.size()), 1, kColumnsInAPart);
    const size_t n_parts = divide_up(size(), width);
    std::vector<Scratch> scratches(pool.size());
    pool.run(n_parts, 10.0 * matrix.n_stored(), [&](size_t part, size_t thread) {
        Scratch& scratch = scratches[thread];
        const size_t first = part_start(size(), n_parts, part);
        const size_t count = part_start(size(), n_parts, part + 1) - first;
        scratch.entries.resize(width);
        matrix.read(first, std::span(scratch.entries).first(count));
        for (size_t at = 0; at < count; ++at) {
            visit(first + at, scratch.entries[at], scratch);
            if (thread == 0) pool.poll();
        }
    });
}

void Columns::encode_entries(size_t feature, const Entries& entries, bool is_sorted,
                             Buffer<Code>& codes) {
    const Bins& bins = bins_[feature];
    Column& column = columns_[feature];
    codes.resize(entries.values.size());
    if (is_sorted) {
        encode_sorted(bins, entries.values, codes.data());
    } else {
        Encoder(bins, codes.size()).encode(entries.values, codes.data());
    }
    column.usual = bins.code_of(entries.usual);
    listed_[feature] = codes.size() < kListedBelow * n_rows_ || has_many_levels(bins);
    if (dense_) {
        by_row_[feature] = make_codes(n_rows_, bins.n_slots());
        expand(entries.rows, codes, column.usual, by_row_[feature]);
    }
    const bool keeps_codes = listed_[feature] || !dense_, keeps_order = exact_ && is_sorted;
    if (keeps_codes) column.codes.assign(codes.begin(), codes.end());
    if (keeps_codes || keeps_order) column.rows.assign(entries.rows.begin(), entries.rows.end());
    if (keeps_order) mark_inner_cuts(column, entries.values, codes, bins.n_slots());
}

// Where the cuts are known, the table is read once, in the order in which it lies in memory.
void Columns::encode_dense(const Matrix& matrix, Pool& pool) {
    std::vector<Encoder> encoders;
    for (size_t feature = 0; feature < size(); ++feature) {
        encoders.emplace_back(bins_[feature], n_rows_);
        by_row_[feature] = make_codes(n_rows_, bins_[feature].n_slots());
    }
    const size_t n_bands = divide_up(size(), kColumnsInAPart);
    pool.run(
        n_bands * divide_up(n_rows_, kRowsInAPart), 3.0 * matrix.n_stored(),
        [&](size_t part, size_t) {
            const size_t first = part % n_bands * kColumnsInAPart,
                         top = part / n_bands * kRowsInAPart;
            const size_t last = std::min(first + kColumnsInAPart, size());
            const Row bottom = std::min(top + kRowsInAPart, n_rows_);
            std::array<double, kRowsAtOnce> values;
            std::array<Code, kRowsAtOnce> codes;
            for (Row begin = top, end; begin < bottom; begin = end) {
                end = std::min<Row>(begin + kRowsAtOnce, bottom);
                matrix.prefetch({end, std::min<Row>(end + kRowsAtOnce, bottom)}, first,
                                last - first);
                for (size_t feature = first; feature < last; ++feature) {
                    matrix.gather(feature, {begin, end}, values.data());
                    encoders[feature].encode({values.data(), end - begin}, codes.data());
                    std::visit(
                        [&](auto& all) { std::copy_n(codes.begin(), end - begin, &all[begin]); },
                        by_row_[feature]);
                }
            }
        });
    pool.run(size(), matrix.n_stored(), [&](size_t feature, size_t) { list_unusual(feature); });
}

void Columns::list_unusual(size_t feature) {
    Column& column = columns_[feature];
    const auto list = [&](const auto& all) {
        std::vector<size_t> counts(bins_[feature].n_slots());
        const size_t step = n_rows_ / 1000 + 1;
        for (size_t row = 0; row < n_rows_; row += step) counts[all[row]] += step;
        column.usual = std::ranges::max_element(counts) - counts.begin();
        listed_[feature] =
            counts[column.usual] > (1 - kListedBelow) * n_rows_ || has_many_levels(bins_[feature]);
        for (Row row = 0; listed_[feature] && row < n_rows_; ++row) {
            if (all[row] == column.usual) continue;
            column.rows.push_back(row);
            column.codes.push_back(all[row]);
        }
    };
    std::visit(list, by_row_[feature]);
}

void Columns::forget_entries() {
    if (!dense_) return;
    for (Column& column : columns_) {
        column.codes = std::vector<Code>();
        if (column.inner.empty()) column.rows = std::vector<Row>();
    }
}

const Codes& Columns::codes(size_t feature, Codes& scratch) const {
    if (dense_) return by_row_[feature];
    const Column& column = columns_[feature];
    scratch = make_codes(n_rows_, bins_[feature].n_slots());
    expand(column.rows, column.codes, column.usual, scratch);
    return scratch;
}

double Columns::threshold_after(size_t feature, size_t entry) const {
    const auto value = [&](size_t at) {
        return values_->at(columns_[feature].rows[at] & ~kCutFollows, feature);
    };
    return midpoint(value(entry), value(entry + 1));
}

}  // namespace certboost::training
