// Weights that a round multiplies by one factor for each class in each leaf.
#include <cmath>

#include "training/chunkwise.hpp"

namespace certboost::training {
namespace {

class ClassWeights final : public Weights {
public:
    ClassWeights(const Labels& labels, const Settings& settings, const Planes& planes,
                 std::span<const double> scores, Pool& pool)
        : Weights(labels, planes),
          votes_(settings.votes()),
          has_two_factors_(settings.carries_root(labels.n_classes())),
          totals_(labels.n_classes()) {
        for (Row row = 0; row < weights_.size(); ++row) weights_[row] = labels.weight(row);
        if (!scores.empty()) start_from(scores);
        choose_units(pool);
    }

    void focus(size_t, Pool&) override {}

    std::optional<std::vector<Addition>> add(const Update& update, Pool& pool) override {
        log_unit_ += std::log(units_.mass);
        std::optional<std::vector<Addition>> corrections;
        if (has_two_factors_) {
            corrections = reweigh_fewer(update, pool);
        } else {
            reweigh_all(update, pool);
        }
        const auto is_in_range = [&](const Piece& chunk) {
            return totals_[chunk.label] >= planes_.least_total &&
                   totals_[chunk.label] < Planes::kMostTotal;
        };
        if (!std::ranges::all_of(chunks_, is_in_range)) {
            choose_units(pool);
            return std::nullopt;
        }
        sum_mass();
        return corrections;
    }

    double log_loss() const override { return log_unit_ + std::log(units_.mass); }

private:
    void start_from(std::span<const double> scores) {
        const size_t n_outputs = scores.size() / weights_.size();
        for (const Piece& chunk : chunks_) {
            for (Row row = chunk.range.begin; row < chunk.range.end; ++row) {
                const auto own = scores.subspan(row * n_outputs, n_outputs);
                const double exponent = n_outputs == 1
                                            ? (chunk.label ? -own[0] : own[0])
                                            : 2 * (sum_of(own) / n_outputs - own[chunk.label]);
                weights_[row] = exponent + std::log(weights_[row]);
            }
        }
        log_unit_ = std::ranges::max(weights_);
        for (double& weight : weights_) weight = floored(std::exp(weight - log_unit_));
    }

    // What the tree multiplies the loss of a piece's rows by. For votes see Zhu et al. (2009).
    auto factors_of(const Update& update) const {
        const double n_classes = labels_.n_classes();
        const double right = std::exp(-2 * update.step * (n_classes - 1) / n_classes);
        const double wrong = std::exp(2 * update.step / n_classes);
        return [&update, right, wrong, votes = votes_](const Piece& piece) {
            const Leaf& leaf = update.tree[piece.node].leaf;
            if (votes) return leaf.vote == piece.label ? right : wrong;
            return std::exp((piece.label ? -update.step : update.step) * leaf.value);
        };
    }

    // Each class has two factors. That of more rows goes into the scale, so only the fewer rows are
    // touched, here and in the histogram.
    std::vector<Addition> reweigh_fewer(const Update& update, Pool& pool) {
        const auto& leaves = update.partition.leaves_by_chunk(update.tree);
        const auto factor_of = factors_of(update);
        std::vector<double> kept(totals_.size(), 1.0);
        std::vector<int64_t> leads(totals_.size());
        for (const auto& pieces : leaves) {
            for (const Piece& piece : pieces) {
                const double factor = factor_of(piece);
                int64_t& lead = leads[piece.label];
                lead += factor == kept[piece.label] ? int64_t{piece.range.size()}
                                                    : -int64_t{piece.range.size()};
                if (lead < 0) kept[piece.label] = factor, lead = -lead;
            }
        }

        std::vector<Addition> corrections;
        std::vector<double> ratios;
        double n_moved = 0;
        for (const auto& pieces : leaves) {
            for (const Piece& piece : pieces) {
                if (factor_of(piece) == kept[piece.label]) continue;
                corrections.push_back({piece.range, piece.label, &amounts_[piece.range.begin]});
                ratios.push_back(factor_of(piece) / kept[piece.label]);
                n_moved += piece.range.size();
            }
        }
        std::vector<double> changes(corrections.size());
        pool.run(corrections.size(), 2 * n_moved, [&](size_t at, size_t) {
            changes[at] =
                move(corrections[at], update.partition.rows(corrections[at].range), ratios[at]);
        });
        for (size_t at = 0; at < changes.size(); ++at)
            totals_[corrections[at].plane] += changes[at];
        for (size_t label = 0; label < kept.size(); ++label)
            rescale(label, kept[label] / units_.mass);
        return corrections;
    }

