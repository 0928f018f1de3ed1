#include "training/partition.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "base/instructions.hpp"

namespace certboost::training {
namespace {

using RowVector [[gnu::vector_size(kLanes * sizeof(Row))]] = Row;

// For each byte, the places of its set bits.
constexpr auto kSetBits = [] {
    std::array<std::array<Row, 8>, 256> places{};
    for (size_t byte = 0; byte < places.size(); ++byte) {
        for (size_t bit = 0, n_set = 0; bit < 8; ++bit) {
            if (byte >> bit & 1) places[byte][n_set++] = bit;
        }
    }
    return places;
}();

// Eight bytes of 0 or 1 as the bits of one.
uint8_t pack_bits(const uint8_t* bytes) {
    static_assert(std::endian::native == std::endian::little);
    uint64_t word;
    std::memcpy(&word, bytes, sizeof word);
    return word * 0x0102040810204080 >> 56;
}

// Writes eight rows, of which those of the set bits come first. Returns the end of these.
Row* list_bits(uint8_t bits, Row first, Row* out) {
    const Row* places = kSetBits[bits].data();
    CERTBOOST_LANES
    for (size_t lane = 0; lane < kLanes; ++lane) out[lane] = first + places[lane];
    return out + std::popcount(bits);
}

// Lists the rows from `first` on by their sides, and returns how many go right.
uint32_t list_sides(std::span<const uint8_t> sides, Row first, Row* left, Row* const right) {
    Row* end = right;
    size_t at = 0;
    for (; at + 8 <= sides.size(); at += 8) {
        const uint8_t bits = pack_bits(&sides[at]);
        left = list_bits(~bits, first + at, left);
        end = list_bits(bits, first + at, end);
    }
    for (; at < sides.size(); ++at) *(sides[at] ? end : left)++ = first + at;
    return end - right;
}

// Writes these eight rows, of which those of the set bits come first. Returns the end of these.
Row* keep_bits(uint8_t bits, const RowVector& rows, Row* out) {
    RowVector places, kept;
    std::memcpy(&places, &kSetBits[bits], sizeof places);
#if defined(__clang__)
    for (size_t lane = 0; lane < kLanes; ++lane) kept[lane] = rows[places[lane]];
#else
    kept = __builtin_shuffle(rows, places);
#endif
    std::memcpy(out, &kept, sizeof kept);
    return out + std::popcount(bits);
}

// Keeps the left rows in place and in order, moves the others to `right`, and counts those.
uint32_t sift(std::span<Row> rows, const uint8_t* sides, Row* const right) {
    Row *left = rows.data(), *end = right;
    size_t at = 0;
    for (RowVector own; at + kLanes <= rows.size(); at += kLanes) {
        const uint8_t bits = pack_bits(sides + at);
        std::memcpy(&own, &rows[at], sizeof own);
        left = keep_bits(~bits, own, left);
        end = keep_bits(bits, own, end);
    }
    for (; at < rows.size(); ++at) {
        *left = *end = rows[at];
        left += !sides[at], end += sides[at];
    }
    return end - right;
}

// Calls `use(goes_right)` with a function of a code.
template <class Cell, class Use>
auto with_rule(const Split& split, Use use) {
    if (!split.goes_right.empty()) {
        return use([sides = split.goes_right.data()](Cell code) { return sides[code]; });
    }
    // Less one, the code of a missing value wraps around to the largest.
    const Cell shift = !split.cut.missing_left, last = split.cut.last_left - shift;
    return use([=](Cell code) { return static_cast<Cell>(code - shift) > last; });
}

}  // namespace

std::vector<Piece> cut_into_chunks(std::span<const Row> class_starts) {
    std::vector<Piece> chunks;
    for (uint32_t label = 0; label + 1 < class_starts.size(); ++label) {
        const Row first = class_starts[label], n_rows = class_starts[label + 1] - first;
        for (size_t n_parts = divide_up(n_rows, kRowsInAChunk), part = 0; part < n_parts; ++part) {
            const Range range{Row(first + part_start(n_rows, n_parts, part)),
                              Row(first + part_start(n_rows, n_parts, part + 1))};
            chunks.push_back({range, static_cast<uint32_t>(chunks.size()), label, kRoot});
        }
    }
    return chunks;
}

Partition::Partition(const Columns& columns, std::span<const Row> class_starts)
    : columns_(columns),
      index_(columns.n_rows()),
      chunks_(cut_into_chunks(class_starts)),
      pieces_(chunks_),
      pieces_of_{{0, static_cast<uint32_t>(pieces_.size())}},
      by_chunk_(pieces_.size()) {}

std::span<const Piece> Partition::pieces(NodeId node) const {
    return std::span(pieces_).subspan(pieces_of_[node].begin, pieces_of_[node].size());
}

void Partition::list_chunk(Range chunk) {
    if (!has_drawn_) std::iota(index_.data() + chunk.begin, index_.data() + chunk.end, chunk.begin);
}

void Partition::restart(double share, Chance chance, Pool& pool) {
    pieces_ = chunks_;
    has_drawn_ = share < 1;
    if (has_drawn_) {
        scratches_.resize(pool.size());
        pool.run(chunks_.size(), index_.size() / 2, [&](size_t at, size_t thread) {
            pieces_[at].range.end -=
                draw_rows(chunks_[at].range, share, chance, scratches_[thread]);
        });
        for (Piece rest : chunks_) {
            rest.range.begin = pieces_[rest.chunk].range.end;
            rest.is_drawn = false;
            if (rest.range.size() > 0) pieces_.push_back(rest);
        }
    }
    pieces_of_.assign(1, {0, static_cast<uint32_t>(pieces_.size())});
}

// Lists the drawn rows, of which there is at least one, and then the others. Counts the others.
uint32_t Partition::draw_rows(Range chunk, double share, Chance chance, Scratch& scratch) {
    const std::span<uint8_t> is_left_out(scratch.sides.data(), chunk.size());
    const uint32_t n_left_out = dispatch([&, most = static_cast<uint32_t>(share * 0x1p32)](auto) {
        uint8_t *marks = is_left_out.data(), are_all = true;
        const Chance own = chance;
        for (size_t at = 0, first = chunk.begin, n = chunk.size(); at < n; ++at)
            are_all &= marks[at] = own.bits_of(first + at) > most;
        if (are_all) marks[chance[chunk.begin].below(chunk.size())] = false;
        return list_sides(is_left_out, chunk.begin, &index_[chunk.begin], scratch.right.data());
    });
    std::copy_n(scratch.right.data(), n_left_out, index_.data() + chunk.end - n_left_out);
    return n_left_out;
}

void Partition::divide(Tree& tree, std::span<const NodeId> parents, Pool& pool) {
    struct Job {
        Piece piece;
        const Codes* codes;
        uint32_t n_right = 0;
    };
    std::vector<Job> jobs;
    std::vector<Codes> expanded(parents.size());
    double work = 0;
    for (size_t at = 0; at < parents.size(); ++at) {
        const Node& parent = tree[parents[at]];
        const Codes& codes = columns_.codes(parent.split->feature, expanded[at]);
        for (const Piece& piece : pieces(parents[at])) jobs.push_back({piece, &codes});
        work += parents[at] == kRoot ? parent.n_rows / 4 : parent.n_rows;
    }
    scratches_.resize(pool.size());
    pool.run(jobs.size(), work, [&](size_t at, size_t thread) {
        Job& job = jobs[at];
        job.n_right =
            divide_piece(job.piece, *tree[job.piece.node].split, *job.codes, scratches_[thread]);
    });

    pieces_of_.resize(tree.size());
    std::span<const Job> rest = jobs;
    for (const NodeId parent : parents) {
        const auto own = rest.first(pieces_of_[parent].size());
        rest = rest.subspan(own.size());
        for (const NodeId child : {tree[parent].left, tree[parent].left + 1}) {
            pieces_of_[child].begin = pieces_.size();
            for (const Job& job : own) {
                Piece piece = job.piece;
                const uint32_t middle = piece.range.end - job.n_right;
                (child == tree[parent].left ? piece.range.end : piece.range.begin) = middle;
                piece.node = child;
                if (piece.range.size() > 0) pieces_.push_back(piece);
                tree[child].n_rows += piece.range.size();
            }
            pieces_of_[child].end = pieces_.size();
        }
    }
}

uint32_t Partition::divide_piece(const Piece& piece, const Split& split, const Codes& codes,
                                 Scratch& scratch) {
    const std::span<Row> rows(&index_[piece.range.begin], piece.range.size());
    const auto divide = [&]<class Cell>(const Buffer<Cell>& cells) {
        return with_rule<Cell>(split, [&](auto goes_right) {
            if (piece.node != kRoot || has_drawn_) {
                uint8_t* sides = scratch.sides.data();
                const Cell* own = cells.data();
#pragma GCC unroll 4
                for (const Row row : rows) *sides++ = goes_right(own[row]);
                return dispatch(
                    [&](auto) { return sift(rows, scratch.sides.data(), scratch.right.data()); });
            }
            // The root's rows are consecutive, so they can be compared and listed in vectors.
            const Row first = piece.range.begin;
            const std::span<uint8_t> sides(scratch.sides.data(), rows.size());
            dispatch([&](auto) {
                std::transform(&cells[first], &cells[first] + sides.size(), sides.data(),
                               goes_right);
            });
            if (split.cut.entry) {
                const Column& column = columns_[split.feature];
                for (size_t at = *split.cut.entry + 1; at < column.inner[split.cut.last_left].end;
                     ++at) {
                    const Row offset = (column.rows[at] & ~kCutFollows) - first;
                    if (offset < sides.size()) sides[offset] = true;
                }
            }
            return dispatch(
                [&](auto) { return list_sides(sides, first, rows.data(), scratch.right.data()); });
        });
    };
    const uint32_t n_right = std::visit(divide, codes);
    std::copy_n(scratch.right.data(), n_right, rows.end() - n_right);
    return n_right;
}

const std::vector<std::vector<Piece>>& Partition::leaves_by_chunk(const Tree& tree) {
    for (auto& own : by_chunk_) own.clear();
    for (const NodeId leaf : tree.leaves()) {
        for (const Piece& piece : pieces(leaf)) {
            if (leaf == kRoot) list_chunk(piece.range);
            by_chunk_[piece.chunk].push_back(piece);
        }
    }
    return by_chunk_;
}

}  // namespace certboost::training
