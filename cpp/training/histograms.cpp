#include "training/histograms.hpp"

#include <utility>

#include "base/require.hpp"

namespace certboost::training {
namespace {

double count_rows(std::span<const Addition> additions) {
    double n_rows = 0;
    for (const Addition& addition : additions) n_rows += addition.range.size();
    return n_rows;
}

void subtract(const Amount* whole, const Amount* part, Amount* rest, size_t n_slots) {
    dispatch([=](auto) {
        for (size_t line = 0; line < n_slots; line += kLanes) {
            CERTBOOST_LANES
            for (size_t lane = 0; lane < kLanes; ++lane)
                rest[line + lane] = whole[line + lane] - part[line + lane];
        }
    });
}

}  // namespace

Histograms::Histograms(const Table& table, const Settings& settings, const Planes& planes,
                       Weights& weights, Partition& partition, Search* search)
    : table_(table),
      settings_(settings),
      planes_(planes),
      weights_(weights),
      partition_(partition),
      search_(search),
      is_drawn_(table.columns().size(), true) {
    take();
}

void Histograms::open(Tree& tree, std::optional<std::vector<Addition>> corrections,
                      Criterion criterion, Pool& pool) {
    for (NodeId node = 0; node < of_.size(); ++node) release(node);
    of_ = {&all_.front()};
    latest_.clear();
    additions_.clear();
    if (settings_.feature_share < 1) {
        tree[kRoot].chance[kFeatureDraw].mark(settings_.feature_share, is_drawn_);
        if (search_) search_->keep_to(is_drawn_);
    }
    if (corrections) {
        additions_ = std::move(*corrections);
    } else {
        plan(kRoot);
        fill(true, pool);
    }
    builds_ = {{.sum = of_[kRoot],
                .additions = {0, uint32_t(additions_.size())},
                .is_fresh = !corrections,
                .tasks = {0, 1},
                .has_every_feature = settings_.carries_root(weights_.n_classes())}};
    run(tree, {{kRoot, of_[kRoot]}}, criterion, pool);
}

std::vector<NodeId> Histograms::divide(Tree& tree, std::span<const NodeId> parents,
                                       Criterion criterion, Pool& pool) {
    for (const NodeId node : std::exchange(latest_, {})) {
        if (!tree[node].split) release(node);
    }
    of_.resize(tree.size());
    additions_.clear();
    builds_.clear();
    std::vector<Task> tasks;
    std::vector<NodeId> searched;
    for (const NodeId parent : parents) {
        const NodeId left = tree[parent].left, right = left + 1;
        if (!tree[left].leaf.open && !tree[right].leaf.open) {
            release(parent);
            continue;
        }
        const auto [small, large] = tree[right].n_rows < tree[left].n_rows ? std::pair(right, left)
                                                                           : std::pair(left, right);
        const Histogram* whole = &of(parent);
        of_[small] = take();
        of_[large] = parent == kRoot ? take() : std::exchange(of_[parent], nullptr);
        const uint32_t first_task = tasks.size();
        for (const NodeId child : {left, right}) {
            latest_.push_back(child);
            if (!tree[child].leaf.open) continue;
            tasks.push_back({child, of_[child]});
            searched.push_back(child);
        }
        builds_.push_back({of_[small],
                           plan(small),
                           true,
                           whole,
                           of_[large],
                           {first_task, uint32_t(tasks.size())}});
    }
    if (builds_.empty()) return {};
    fill(false, pool);
    run(tree, std::move(tasks), criterion, pool);
    return searched;
}

const Histogram& Histograms::of(NodeId node) const {
    require(node < of_.size() && of_[node], "only a node that was searched can be divided");
    return *of_[node];
}

Histogram* Histograms::take() {
    if (free_.empty()) return &all_.emplace_back(planes_.size(), table_.slots().size());
    Histogram* histogram = free_.back();
    free_.pop_back();
    return histogram;
}

void Histograms::release(NodeId node) {
    if (node != kRoot && of_[node]) free_.push_back(std::exchange(of_[node], nullptr));
}

Range Histograms::plan(NodeId node) {
    const uint32_t begin = additions_.size();
    for (const Piece& piece : partition_.pieces(node)) {
        if (piece.is_drawn) weights_.plan(piece, additions_);
    }
    return {begin, static_cast<uint32_t>(additions_.size())};
}

void Histograms::fill(bool lists_root, Pool& pool) {
    const size_t per_piece = 1 + planes_.size() - planes_.n_classes;
    pool.run(additions_.size() / per_piece, count_rows(additions_) / 2, [&](size_t piece, size_t) {
        const auto own = std::span(additions_).subspan(piece * per_piece, per_piece);
        if (lists_root) partition_.list_chunk(own.front().range);
        for (Addition& addition : own) weights_.fill(addition, partition_.rows(addition.range));
    });
}

void Histograms::run(Tree& tree, std::vector<Task> tasks, Criterion criterion, Pool& pool) {
    for (const Build& build : builds_) {
        auto& totals = build.sum->totals;
        if (build.is_fresh) std::ranges::fill(totals, 0);
        for (size_t at = build.additions.begin; at < build.additions.end; ++at) {
            totals[additions_[at].plane] += additions_[at].total;
        }
        if (build.whole) build.rest->totals = other_side(build.whole->totals, totals);
    }
    const double work = 0.5 * (count_rows(additions_) * table_.cells_per_row() +
                               1.0 * tasks.size() * planes_.size() * table_.slots().size());
    if (search_) search_->begin(tree, std::move(tasks), weights_.units(), criterion, pool);
    pool.run(table_.blocks().size() * builds_.size(), work, [&](size_t part, size_t thread) {
        const Block& block = *table_.blocks()[part / builds_.size()];
        const Build& own = builds_[part % builds_.size()];
        build(own, block);
        for (size_t task = own.tasks.begin; search_ && task < own.tasks.end; ++task) {
            search_->rank(task, block.groups(), thread);
        }
    });
    if (search_) search_->finish(pool);
}

void Histograms::build(const Build& build, const Block& block) const {
    const LaneSet lanes = build.has_every_feature ? kAllLanes : block.lanes_for(is_drawn_);
    if (!lanes) return;
    const size_t start = block.start(), n_slots = block.end() - start;
    for (size_t plane = 0; build.is_fresh && plane < planes_.size(); ++plane) {
        std::fill_n(build.sum->plane(plane) + start, n_slots, 0);
    }
    for (size_t at = build.additions.begin; at < build.additions.end; ++at) {
        const Addition& addition = additions_[at];
        block.add(partition_.rows(addition.range), addition.amounts, lanes,
                  build.sum->plane(addition.plane));
    }
    for (size_t plane = 0; plane < planes_.size(); ++plane) {
        if (build.sum->totals[plane])
            block.settle(build.sum->totals[plane], build.sum->plane(plane));
        if (!build.whole) continue;
        subtract(build.whole->plane(plane) + start, build.sum->plane(plane) + start,
                 build.rest->plane(plane) + start, n_slots);
    }
}

}  // namespace certboost::training
