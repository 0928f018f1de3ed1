// A worker's side of training: binned rows that follow the driver's trees.
//
// A shard builds histograms as one machine does, and hands them over unsearched.
#pragma once

#include "training/local_rows.hpp"
#include "training/messages.hpp"

namespace certboost::training {

class Shard {
public:
    Shard(std::shared_ptr<const Table> table, Labels labels, Settings settings,
          std::span<const double> scores, Pool& pool);

    Reply answer(const Request& request, Pool& pool);

    // The shape of a node's sums in a reply.
    [[nodiscard]] size_t n_weighted() const { return rows_.planes().n_weighted(); }
    [[nodiscard]] size_t n_planes() const { return n_weighted() + (rows_.settings().min_rows > 1); }
    [[nodiscard]] size_t n_slots() const;

private:
    void follow(const Request& request);
    void append_sums(const Histogram& histogram, std::vector<double>& sums) const;

    LocalRows rows_;
    Tree tree_;
    size_t output_ = 0;
};

}  // namespace certboost::training
