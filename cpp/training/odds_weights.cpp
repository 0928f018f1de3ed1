// Weights that follow from each row's odds for the classes that it is not of.
//
// The exponential loss of a row of class y is the sum over k ≠ y of exp(f_k - f_y). The logistic
// loss is ln(1 + the sum of exp(2(f_k - f_y))). Both are least where softmax(2f) is the truth.
// Plane 1 has the rows of the class whose score is next to change, and plane 0 the others.
#include <bit>
#include <cmath>
#include <numbers>

#include "training/chunkwise.hpp"

namespace certboost::training {
namespace {

// LogitBoost's working response stays within ±4 (Friedman, Hastie and Tibshirani 2000).
constexpr double kLargestResponse = 4;
constexpr double kMostOdds = 1 / kLeastWeight;

// ln(1 + x) for x >= 0, in arithmetic that works in vectors. With 1 + x = 2^e (1 + f) and 1 + f
// within a factor of √2 of 1, it is e ln 2 + 2 artanh(f / (2 + f)).
double log_one_plus(double x) {
    constexpr auto kLowest = std::bit_cast<uint64_t>(std::numbers::sqrt2 / 2);
    const auto bits = std::bit_cast<uint64_t>(1 + x);
    const uint64_t shift = (bits - kLowest) >> 52;
    const double exponent = std::bit_cast<double>(shift | std::bit_cast<uint64_t>(0x1p52)) - 0x1p52;
    const double reduced = std::bit_cast<double>(bits - (shift << 52)) - 1;
    const double f = exponent == 0 ? x : reduced, s = f / (2 + f), square = s * s;
    double series = 1.0 / 21;
#pragma GCC unroll 10
    for (int power = 19; power > 0; power -= 2) series = series * square + 1.0 / power;
    return exponent * std::numbers::ln2 + 2 * s * series;
}

class OddsWeights final : public Weights {
public:
    OddsWeights(const Labels& labels, const Planes& planes, std::span<const double> scores,
                Pool& pool)
        : Weights(labels, planes),
          n_rows_(labels.n_rows()),
          n_outputs_(labels.n_classes() == 2 ? 1 : labels.n_classes()),
          logistic_(planes.has_curvature),
          odds_(n_outputs_ > 1 ? n_outputs_ * n_rows_ : 0),
          against_(n_rows_) {
        for (const Piece& chunk : chunks_) {
            for (Row row = chunk.range.begin; row < chunk.range.end; ++row) {
                write_log_odds(
                    row, chunk.label,
                    scores.empty() ? scores : scores.subspan(row * n_outputs_, n_outputs_));
                given_total_ += labels.weight(row);
            }
        }
        Buffer<double>& logs = n_outputs_ > 1 ? odds_ : against_;
        if (!logistic_) log_unit_ = std::ranges::max(logs);
        for (double& odds : logs) odds = std::min(kMostOdds, std::exp(odds - log_unit_));
        refresh(pool);
    }

    void focus(size_t output, Pool& pool) override {
        output_ = output;
        const size_t label = n_outputs_ > 1 ? output : 1;
        positives_ = {labels_.class_starts[label], labels_.class_starts[label + 1]};
        std::vector<double> curvatures(chunks_.size());
        const auto masses = map_chunks(chunks_, n_rows_, pool, [&](const Piece& chunk) {
            return write_weights(chunk, curvatures[chunk.chunk]);
        });
        std::array<double, 3> totals{0, 0, sum_of(curvatures)}, stretches{};
        for (const Piece& chunk : chunks_) totals[plane_of(chunk)] += masses[chunk.chunk];
        for (size_t plane = 0; plane < planes_.n_weighted(); ++plane) {
            stretches[plane] = stretch_for(totals[plane]);
            units_.scales[plane] = 1 / stretches[plane];
        }
        units_.mass = logistic_ ? given_total_ : totals[0] + totals[1];
        map_chunks(chunks_, n_rows_ / 4, pool, [&](const Piece& chunk) {
            multiply(weights_.data(), chunk.range, stretches[plane_of(chunk)]);
            if (logistic_) multiply(curvatures_.data(), chunk.range, stretches[2]);
            return 0.0;
        });
    }

    std::optional<std::vector<Addition>> add(const Update& update, Pool& pool) override {
        const auto& leaves = update.partition.leaves_by_chunk(update.tree);
        pool.run(chunks_.size(), n_rows_, [&](size_t chunk, size_t) {
            for (const Piece& piece : leaves[chunk]) {
                const double rise = update.step * update.tree[piece.node].leaf.value;
                shift(update.partition.rows(piece.range), plane_of(piece),
                      std::exp(power() * rise));
            }
        });
        if (output_ + 1 == n_outputs_) refresh(pool);
        return std::nullopt;
    }

    double log_loss() const override { return log_loss_; }

private:
    double power() const { return logistic_ ? 2 : 1; }
    double* odds_for(size_t output) {
        return n_outputs_ > 1 ? &odds_[output * n_rows_] : against_.data();
    }

