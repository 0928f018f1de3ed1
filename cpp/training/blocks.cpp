#include "training/blocks.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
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
        : Block({&group, 1}), codes_(columns.n_rows() * width + kLanes) {
        std::fill_n(codes_.end() - kLanes, kLanes, 0);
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
        add_in<width>(rows, amounts, (sizeof(Cell) == 1 ? lanes : kAllLanes) & ((1 << width) - 1),
                      plane + start());
    }

    void settle(Amount, Amount*) const override {}

private:
    template <size_t n_lanes>
    void add_in(std::span<const Row> rows, const Amount* amounts, LaneSet lanes,
                Amount* lines) const {
        if constexpr (n_lanes > 1 && sizeof(Cell) == 1) {
            if (std::popcount(lanes) < int{n_lanes})
                return add_in<n_lanes - 1>(rows, amounts, lanes, lines);
        }
        std::array<size_t, n_lanes> used;
        for (size_t at = 0; at < n_lanes; ++at, lanes &= lanes - 1)
            used[at] = n_lanes == width ? at : std::countr_zero(lanes);
        const Cell* codes = codes_.data();
        // A row's codes are read as whole words, two rows before they are needed.
        const auto read = [=](size_t at) {
            std::array<uint64_t, (width + kInAWord - 1) / kInAWord> words;
            std::memcpy(&words, codes + size_t{rows[std::min(at, rows.size() - 1)]} * width,
                        sizeof words);
            return words;
        };
        auto own = read(0), next = read(1);
        const auto add_row = [&](size_t at) {
            const auto later = read(at + 2);
            const Amount amount = amounts[at];
            for (const size_t lane : used) {
                const uint64_t word = own[own.size() > 1 ? lane / kInAWord : 0];
                const Cell code = word >> lane % kInAWord * 8 * sizeof(Cell);
                lines[size_t{code} * kLanes + lane] += amount;
            }
            own = next, next = later;
        };
        size_t at = 0;
        if (codes_.size() * sizeof(Cell) > kCachedBytes) {
            for (const size_t row : rows.first(std::min(kAhead, rows.size())))
                __builtin_prefetch(codes + row * width);
            for (; at + kAhead < rows.size(); ++at) {
                __builtin_prefetch(codes + size_t{rows[at + kAhead]} * width);
                add_row(at);
            }
        }
        for (; at < rows.size(); ++at) add_row(at);
    }

    static constexpr size_t kInAWord = sizeof(uint64_t) / sizeof(Cell);

    Buffer<Cell> codes_;
};

template <class Cell, size_t width = kLanes>
std::unique_ptr<Block> make_dense(const Columns& columns, const Group& group) {
    if constexpr (width > 1) {
        if (group.n_features < width) return make_dense<Cell, width - 1>(columns, group);
    }
    return std::make_unique<DenseBlock<Cell, width>>(columns, group);
}

// Until it is settled, a usual slot may overflow.
uint64_t* wrapping(Amount* cells) { return reinterpret_cast<uint64_t*>(cells); }

// Each row lists its unusual slots. What is left of a plane's total belongs to the usual ones.
// Lists are filled up to whole words with usual slots, since `settle` takes back whatever those
// get.
class ListedBlock final : public Block {
public:
    ListedBlock(const Columns& columns, std::span<const Group> groups)
        : Block(groups), starts_(columns.n_rows() + 1, 0) {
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
        std::vector<uint16_t> usual_slots;
        for (const Group& group : groups) {
            for (size_t lane = 0; lane < group.n_features; ++lane) {
                usual_.push_back(columns[group.features[lane]].usual);
                usual_slots.push_back(group.start - start() + usual_.back() * group.stride + lane);
            }
        }
        std::vector<uint16_t> lengths(columns.n_rows());
        for_each_entry([&](size_t row, size_t) { ++lengths[row]; });
        for (size_t row = 0; row < lengths.size(); ++row)
            starts_[row + 1] = starts_[row] + divide_up(lengths[row], kInAWord);
        slots_.resize(starts_.back() * kInAWord);
        for (size_t at = 0, filler = 0; at < slots_.size(); ++at) {
            slots_[at] = usual_slots[filler];
            filler = filler + 1 < usual_slots.size() ? filler + 1 : 0;
        }
        std::ranges::fill(lengths, 0);
        for_each_entry([&](size_t row, size_t slot) {
            slots_[starts_[row] * kInAWord + lengths[row]++] = slot;
        });
    }

    double cells_per_row() const override {
        constexpr double kCostOfAVisit = 4;
        return kCostOfAVisit + static_cast<double>(slots_.size()) / starts_.size();
    }

    void add(std::span<const Row> rows, const Amount* amounts, LaneSet,
             Amount* plane) const override {
        uint64_t* cells = wrapping(plane) + start();
        const uint32_t* starts = starts_.data();
        const uint16_t* slots = slots_.data();
        const auto row_at = [=](size_t at) { return rows[std::min(at, rows.size() - 1)]; };
        for (size_t at = 0; at < rows.size(); ++at) {
            __builtin_prefetch(starts + row_at(at + 16));
            __builtin_prefetch(slots + starts[row_at(at + 8)] * kInAWord);
            const Amount amount = amounts[at];
            const uint16_t* end = slots + starts[rows[at] + 1] * kInAWord;
            for (auto* own = slots + starts[rows[at]] * kInAWord; own < end; own += kInAWord) {
                const size_t a = own[0], b = own[1], c = own[2], d = own[3];
                cells[a] += amount, cells[b] += amount, cells[c] += amount, cells[d] += amount;
            }
        }
    }

    void settle(Amount total, Amount* plane) const override {
        dispatch([&](auto) {
            const Code* usual = usual_.data();
            for (const Group& group : groups()) {
                uint64_t *cells = wrapping(plane) + group.start,
                         *end = wrapping(plane) + group.end();
                std::array<uint64_t, kLanes> sums{};
                for (const uint64_t* line = cells; line < end; line += kLanes) {
                    CERTBOOST_LANES
                    for (size_t lane = 0; lane < kLanes; ++lane) sums[lane] += line[lane];
                }
                if (group.stride == 1)
                    sums[0] = std::accumulate(sums.begin(), sums.end(), uint64_t{0});
                for (size_t lane = 0; lane < group.n_features; ++lane) {
                    cells[*usual++ * group.stride + lane] += total - sums[lane];
                }
            }
        });
    }

private:
    static constexpr size_t kInAWord = 4;

    Buffer<uint32_t> starts_;  // in words
    Buffer<uint16_t> slots_;
    std::vector<Code> usual_;
};

}  // namespace

LaneSet Block::lanes_for(std::span<const uint8_t> marks) const {
    LaneSet lanes = 0;
    for (const Group& group : groups_)
        lanes |= group.lanes_where([&](uint32_t feature) { return marks[feature]; });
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
