#include "training/blocks.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/instructions.hpp"

namespace certboost::training {
namespace {

// How many rows ahead to ask for codes, if there are too many to stay in the cache.
constexpr size_t kAhead = 48;
constexpr size_t kCachedBytes = size_t{1} << 17;

// One group, with each row's codes side by side.
template <class Cell, size_t width>
class DenseBlock final : public Block {
public:
    DenseBlock(const Columns& columns, const Group& group)
        : Block({&group, 1}), codes_(columns.n_rows() * width) {
        constexpr size_t kRowsAtOnce = 1024;
        std::array<Codes, width> scratch;
        std::array<const Codes*, width> sources;
        for (size_t lane = 0; lane < width; ++lane) {
            sources[lane] = &columns.codes(group.features[lane], scratch[lane]);
        }
        for (size_t begin = 0; begin < columns.n_rows(); begin += kRowsAtOnce) {
            const size_t end = std::min(begin + kRowsAtOnce, columns.n_rows());
            for (size_t lane = 0; lane < width; ++lane) {
                const auto copy = [=, out = &codes_[lane]](const auto& source) {
                    const auto* in = source.data();
                    for (size_t row = begin; row < end; ++row) out[row * width] = in[row];
                };
                std::visit(copy, *sources[lane]);
            }
        }
    }

    double cells_per_row() const override { return width; }

    void add(std::span<const Row> rows, const Amount* amounts, LaneSet lanes,
             Amount* plane) const override {
        add_in<width>(rows, amounts, lanes & ((1 << width) - 1), plane + start());
    }

    void settle(Amount, Amount*) const override {}

private:
    template <size_t n_lanes>
    void add_in(std::span<const Row> rows, const Amount* amounts, LaneSet lanes,
                Amount* lines) const {
        if constexpr (n_lanes > 1) {
            if (std::popcount(lanes) < int{n_lanes})
                return add_in<n_lanes - 1>(rows, amounts, lanes, lines);
        }
        std::array<size_t, n_lanes> used;
        for (size_t at = 0; at < n_lanes; ++at, lanes &= lanes - 1)
            used[at] = n_lanes == width ? at : std::countr_zero(lanes);
        const Cell* codes = codes_.data();
        const auto add_row = [=](size_t row, Amount amount) {
            std::array<size_t, n_lanes> own;
            for (size_t at = 0; at < n_lanes; ++at) own[at] = codes[row * width + used[at]];
            for (size_t at = 0; at < n_lanes; ++at) lines[own[at] * kLanes + used[at]] += amount;
        };
        size_t at = 0;
        if (codes_.size() * sizeof(Cell) > kCachedBytes) {
            for (; at + kAhead < rows.size(); ++at) {
                __builtin_prefetch(codes + size_t{rows[at + kAhead]} * width);
                add_row(rows[at], amounts[at]);
            }
        }
        for (; at < rows.size(); ++at) add_row(rows[at], amounts[at]);
    }

    Buffer<Cell> codes_;
};

template <class Cell, size_t width = kLanes>
std::unique_ptr<Block> make_dense(const Columns& columns, const Group& group) {
    if constexpr (width > 1) {
        if (group.n_features < width) return make_dense<Cell, width - 1>(columns, group);
    }
    return std::make_unique<DenseBlock<Cell, width>>(columns, group);
}

// Each row lists its unusual slots. What is left of a plane's total belongs to the usual ones.
class ListedBlock final : public Block {
public:
    ListedBlock(const Columns& columns, std::span<const Group> groups)
        : Block(groups), starts_(columns.n_rows() + 2, 0) {
        const auto for_each_entry = [&](auto visit) {
            for (const Group& group : groups) {
                for (size_t lane = 0; lane < group.n_features; ++lane) {
                    const Column& column = columns[group.features[lane]];
                    for (size_t at = 0; at < column.rows.size(); ++at) {
                        visit(column.rows[at] & ~kCutFollows,
                              group.start - start() + column.codes[at] * group.stride + lane);
                    }
                }
            }
        };
        for_each_entry([&](size_t row, size_t) { ++starts_[row + 2]; });
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        slots_.resize(starts_.back());
        for_each_entry([&](size_t row, size_t slot) { slots_[starts_[row + 1]++] = slot; });
        starts_.pop_back();
        for (const Group& group : groups) {
            for (size_t lane = 0; lane < group.n_features; ++lane) {
                usual_.push_back(columns[group.features[lane]].usual);
            }
        }
    }

    double cells_per_row() const override {
        constexpr double kCostOfAVisit = 4;
        return kCostOfAVisit + static_cast<double>(slots_.size()) / starts_.size();
    }

    void add(std::span<const Row> rows, const Amount* amounts, LaneSet,
             Amount* plane) const override {
        Amount* cells = plane + start();
        for (size_t at = 0; at < rows.size(); ++at) {
            const Amount amount = amounts[at];
            const uint16_t* end = slots_.data() + starts_[rows[at] + 1];
            for (auto* slot = slots_.data() + starts_[rows[at]]; slot < end; ++slot) {
                cells[*slot] += amount;
            }
        }
    }

    void settle(Amount total, Amount* plane) const override {
        dispatch([&](auto) {
            const Code* usual = usual_.data();
            for (const Group& group : groups()) {
                Amount* cells = plane + group.start;
                std::array<Amount, kLanes> sums{};
                for (const Amount* line = cells; line < plane + group.end(); line += kLanes) {
                    CERTBOOST_LANES
                    for (size_t lane = 0; lane < kLanes; ++lane) sums[lane] += line[lane];
                }
                if (group.stride == 1)
                    sums[0] = std::accumulate(sums.begin(), sums.end(), Amount{0});
                for (size_t lane = 0; lane < group.n_features; ++lane) {
                    cells[*usual++ * group.stride + lane] += total - sums[lane];
                }
            }
        });
    }

private:
    Buffer<uint32_t> starts_;
    Buffer<uint16_t> slots_;
    std::vector<Code> usual_;
};

}  // namespace

LaneSet Block::lanes_for(std::span<const uint8_t> marks) const {
    LaneSet lanes = 0;
    for (const Group& group : groups_) {
        for (size_t lane = 0; lane < group.n_features; ++lane)
            lanes |= marks[group.features[lane]] << lane;
    }
    return lanes;
}

std::unique_ptr<Block> make_dense_block(const Columns& columns, const Group& group) {
    return group.n_lines <= 256 ? make_dense<uint8_t>(columns, group)
                                : make_dense<uint16_t>(columns, group);
}

std::unique_ptr<Block> make_listed_block(const Columns& columns, std::span<const Group> groups) {
    return std::make_unique<ListedBlock>(columns, groups);
}

}  // namespace certboost::training
