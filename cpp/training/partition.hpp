// Which rows are in each node of the growing tree.
//
// The rows are cut once into chunks, each of one class. A row never leaves its chunk's part of the
// index, so threads can work on different chunks, and each chunk's data stays in the cache.
#pragma once

#include <span>

#include "base/pool.hpp"
#include "training/columns.hpp"
#include "training/tree.hpp"

namespace certboost::training {

constexpr size_t kRowsInAChunk = size_t{1} << 15;

// The rows of one chunk in one node: a range of the index, in which they ascend.
struct Piece {
    Range range;
    uint32_t chunk, label;
    NodeId node;
    bool is_drawn = true;  // The other rows follow the splits, but have no say in them.
};

// The root's pieces, given where each class starts. Their ranges are also their rows.
std::vector<Piece> cut_into_chunks(std::span<const Row> class_starts);

class Partition {
public:
    Partition(const Columns& columns, std::span<const Row> class_starts);

    [[nodiscard]] std::span<const Piece> pieces(NodeId node) const;
    [[nodiscard]] std::span<const Row> rows(Range range) const {
        return {index_.data() + range.begin, range.size()};
    }

    // Lists a chunk's rows as the root has them. Dividing the root does not need that.
    void list_chunk(Range chunk);

    // Starts a new tree, and draws about this share of each chunk's rows for it. If that is all,
    // the index keeps the last tree's rows until the root is listed or divided.
    void restart(double share, Chance chance, Pool& pool);

    // Sends these nodes' rows to their children, and counts them.
    void divide(Tree& tree, std::span<const NodeId> parents, Pool& pool);

    // The pieces of all leaves, chunk by chunk.
    [[nodiscard]] const std::vector<std::vector<Piece>>& leaves_by_chunk(const Tree& tree);

private:
    struct Scratch {
        Buffer<Row> right = Buffer<Row>(kRowsInAChunk + kLanes);
        Buffer<uint8_t> sides = Buffer<uint8_t>(kRowsInAChunk);
    };

    uint32_t draw_rows(Range chunk, double share, Chance chance, Scratch& scratch);
    uint32_t divide_piece(const Piece& piece, const Split& split, const Codes& codes,
                          Scratch& scratch);

    const Columns& columns_;
    Buffer<Row> index_;
    const std::vector<Piece> chunks_;
    bool has_drawn_ = false;
    std::vector<Piece> pieces_;
    std::vector<Range> pieces_of_;
    std::vector<std::vector<Piece>> by_chunk_;
    std::vector<Scratch> scratches_;
};

}  // namespace certboost::training
