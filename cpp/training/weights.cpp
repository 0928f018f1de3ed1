#include "training/weights.hpp"

#include <cmath>

#include "training/chunkwise.hpp"

namespace certboost::training {

Weights::Weights(const Labels& labels, const Planes& planes)
    : labels_(labels),
      planes_(planes),
      chunks_(cut_into_chunks(labels.class_starts)),
      positives_{labels.class_starts[1], labels.class_starts[2]},
      weights_(labels.n_rows()),
      curvatures_(planes.has_curvature ? labels.n_rows() : 0),
      amounts_(weights_.size() + curvatures_.size()),
      units_{std::vector(planes.size(), 1.0)},
      ones_(planes.counts_apart ? std::min(kRowsInAChunk, labels.n_rows()) : 0, 1) {}

double Weights::least_score() const {
    double most = 0;
    for (const Piece& chunk : chunks_) {
        double grown = 0;
        for (Row row = chunk.range.begin; row < chunk.range.end; ++row) {
            grown = std::max(grown, weights_[row] / labels_.weight(row));
        }
        most = std::max(most, grown * units_.scales[plane_of(chunk)]);
    }
    return -std::log(most) - log_unit_;
}

double Weights::wrong(const Tree& tree, Partition& partition) const {
    double total = 0;
    for (const auto& pieces : partition.leaves_by_chunk(tree)) {
        for (const Piece& piece : pieces) {
            if (tree[piece.node].leaf.vote == plane_of(piece)) continue;
            double own = 0;
            for (const Row row : partition.rows(piece.range)) own += weights_[row];
            total += own * units_.scales[plane_of(piece)];
        }
    }
    return total;
}

void Weights::plan(const Piece& piece, std::vector<Addition>& additions) {
    const Amount* amounts = &amounts_[piece.range.begin];
    additions.push_back({piece.range, plane_of(piece), amounts});
    if (planes_.has_curvature)
        additions.push_back({piece.range, planes_.n_classes, amounts + weights_.size()});
    if (planes_.counts_apart) {
        additions.push_back({piece.range, planes_.n_weighted(), ones_.data(), piece.range.size()});
    }
}

void Weights::fill(Addition& addition, std::span<const Row> rows) {
    if (addition.plane == planes_.n_weighted()) return;
    const bool is_curvature = addition.plane == planes_.n_classes;
    const double* weights = is_curvature ? curvatures_.data() : weights_.data();
    const Amount mask = is_curvature ? 0 : planes_.count_mask;
    Amount* amounts = &amounts_[addition.amounts - amounts_.data()];
    addition.total = dispatch([=](auto) {
        const auto convert = [=](auto weight_at) {
            Amount total = 0;
            for (size_t at = 0; at < rows.size(); ++at)
                total += amounts[at] = amount_of(weight_at(at), mask);
            return total;
        };
        const bool are_consecutive = rows.back() - rows.front() + size_t{1} == rows.size();
        if (are_consecutive)
            return convert([own = weights + rows[0]](size_t at) { return own[at]; });
        return convert([=](size_t at) { return weights[rows[at]]; });
    });
}

double Weights::stretch_for(double total) const {
    return std::ldexp(planes_.fresh_total, -std::ilogb(floored(total)) - 1);
}

}  // namespace certboost::training
