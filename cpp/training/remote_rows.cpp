#include "training/remote_rows.hpp"

#include <numeric>
#include <utility>

#include "base/require.hpp"

namespace certboost::training {
namespace {

// A round trip costs far more than a miss in the cache, so batches are larger than one machine's.
constexpr size_t kBatchBytes = size_t{1} << 23;

Slots arrange_all(std::span<const Bins> bins) {
    check_bins(bins);
    std::vector<uint32_t> grouped, alone;
    for (uint32_t feature = 0; feature < bins.size(); ++feature) {
        (bins[feature].n_levels < kMostLevelsInAGroup ? grouped : alone).push_back(feature);
    }
    Slots slots(bins.size());
    slots.arrange(bins, grouped, kLanes, kMostSlots);
    slots.arrange(bins, alone, 1, 0);
    return slots;
}

}  // namespace

// The planes are those of as many rows as there can be, so that counts have one of their own.
RemoteRows::RemoteRows(Ask ask, std::vector<Bins> bins, Settings settings, size_t n_classes,
                       size_t n_rows, double n_counted)
    : ask_(std::move(ask)),
      bins_(std::move(bins)),
      settings_(std::move(settings)),
      n_classes_(n_classes),
      n_rows_(n_rows),
      planes_(settings_, n_classes, kMostRows),
      slots_(arrange_all(bins_)),
      search_(settings_, planes_, bins_, slots_, n_counted, std::nullopt) {
    settings_.check(n_classes, bins_.size());
    require(!settings_.is_random(), "a cluster draws nothing at random");
    for (const Bins& own : bins_) n_sent_slots_ += own.n_slots();
}

size_t RemoteRows::batch_size() const {
    return std::max<size_t>(kBatchBytes / (planes_.size() * n_sent_slots_ * sizeof(double)), 1);
}

void RemoteRows::open(Tree& tree, size_t, Pool& pool) {
    if (!opened_) opened_ = ask_({});
    search(tree, {kRoot}, opened_->sums, pool);
}

std::vector<NodeId> RemoteRows::divide(Tree& tree, std::span<const NodeId> parents, Pool& pool) {
    std::vector<NodeId> open;
    for (const NodeId parent : parents) {
        unsent_.push_back(parent);
        for (const NodeId child : {tree[parent].left, tree[parent].left + 1}) {
            if (tree[child].leaf.open) open.push_back(child);
        }
    }
    if (!open.empty()) search(tree, open, send(tree, Then::wait).sums, pool);
    return open;
}

void RemoteRows::search_again(Tree& tree, std::span<const NodeId> nodes, Criterion criterion,
                              Pool& pool) {
    std::vector<Task> tasks;
    for (const NodeId node : nodes) {
        tasks.push_back(
            {node, &histograms_[std::ranges::lower_bound(searched_, node) - searched_.begin()]});
    }
    search_.begin(tree, std::move(tasks), units_, criterion, pool);
    search_.run(pool);
}

double RemoteRows::error(Tree& tree) {
    const Reply reply = send(tree, Then::error);
    return reply.wrong / reply.mass;
}

void RemoteRows::add(Tree& tree, double step, Pool&) { opened_ = send(tree, Then::add, step); }

Reply RemoteRows::send(Tree& tree, Then then, double step) {
    Request request;
    request.then = then, request.step = step, request.parents = std::exchange(unsent_, {});
    for (NodeId id = 0; id < tree.size(); ++id) {
        const Node& node = tree[id];
        const Cut cut = node.split ? node.split->cut : Cut{};
        const int32_t feature = node.split ? static_cast<int32_t>(node.split->feature) : -1;
        request.nodes.insert(request.nodes.end(),
                             {feature, cut.last_left, cut.missing_left, node.leaf.open,
                              static_cast<int32_t>(node.leaf.vote)});
        request.values.push_back(node.leaf.value);
    }
    for (const NodeId parent : request.parents) {
        std::ranges::copy(tree[parent].split->goes_right, std::back_inserter(request.goes_right));
    }
    Reply reply = ask_(std::move(request));
    require(reply.counts.size() == tree.size(), "a reply must count the rows of each node");
    for (NodeId node = 0; node < tree.size(); ++node) tree[node].n_rows = reply.counts[node];
    return reply;
}

void RemoteRows::search(Tree& tree, std::vector<NodeId> nodes, std::span<const double> sums,
                        Pool& pool) {
    require(sums.size() == nodes.size() * planes_.size() * n_sent_slots_ &&
                std::ranges::all_of(sums, [](double sum) { return sum >= 0 && sum < 1e100; }),
            "a reply must have finite sums for each open node");
    searched_ = std::move(nodes);
    choose_units(sums);
    while (histograms_.size() < searched_.size())
        histograms_.emplace_back(planes_.size(), slots_.size());
    for (size_t at = 0; at < searched_.size() * planes_.size(); ++at) {
        Histogram& histogram = histograms_[at / planes_.size()];
        const size_t plane = at % planes_.size();
        histogram.totals[plane] =
            write_plane(&sums[at * n_sent_slots_], units_.scales[plane], histogram.plane(plane));
    }
    search_again(tree, searched_, settings_.criterion(), pool);
}

void RemoteRows::choose_units(std::span<const double> sums) {
    units_ = {std::vector(planes_.size(), kLeastWeight), opened_->mass};
    for (size_t plane = 0; !sums.empty(); plane = (plane + 1) % planes_.size()) {
        for (const Bins& own : bins_) {
            const double total = std::accumulate(sums.begin(), sums.begin() + own.n_slots(), 0.0);
            units_.scales[plane] = std::max(units_.scales[plane], total);
            sums = sums.subspan(own.n_slots());
        }
    }
    for (double& scale : units_.scales) scale /= planes_.fresh_total;
    if (!planes_.counts_apart) return;
    require(units_.scales.back() < 1, "a reply must count fewer than 2^58 rows");
    units_.scales.back() = 1;
}

// Only a slot with no rows is 0. Rounding leaves the features' totals a few units apart, and each
// one's fullest slot makes up for that. Returns the common total.
Amount RemoteRows::write_plane(const double* sums, double scale, Amount* cells) const {
    std::fill_n(cells, slots_.size(), 0);
    std::vector<std::pair<Amount, size_t>> totals_and_fullest;
    for (const Place& place : slots_.places()) {
        auto& [total, fullest] = totals_and_fullest.emplace_back(0, place[0]);
        for (size_t code = 0; code < place.n_slots; ++code, ++sums) {
            total += cells[place[code]] = *sums > 0 ? amount_of(*sums / scale, 0) : 0;
            if (cells[place[code]] > cells[fullest]) fullest = place[code];
        }
    }
    const Amount common = std::ranges::max(totals_and_fullest).first;
    for (const auto& [total, fullest] : totals_and_fullest) cells[fullest] += common - total;
    return common;
}

}  // namespace certboost::training
