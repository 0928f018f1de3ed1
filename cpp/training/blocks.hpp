// Two ways to hold rows for adding them to a histogram: every cell, or only the unusual ones.
//
// A block covers some consecutive groups of features, few enough that their slots stay in the
// cache.
#pragma once

#include <span>

#include "base/pool.hpp"
#include "training/columns.hpp"
#include "training/slots.hpp"

namespace certboost::training {

class Block {
public:
    explicit Block(std::span<const Group> groups) : groups_(groups) {}
    virtual ~Block() = default;

    [[nodiscard]] std::span<const Group> groups() const { return groups_; }
    [[nodiscard]] size_t start() const { return groups_.front().start; }
    [[nodiscard]] size_t end() const { return groups_.back().end(); }
    [[nodiscard]] virtual double cells_per_row() const = 0;

    // The lanes in which some group has one of the marked features.
    [[nodiscard]] LaneSet lanes_for(std::span<const uint8_t> marks) const;

    // Adds `amounts[i]` to the slots of `rows[i]`, at least in these lanes.
    virtual void add(std::span<const Row> rows, const Amount* amounts, LaneSet lanes,
                     Amount* plane) const = 0;

    // Call this after adding, with the sum of all that the plane should now hold for each feature.
    virtual void settle(Amount total, Amount* plane) const = 0;

private:
    std::span<const Group> groups_;
};

std::unique_ptr<Block> make_dense_block(const Columns& columns, const Group& group);

// The groups may have up to 2^16 slots and 2^32 entries.
std::unique_ptr<Block> make_listed_block(const Columns& columns, std::span<const Group> groups);

}  // namespace certboost::training
