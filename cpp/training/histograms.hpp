// The histograms of the tree that is growing. Each part is searched by the thread that built it,
// while it is still in the cache.
#pragma once

#include <deque>

#include "training/folder.hpp"
#include "training/search.hpp"

namespace certboost::training {

class Histograms {
public:
    // Without a `search`, histograms are only built.
    Histograms(const Table& table, const Settings& settings, const Planes& planes, Weights& weights,
               Partition& partition, Search* search);

    // The root's histogram is carried from round to round, and mended by `corrections` if any
    // exist.
    void open(Tree& tree, std::optional<std::vector<Addition>> corrections, Criterion criterion,
              Pool& pool);

    // Builds the smaller children's histograms, and subtracts for the larger. Returns the open
    // ones.
    std::vector<NodeId> divide(Tree& tree, std::span<const NodeId> parents, Criterion criterion,
                               Pool& pool);

    [[nodiscard]] const Histogram& of(NodeId node) const;

private:
    // `sum` gets some additions. If there is a `whole`, then `rest` becomes that less the sum.
    struct Build {
        Histogram* sum;
        Range additions;
        bool is_fresh = true;
        const Histogram* whole = nullptr;
        Histogram* rest = nullptr;
        Range tasks{};
        bool has_every_feature = false;
        Chance chance{};  // of the cuts, if `sum` is folded
    };

    [[nodiscard]] bool is_worth_folding(size_t n_folded, size_t n_added) const;
    void plan_folded(const Tree& tree, NodeId node, std::vector<Task>& tasks);
    Histogram* take(bool folded = false);
    void release(NodeId node);
    [[nodiscard]] std::span<const Addition> additions_of(const Build& build) const;
    Range plan(NodeId node);
    void fill(bool lists_root, Pool& pool);
    void run(Tree& tree, std::vector<Task> tasks, Criterion criterion, Pool& pool);
    void build(const Build& build, const Block& block) const;
    void run_part(const Build& build, size_t part, size_t thread) const;

    const Table& table_;
    const Settings& settings_;
    const Planes& planes_;
    Weights& weights_;
    Partition& partition_;
    Search* search_;
    std::optional<Folder> folder_;
    std::vector<uint8_t> is_drawn_;  // for each feature
    std::deque<Histogram> all_;      // the root's first
    std::vector<Histogram*> free_, of_;
    std::vector<NodeId> latest_;
    std::vector<Addition> additions_;
    std::vector<Build> builds_;
};

}  // namespace certboost::training
