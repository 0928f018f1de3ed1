#include "training/shard.hpp"

#include "base/require.hpp"

namespace certboost::training {
namespace {

// No tree that was trained moves a score further.
constexpr double kLargestMove = 700;

Split read_split(std::span<const int32_t> fields, std::span<const Bins> bins,
                 std::span<const uint8_t>& sides) {
    const size_t feature = fields[Request::feature], last_left = fields[Request::last_left];
    require(feature < bins.size() && last_left < bins[feature].n_slots(),
            "a split must name a feature and one of its bins");
    Split split;
    split.feature = feature;
    split.cut = {static_cast<Code>(last_left), fields[Request::missing_left] != 0, {}};
    if (!bins[feature].n_levels) return split;
    require(sides.size() >= bins[feature].n_slots(), "each level must have a side");
    for (const uint8_t side : sides.first(bins[feature].n_slots()))
        split.goes_right.push_back(side != 0);
    sides = sides.subspan(bins[feature].n_slots());
    return split;
}

}  // namespace

Shard::Shard(std::shared_ptr<const Table> table, Labels labels, Settings settings,
             std::span<const double> scores, Pool& pool)
    : rows_(std::move(table), std::move(labels), std::move(settings), scores, std::nullopt, pool) {}

size_t Shard::n_slots() const {
    size_t count = 0;
    for (const Place& place : rows_.table().slots().places()) count += place.n_slots;
    return count;
}

Reply Shard::answer(const Request& request, Pool& pool) {
    Reply reply;
    std::vector<NodeId> searched;
    if (request.then != Then::open) {
        follow(request);
        searched = rows_.divide(tree_, request.parents, pool);
        for (NodeId node = 0; node < tree_.size(); ++node)
            reply.counts.push_back(tree_[node].n_rows);
    }
    if (request.then == Then::error)
        reply.wrong = rows_.error(tree_) * rows_.weights().units().mass;
    if (request.then == Then::add) {
        rows_.add(tree_, request.step, pool);
        output_ = (output_ + 1) % rows_.settings().trees_per_round(rows_.n_classes());
    }
    if (request.then == Then::add || request.then == Then::open) {
        tree_.restart(rows_.n_rows());
        rows_.open(tree_, output_, pool);
        searched = {kRoot};
        reply.log_loss = rows_.weights().log_loss();
        if (rows_.settings().algorithm == Algorithm::arc_gv)
            reply.least_score = rows_.least_score();
    }
    reply.log_unit = rows_.weights().log_unit();
    reply.mass = rows_.weights().units().mass;
    for (const NodeId node : searched) append_sums(rows_.histogram(node), reply.sums);
    return reply;
}

// Takes over the driver's tree, but keeps this shard's own counts of rows.
void Shard::follow(const Request& request) {
    const size_t n_known = tree_.size(), n_nodes = n_known + 2 * request.parents.size();
    require(n_known > 0 && request.values.size() == n_nodes &&
                request.nodes.size() == n_nodes * Request::n_fields,
            "a request must describe each node of the open tree");
    const auto fields = [&](size_t node) {
        return std::span(request.nodes).subspan(node * Request::n_fields, Request::n_fields);
    };
    std::span<const uint8_t> sides = request.goes_right;
    for (const NodeId parent : request.parents) {
        require(parent < n_known && !tree_[parent].is_divided(), "only a leaf can be divided");
        tree_[parent].split = read_split(fields(parent), rows_.table().columns().bins(), sides);
        tree_.divide(parent);
    }
    for (NodeId id = 0; id < n_nodes; ++id) {
        Node& node = tree_[id];
        node.leaf.open = fields(id)[Request::open];
        node.leaf.vote = fields(id)[Request::vote];
        node.leaf.value = request.values[id];
        require(std::abs(request.step) * std::max(std::abs(node.leaf.value), 1.0) < kLargestMove &&
                    std::isfinite(node.leaf.value),
                "a step must be finite");
        // A node that may be divided later must keep its histogram.
        if (fields(id)[Request::feature] >= 0 && !node.split) node.split = Split{};
    }
}

void Shard::append_sums(const Histogram& histogram, std::vector<double>& sums) const {
    const Planes& planes = rows_.planes();
    const auto append = [&](auto read) {
        for (const Place& place : rows_.table().slots().places()) {
            for (size_t code = 0; code < place.n_slots; ++code) sums.push_back(read(place[code]));
        }
    };
    for (size_t plane = 0; plane < planes.size(); ++plane) {
        const double scale = floored(rows_.weights().units().scales[plane]);
        append([&](size_t slot) { return histogram.plane(plane)[slot] * scale; });
    }
    if (const Amount mask = planes.count_mask) {
        append([&](size_t slot) {
            return (histogram.plane(0)[slot] & mask) + (histogram.plane(1)[slot] & mask);
        });
    }
}

}  // namespace certboost::training
