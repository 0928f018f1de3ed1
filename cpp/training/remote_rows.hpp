// The driver's side of training: rows that lie elsewhere, as the training loop sees them.
//
// A stump takes one round trip, and a tree one for each level: a division whose children are not
// searched waits for the next request, and adding a tree also opens the next.
#pragma once

#include "training/messages.hpp"
#include "training/rows.hpp"
#include "training/search.hpp"

namespace certboost::training {

class RemoteRows final : public Rows {
public:
    // Sends a request to every shard, and returns the sum of their replies.
    using Ask = std::function<Reply(Request)>;

    RemoteRows(Ask ask, std::vector<Bins> bins, Settings settings, size_t n_classes, size_t n_rows,
               double n_counted);

    size_t n_rows() const override { return n_rows_; }
    size_t n_classes() const override { return n_classes_; }
    size_t batch_size() const override;
    void open(Tree& tree, size_t output, Pool& pool) override;
    std::vector<NodeId> divide(Tree& tree, std::span<const NodeId> parents, Pool& pool) override;
    void search_again(Tree& tree, std::span<const NodeId> nodes, Criterion criterion,
                      Pool& pool) override;
    double error(Tree& tree) override;
    void add(Tree& tree, double step, Pool& pool) override;
    double log_loss() const override { return opened_->log_loss - std::log(n_rows_); }
    double least_score() const override { return opened_->least_score; }
    double threshold(const Split& split) const override {
        return bins_[split.feature].upper_edge(split.cut.last_left);
    }

private:
    Reply send(Tree& tree, Then then, double step = 0);
    void search(Tree& tree, std::vector<NodeId> nodes, std::span<const double> sums, Pool& pool);
    void choose_units(std::span<const double> sums);
    Amount write_plane(const double* sums, double scale, Amount* cells) const;

    Ask ask_;
    std::vector<Bins> bins_;
    Settings settings_;
    size_t n_classes_, n_rows_, n_sent_slots_ = 0;
    Planes planes_;
    Slots slots_;
    Search search_;
    Units units_;
    std::optional<Reply> opened_;
    std::vector<NodeId> unsent_, searched_;
    std::vector<Histogram> histograms_;  // of the nodes that were searched last
};

}  // namespace certboost::training
