#include "training/table.hpp"

#include <algorithm>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace certboost::training {
namespace {

constexpr size_t kSlotsInABlock = size_t{1} << 15;
constexpr size_t kEntriesInABlock = size_t{1} << 31;

// Visiting a row's list costs about as much as this many additions.
constexpr double kCostOfAList = 10;

// glibc keeps the memory that sorting has freed, where it would add to the peak of a large fit.
void give_back_memory([[maybe_unused]] size_t n_rows) {
#ifdef __GLIBC__
    constexpr size_t kManyRows = 1 << 16;
    if (n_rows >= kManyRows) malloc_trim(0);
#endif
}

size_t count_entries(const Columns& columns, const Group& group) {
    size_t count = 0;
    for (size_t lane = 0; lane < group.n_features; ++lane) {
        count += columns[group.features[lane]].rows.size();
    }
    return count;
}

}  // namespace

Table::Table(Matrix matrix, Binning binning, Pool& pool)
    : columns_(std::move(matrix), std::move(binning), pool), slots_(columns_.size()) {
    give_back_memory(n_rows());
    const size_t n_dense = arrange_slots(pool);
    const auto plans = plan_blocks(n_dense, pool);
    blocks_.resize(plans.size());
    pool.run(plans.size(), 1.0 * n_rows() * columns_.size(), [&](size_t at, size_t) {
        blocks_[at] = at < n_dense ? make_dense_block(columns_, plans[at].front())
                                   : make_listed_block(columns_, plans[at]);
    });
    columns_.forget_entries();
    for (const auto& block : blocks_) cells_per_row_ += block->cells_per_row();
    has_inner_cuts_.resize(columns_.is_exact() ? slots_.size() : 0);
    for (size_t feature = 0; feature < columns_.size(); ++feature) {
        const auto& inner = columns_[feature].inner;
        for (size_t code = 0; code < inner.size(); ++code) {
            has_inner_cuts_[slots_.places()[feature][code]] = inner[code].size() > 0;
        }
    }
}

// Returns the number of dense groups, which come first.
size_t Table::arrange_slots(const Pool& pool) {
    const auto& bins = columns_.bins();
    std::vector<uint32_t> dense, listed, alone;
    double saved = 0;
    for (uint32_t feature = 0; feature < bins.size(); ++feature) {
        if (bins[feature].n_levels >= kMostLevelsInAGroup) {
            alone.push_back(feature);
        } else if (columns_.is_listed(feature)) {
            listed.push_back(feature);
            saved += 1 - 2.0 * columns_[feature].rows.size() / n_rows();
        } else {
            dense.push_back(feature);
        }
    }
    if (saved < kCostOfAList && alone.empty()) {
        dense.insert(dense.end(), listed.begin(), listed.end());
        listed.clear();
    }
    size_t n_groups = divide_up(dense.size(), kLanes);
    if (listed.empty() && pool.shares(0.1 * n_rows() * dense.size())) {
        n_groups = divide_up(n_groups, pool.size()) * pool.size();
    }
    const size_t width = n_groups ? divide_up(dense.size(), n_groups) : 1;
    slots_.arrange(bins, dense, width, kMostSlots);
    const size_t n_dense = slots_.groups().size();
    slots_.arrange(bins, listed, kLanes, kSlotsInABlock / kLanes);
    slots_.arrange(bins, alone, 1, 0);
    return n_dense;
}

std::vector<std::span<const Group>> Table::plan_blocks(size_t n_dense, const Pool& pool) const {
    const std::span<const Group> groups = slots_.groups();
    size_t n_entries = 0;
    for (const Group& group : groups.subspan(n_dense)) n_entries += count_entries(columns_, group);
    // Each block costs a visit to each row, so threads share only rows with many entries.
    const size_t n_shares = std::clamp<size_t>(n_entries / (16 * n_rows()), 1, pool.size());
    const size_t most_entries = std::min(divide_up(n_entries, n_shares), kEntriesInABlock);

    std::vector<std::span<const Group>> plans;
    for (size_t first = 0, last; first < groups.size(); first = last) {
        size_t filled = count_entries(columns_, groups[first]);
        for (last = first + 1; first >= n_dense && last < groups.size(); ++last) {
            if (filled > most_entries || groups[last].end() - groups[first].start > kSlotsInABlock)
                break;
            filled += count_entries(columns_, groups[last]);
        }
        plans.push_back(groups.subspan(first, last - first));
    }
    return plans;
}

}  // namespace certboost::training