    static void multiply(double* values, Range rows, double factor) {
        for (size_t row = rows.begin; row < rows.end; ++row) values[row] *= factor;
    }

    // The exponential loss takes the row's own weight into its odds.
    void write_log_odds(Row row, size_t label, std::span<const double> scores) {
        const double offset =
            logistic_ || labels_.weights.empty() ? 0 : std::log(labels_.weights[row]);
        for (size_t output = 0; output < n_outputs_; ++output) {
            double lead = 0;
            if (!scores.empty())
                lead = n_outputs_ > 1 ? scores[output] - scores[label]
                       : label        ? -scores[0]
                                      : scores[0];
            odds_for(output)[row] =
                n_outputs_ > 1 && output == label ? -kInfinity : power() * lead + offset;
        }
    }

    // Returns the sum of the weights.
    double write_weights(const Piece& chunk, double& curvature) {
        const double *against = against_.data(),
                     *odds = plane_of(chunk) ? against : odds_for(output_);
        double *weights = weights_.data(), *curvatures = curvatures_.data();
        if (!logistic_)
            return sum_over(chunk.range, [=](size_t row) { return weights[row] = odds[row]; });
        const auto write = [&](auto given) {
            // Raising the curvature, and not clipping the gradient, keeps the minimiser right.
            curvature = sum_over(chunk.range, [=](size_t row) {
                const double miss = odds[row] / (1 + against[row]), hit = 1 - miss;
                weights[row] = miss * given(row);
                return curvatures[row] =
                           weights[row] * (hit > 1 / kLargestResponse ? hit : 1 / kLargestResponse);
            });
            return sum_over(chunk.range, [=](size_t row) { return weights[row]; });
        };
        if (labels_.weights.empty()) return write([](size_t) { return 1.0; });
        return write([given = labels_.weights.data()](size_t row) { return given[row]; });
    }

    // Raises the score in focus, so that the rows' odds for it grow by the factor.
    void shift(std::span<const Row> rows, bool are_positive, double factor) {
        if (are_positive || n_outputs_ == 1) {
            const double by = are_positive ? 1 / factor : factor;
            for (const Row row : rows) against_[row] *= by;
            // The others' odds shrink alike, and the class's own stay 0.
            for (size_t output = 0; n_outputs_ > 1 && output < n_outputs_; ++output) {
                for (double* odds = odds_for(output); const Row row : rows) odds[row] *= by;
            }
            return;
        }
        for (double* odds = odds_for(output_); const Row row : rows) {
            const double raised = odds[row] * factor;
            against_[row] = std::max(against_[row] + (raised - odds[row]), raised);
            odds[row] = raised;
        }
    }

    // Sums the odds afresh, once a round, so that the running sums lose no digits.
    void refresh(Pool& pool) {
        const auto sum_losses = [&](double factor) {
            return sum_of(
                map_chunks(chunks_, n_rows_ * (n_outputs_ + 2), pool, [&](const Piece& chunk) {
                    sum_odds(chunk, factor);
                    const double *against = against_.data(), *given = labels_.weights.data();
                    if (!logistic_)
                        return sum_over(chunk.range, [=](size_t row) { return against[row]; });
                    if (labels_.weights.empty())
                        return sum_over(chunk.range,
                                        [=](size_t row) { return log_one_plus(against[row]); });
                    return sum_over(chunk.range, [=](size_t row) {
                        return given[row] * log_one_plus(against[row]);
                    });
                }));
        };
        const double total = sum_losses(1);
        log_loss_ = log_unit_ + std::log(total);
        if (logistic_) return;
        log_unit_ = log_loss_;
        sum_losses(1 / total);
    }

    void sum_odds(const Piece& chunk, double factor) {
        const auto kept = [=](double odds) {
            return floored(odds * factor < kMostOdds ? odds * factor : kMostOdds);
        };
        const size_t begin = chunk.range.begin, end = chunk.range.end;
        double* against = against_.data();
        for (size_t row = begin; row < end; ++row)
            against[row] = n_outputs_ > 1 ? 0 : kept(against[row]);
        for (size_t output = 0; n_outputs_ > 1 && output < n_outputs_; ++output) {
            if (output == chunk.label) continue;
            double* odds = odds_for(output);
            for (size_t row = begin; row < end; ++row) against[row] += odds[row] = kept(odds[row]);
        }
    }

    const size_t n_rows_, n_outputs_;
    const bool logistic_;
    Buffer<double> odds_;     // output by output, if there are several
    Buffer<double> against_;  // each row's summed odds
    size_t output_ = 0;
    double given_total_ = 0, log_loss_ = 0;
};

}  // namespace

std::unique_ptr<Weights> make_odds_weights(const Labels& labels, const Planes& planes,
                                           std::span<const double> scores, Pool& pool) {
    return std::make_unique<OddsWeights>(labels, planes, scores, pool);
}

}  // namespace certboost::training
