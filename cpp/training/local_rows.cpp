#include "training/local_rows.hpp"

#include <utility>

#include "base/require.hpp"

namespace certboost::training {
namespace {

// Nodes are divided in batches whose histograms fit the cache, deepest first.
constexpr size_t kBatchBytes = size_t{1} << 18;

Labels checked(Labels labels, const Table& table, const Settings& settings,
               std::span<const double> scores) {
    const auto& starts = labels.class_starts;
    require(!starts.empty() && starts.front() == 0 && std::ranges::is_sorted(starts) &&
                starts.back() == table.n_rows(),
            "the class starts must divide the table's rows");
    settings.check(labels.n_classes(), table.columns().size());
    require(!table.columns().is_exact() ||
                (settings.max_depth == 1 && settings.row_share == 1 && !settings.draws_cuts),
            "only the best stumps of all rows have exact splits");
    require(labels.weights.empty() || labels.weights.size() == table.n_rows(),
            "each row must have one weight");
    require(std::ranges::all_of(labels.weights,
                                [](double weight) { return weight > 0 && weight < 1e100; }),
            "weights must be positive, and have a mean near 1");
    const size_t n_outputs = labels.n_classes() == 2 ? 1 : labels.n_classes();
    require(scores.empty() || scores.size() == n_outputs * table.n_rows(),
            "each row must have a score for each output");
    require(std::ranges::all_of(scores, [](double score) { return std::abs(score) < 1e300; }),
            "scores must be finite");
    return labels;
}

std::unique_ptr<Weights> make_weights(const Labels& labels, const Settings& settings,
                                      const Planes& planes, std::span<const double> scores,
                                      Pool& pool) {
    if (settings.votes() || (labels.n_classes() == 2 && !settings.is_logistic())) {
        return make_class_weights(labels, settings, planes, scores, pool);
    }
    return make_odds_weights(labels, planes, scores, pool);
}

std::unique_ptr<Search> make_search(const Table& table, const Settings& settings,
                                    const Planes& planes, const Weights& weights,
                                    std::optional<double> n_counted) {
    if (!n_counted) return nullptr;
    const auto inside =
        table.columns().is_exact() ? std::optional(Inside{table, weights}) : std::nullopt;
    return std::make_unique<Search>(settings, planes, table.columns().bins(), table.slots(),
                                    *n_counted, inside);
}

}  // namespace

LocalRows::LocalRows(std::shared_ptr<const Table> table, Labels labels, Settings settings,
                     std::span<const double> scores, std::optional<double> n_counted, Pool& pool)
    : table_(std::move(table)),
      labels_(checked(std::move(labels), *table_, settings, scores)),
      settings_(std::move(settings)),
      planes_(settings_, n_classes(), n_rows()),
      partition_(table_->columns(), labels_.class_starts),
      weights_(make_weights(labels_, settings_, planes_, scores, pool)),
      search_(make_search(*table_, settings_, planes_, *weights_, n_counted)),
      histograms_(*table_, settings_, planes_, *weights_, partition_, search_.get()) {}

size_t LocalRows::batch_size() const {
    const size_t expanded = table_->columns().is_dense() ? 0 : n_rows();
    return std::max<size_t>(
        kBatchBytes / (planes_.size() * table_->slots().size() * sizeof(Amount) + expanded), 1);
}

void LocalRows::open(Tree& tree, size_t output, Pool& pool) {
    weights_->focus(output, pool);
    partition_.restart(settings_.row_share, tree[kRoot].chance[kRowDraw], pool);
    histograms_.open(tree, std::exchange(corrections_, std::nullopt), settings_.criterion(), pool);
}

std::vector<NodeId> LocalRows::divide(Tree& tree, std::span<const NodeId> parents, Pool& pool) {
    partition_.divide(tree, parents, pool);
    return histograms_.divide(tree, parents, settings_.criterion(), pool);
}

void LocalRows::search_again(Tree& tree, std::span<const NodeId> nodes, Criterion criterion,
                             Pool& pool) {
    std::vector<Task> tasks;
    for (const NodeId node : nodes) tasks.push_back({node, &histograms_.of(node)});
    search_->begin(tree, std::move(tasks), weights_->units(), criterion, pool);
    search_->run(pool);
}

double LocalRows::error(Tree& tree) {
    return weights_->wrong(tree, partition_) / weights_->units().mass;
}

void LocalRows::add(Tree& tree, double step, Pool& pool) {
    corrections_ = weights_->add({tree, step, partition_}, pool);
}

double LocalRows::log_loss() const { return weights_->log_loss() - std::log(n_rows()); }

double LocalRows::threshold(const Split& split) const {
    const Columns& columns = table_->columns();
    return split.cut.entry ? columns.threshold_after(split.feature, *split.cut.entry)
                           : columns.bins()[split.feature].upper_edge(split.cut.last_left);
}

}  // namespace certboost::training
