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
    if (settings.draws_cuts && Folder::can_fold(table)) folder_.emplace(table);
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
    const bool is_carried = settings_.carries_root(weights_.n_classes());
    // A root that is carried, or is subtracted from, pays off by sparing most additions.
    if (is_worth_folding(tree[kRoot].n_rows,
                         tree[kRoot].n_rows / (is_carried || settings_.max_depth > 1 ? 3 : 1))) {
        of_[kRoot]->cuts.resize(is_drawn_.size());
        corrections.reset();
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
                .has_every_feature = is_carried,
                .chance = tree[kRoot].chance[kCutDraw]}};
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
    for (const NodeId parent : parents) {
        const NodeId left = tree[parent].left, right = left + 1;
        if (!tree[left].leaf.open && !tree[right].leaf.open) {
            release(parent);
            continue;
        }
        const auto [small, large] = tree[right].n_rows < tree[left].n_rows ? std::pair(right, left)
                                                                           : std::pair(left, right);
        const Histogram* whole = &of(parent);
        if (whole->is_folded() || is_worth_folding(tree[parent].n_rows, tree[small].n_rows)) {
            release(parent);
            for (const NodeId child : {left, right}) {
                if (tree[child].leaf.open) plan_folded(tree, child, tasks);
            }
            continue;
        }
        of_[small] = take();
        of_[large] = parent == kRoot ? take() : std::exchange(of_[parent], nullptr);
        const uint32_t first_task = tasks.size();
        for (const NodeId child : {left, right}) {
            latest_.push_back(child);
            if (!tree[child].leaf.open) continue;
            tasks.push_back({child, of_[child]});
        }
        builds_.push_back({of_[small],
                           plan(small),
                           true,
                           whole,
                           of_[large],
                           {first_task, uint32_t(tasks.size())}});
    }
    if (builds_.empty()) return {};
    std::vector<NodeId> searched(tasks.size());
    std::ranges::transform(tasks, searched.begin(), &Task::node);
    fill(false, pool);
    run(tree, std::move(tasks), criterion, pool);
    return searched;
}

const Histogram& Histograms::of(NodeId node) const {
    require(node < of_.size() && of_[node], "only a node that was searched can be divided");
    return *of_[node];
}

bool Histograms::is_worth_folding(size_t n_folded, size_t n_added) const {
    return folder_ && n_folded * folder_->work_of_a_row() <
                          0.7 * n_added * table_.cells_per_row() + 2 * folder_->work_spared();
}

void Histograms::plan_folded(const Tree& tree, NodeId node, std::vector<Task>& tasks) {
    const uint32_t task = tasks.size();
    latest_.push_back(node);
    tasks.push_back({node, of_[node] = take(true)});
    builds_.push_back({.sum = of_[node],
                       .additions = plan(node),
                       .tasks = {task, task + 1},
                       .chance = tree[node].chance[kCutDraw]});
}

Histogram* Histograms::take(bool folded) {
    if (free_.empty()) free_.push_back(&all_.emplace_back(planes_.size(), table_.slots().size()));
    Histogram* histogram = free_.back();
    free_.pop_back();
    histogram->cuts.resize(folded ? is_drawn_.size() : 0);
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
        for (const Addition& addition : additions_of(build))
            totals[addition.plane] += addition.total;
        for (size_t plane = 0; build.whole && plane < totals.size(); ++plane)
            build.rest->totals[plane] = build.whole->totals[plane] - totals[plane];
    }
    double work = 0;
    size_t n_parts = 0;
    for (const Build& build : builds_) {
        const double n_rows = count_rows(additions_of(build));
        const bool is_folded = build.sum->is_folded();
        work += is_folded
                    ? n_rows * folder_->work_of_a_row()
                    : 0.5 * (n_rows * table_.cells_per_row() +
                             1.0 * build.tasks.size() * planes_.size() * table_.slots().size());
        n_parts = std::max(n_parts, is_folded ? folder_->n_bands() : table_.blocks().size());
    }
    if (search_) search_->begin(tree, std::move(tasks), weights_.units(), criterion, pool);
    pool.run(n_parts * builds_.size(), work, [&](size_t at, size_t thread) {
        run_part(builds_[at % builds_.size()], at / builds_.size(), thread);
    });
    if (search_) search_->finish(pool);
}

std::span<const Addition> Histograms::additions_of(const Build& build) const {
    return std::span(additions_).subspan(build.additions.begin, build.additions.size());
}

// A part is a block of a full histogram, or a band of a folded one.
void Histograms::run_part(const Build& own, size_t part, size_t thread) const {
    const bool is_folded = own.sum->is_folded();
    if (part >= (is_folded ? folder_->n_bands() : table_.blocks().size())) return;
    if (is_folded) {
        folder_->fold(part, {additions_of(own), partition_, is_drawn_, own.chance}, *own.sum);
    } else {
        build(own, *table_.blocks()[part]);
    }
    const auto groups = is_folded ? folder_->groups(part) : table_.blocks()[part]->groups();
    for (size_t task = own.tasks.begin; search_ && task < own.tasks.end; ++task)
        search_->rank(task, groups, thread);
}

void Histograms::build(const Build& build, const Block& block) const {
    const bool takes_all = build.has_every_feature || settings_.feature_share == 1;
    const LaneSet lanes = takes_all ? kAllLanes : block.lanes_for(is_drawn_);
    if (!lanes) return;
    const size_t start = block.start(), n_slots = block.end() - start;
    for (size_t plane = 0; build.is_fresh && plane < planes_.size(); ++plane) {
        std::fill_n(build.sum->plane(plane) + start, n_slots, 0);
    }
    for (const Addition& addition : additions_of(build)) {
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
