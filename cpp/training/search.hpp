// Finds each node's best split in its histogram, wherever that was built.
//
// The search has three stages, so that threads can share the features between them. Ranking scores
// the cuts between bins, and bounds those inside and those among levels. Refining reads a bin's
// sorted rows, or sorts levels, only where that bound could beat or tie the best cut. Choosing
// takes, of the cuts that tie with the best, the lowest feature's lowest.
#pragma once

#include "base/pool.hpp"
#include "training/levels.hpp"
#include "training/table.hpp"
#include "training/walk.hpp"

namespace certboost::training {

struct Task {
    NodeId node;
    const Histogram* histogram;
};

// What it takes to look inside the bins of a root.
struct Inside {
    const Table& table;
    const Weights& weights;
};

class Search {
public:
    // Smoothing is in rows, of which there are `n_counted`.
    Search(const Settings& settings, const Planes& planes, std::span<const Bins> bins,
           const Slots& slots, double n_counted, std::optional<Inside> inside);

    // From now on, only the marked features are split on.
    void keep_to(std::span<const uint8_t> is_drawn);

    // The tasks' totals must be known by now, and their slots by the time that they are ranked.
    void begin(Tree& tree, std::vector<Task> tasks, const Units& units, Criterion criterion,
               const Pool& pool);
    void rank(size_t task, std::span<const Group> groups, size_t thread);
    void finish(Pool& pool);

    // Ranks all groups and finishes.
    void run(Pool& pool);

    // The work of ranking one task.
    [[nodiscard]] double work() const { return 0.5 * planes_.size() * slots_.size(); }

private:
    struct Ranking {
        Buffer<Standing> standings;
        Buffer<Lanes> peaks;
    };

    // A feature's group, and its lane there.
    struct Seat {
        uint32_t group, lane;
    };

    [[nodiscard]] LeafRule leaf_rule() const;
    [[nodiscard]] NodeSums sums_of(size_t task) const;
    [[nodiscard]] const std::vector<Route>& routes_of(size_t task) const;
    [[nodiscard]] Course course_of(size_t task, Seat seat, size_t thread);
    double examine(size_t task, Seat seat, double floor, size_t thread);
    void examine_levels(size_t task, size_t thread);
    [[nodiscard]] double best_score(size_t task) const;
    [[nodiscard]] Seat lowest_seat(size_t task, double floor) const;
    void refine(Pool& pool);
    void choose(size_t task, size_t thread);
    void complete(Split& split, size_t task, const Course& course,
                  const std::vector<Amount>& left) const;

    const Settings& settings_;
    const Planes& planes_;
    std::span<const Bins> bins_;
    const Slots& slots_;
    double n_counted_;
    std::optional<Inside> inside_;
    std::vector<Route> routes_, folded_routes_;
    std::vector<Seat> seats_of_levels_;
    size_t n_tiles_ = 0;

    Tree* tree_ = nullptr;
    std::vector<Task> tasks_;
    const Units* units_ = nullptr;
    Criterion criterion_ = Criterion::error;
    std::vector<Ranking> rankings_;
    std::vector<LevelSorter> sorters_;
};

}  // namespace certboost::training