    // Multiplies the rows' weights, writes how their amounts change, and returns how their sum
    // does.
    double move(Addition& correction, std::span<const Row> rows, double ratio) {
        return dispatch([&, weights = weights_.data(), amounts = &amounts_[correction.range.begin],
                         mask = planes_.count_mask](auto) {
            const double change = sum_over({0, correction.range.size()}, [=](size_t at) {
                const double was = weights[rows[at]], is = weights[rows[at]] = floored(was * ratio);
                amounts[at] = amount_of(is, mask) - amount_of(was, mask);
                return is - was;
            });
            // This wraps around only where the units are about to be chosen again.
            correction.total = std::accumulate(amounts, amounts + rows.size(), uint64_t{0});
            return change;
        });
    }

    void reweigh_all(const Update& update, Pool& pool) {
        const auto& leaves = update.partition.leaves_by_chunk(update.tree);
        const auto factor_of = factors_of(update);
        const std::vector<double> stretches = stretch_scales(1 / units_.mass);
        sum_classes(map_chunks(chunks_, weights_.size(), pool, [&](const Piece& chunk) {
            double* weights = weights_.data();
            for (const Piece& piece : leaves[chunk.chunk]) {
                const double factor = factor_of(piece) * stretches[chunk.label];
                for (const Row row : update.partition.rows(piece.range)) weights[row] *= factor;
            }
            return sum_over(chunk.range,
                            [=](size_t row) { return weights[row] = floored(weights[row]); });
        }));
    }

    void choose_units(Pool& pool) {
        const auto stretch_rows = [&](std::span<const double> stretches) {
            sum_classes(map_chunks(chunks_, weights_.size() / 4, pool, [&](const Piece& chunk) {
                return sum_over(chunk.range, [weights = weights_.data(),
                                              by = stretches[chunk.label]](size_t row) {
                    return weights[row] = floored(weights[row] * by);
                });
            }));
        };
        stretch_rows(std::vector(totals_.size(), 1.0));  // The running totals may have lost digits.
        stretch_rows(stretch_scales(1));
        sum_mass();
    }

    // Returns what each class's weights must be multiplied by, and takes that out of its scale.
    std::vector<double> stretch_scales(double factor) {
        std::vector<double> stretches(totals_.size());
        for (size_t label = 0; label < totals_.size(); ++label) {
            stretches[label] = stretch_for(totals_[label]);
            rescale(label, factor / stretches[label]);
        }
        return stretches;
    }

    // A class with no rows keeps its scale, which nothing else would hold in bounds.
    void rescale(size_t label, double factor) {
        constexpr double kLeastScale = 1e-290;
        if (labels_.class_starts[label] == labels_.class_starts[label + 1]) return;
        units_.scales[label] = std::max(kLeastScale, units_.scales[label] * factor);
    }

    void sum_classes(std::span<const double> by_chunk) {
        std::ranges::fill(totals_, 0);
        for (const Piece& chunk : chunks_) totals_[chunk.label] += by_chunk[chunk.chunk];
    }

    void sum_mass() {
        units_.mass =
            std::inner_product(totals_.begin(), totals_.end(), units_.scales.begin(), 0.0);
    }

    bool votes_, has_two_factors_;
    std::vector<double> totals_;
};

}  // namespace

std::unique_ptr<Weights> make_class_weights(const Labels& labels, const Settings& settings,
                                            const Planes& planes, std::span<const double> scores,
                                            Pool& pool) {
    return std::make_unique<ClassWeights>(labels, settings, planes, scores, pool);
}

}  // namespace certboost::training
