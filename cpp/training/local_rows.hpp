// The rows of one machine.
#pragma once

#include "training/histograms.hpp"
#include "training/rows.hpp"

namespace certboost::training {

class LocalRows final : public Rows {
public:
    // `scores` has those of the rounds so far, row by row, or is empty. Smoothing refers to
    // `n_counted` rows. Without that number, histograms are built and not searched.
    LocalRows(std::shared_ptr<const Table> table, Labels labels, Settings settings,
              std::span<const double> scores, std::optional<double> n_counted, Pool& pool);

    size_t n_rows() const override { return table_->n_rows(); }
    size_t n_classes() const override { return labels_.n_classes(); }
    size_t batch_size() const override;
    void open(Tree& tree, size_t output, Pool& pool) override;
    std::vector<NodeId> divide(Tree& tree, std::span<const NodeId> parents, Pool& pool) override;
    void search_again(Tree& tree, std::span<const NodeId> nodes, Criterion criterion,
                      Pool& pool) override;
    double error(Tree& tree) override;
    void add(Tree& tree, double step, Pool& pool) override;
    double log_loss() const override;
    double least_score() const override { return weights_->least_score(); }
    double threshold(const Split& split) const override;

    [[nodiscard]] const Table& table() const { return *table_; }
    [[nodiscard]] const Settings& settings() const { return settings_; }
    [[nodiscard]] const Planes& planes() const { return planes_; }
    [[nodiscard]] const Weights& weights() const { return *weights_; }
    [[nodiscard]] const Histogram& histogram(NodeId node) const { return histograms_.of(node); }

private:
    std::shared_ptr<const Table> table_;
    Labels labels_;
    Settings settings_;
    Planes planes_;
    Partition partition_;
    std::unique_ptr<Weights> weights_;
    std::unique_ptr<Search> search_;
    Histograms histograms_;
    std::optional<std::vector<Addition>> corrections_;
};

}  // namespace certboost::training
