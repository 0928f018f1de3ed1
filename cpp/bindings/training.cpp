#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "base/require.hpp"
#include "bindings/arrays.hpp"
#include "bindings/signals.hpp"
#include "training/booster.hpp"
#include "training/remote_rows.hpp"
#include "training/shard.hpp"

namespace certboost {
namespace {

using namespace training;
using namespace nb::literals;
using Cuts = std::vector<In<double>>;
using Strided = nb::ndarray<const double, nb::ndim<2>, nb::device::cpu>;

template <class T, class... Traits>
std::vector<T> copy_of(const nb::ndarray<const T, Traits...>& array) {
    return {array.data(), array.data() + array.size()};
}

// Runs `work(pool)` without the GIL. Ctrl-C stops it.
template <class Work>
auto in_pool(size_t n_threads, Work work, std::function<void()> poll = check_signals) {
    nb::gil_scoped_release released;
    Pool pool(n_threads, std::move(poll));
    return work(pool);
}

// State that changes without the GIL. It refuses a second caller, and any after a failure midway.
template <class State>
class Guarded {
public:
    explicit Guarded(std::unique_ptr<State> state) : state_(std::move(state)) {}

    template <class Use>
    auto use(Use work) {
        require(!busy_.exchange(true), "this run is in use, or was interrupted");
        auto result = work(*state_);
        busy_ = false;
        return result;
    }

private:
    std::unique_ptr<State> state_;
    std::atomic<bool> busy_ = false;
};

std::vector<Bins> bins_of(const Cuts& cuts, const In<uint32_t>& n_levels) {
    require(cuts.size() == n_levels.size(), "each column must have its cuts");
    std::vector<Bins> bins;
    for (size_t at = 0; at < cuts.size(); ++at) {
        bins.push_back({n_levels(at) ? std::vector<double>() : copy_of(cuts[at]), n_levels(at)});
    }
    return bins;
}

void bind_table(nb::module_& module) {
    nb::class_<Matrix>(module, "Matrix")
        .def("__init__",
             [](Matrix* self, Strided X, In<Row> source) {
                 const Matrix::Dense dense{X.data(), X.shape(0), X.shape(1), X.stride(0),
                                           X.stride(1)};
                 new (self) Matrix(dense, copy_of(source), std::make_shared<Strided>(X));
             })
        .def("__init__",
             [](Matrix* self, In<double> data, In<Row> indices, In<int64_t> indptr, size_t n_rows) {
                 new (self) Matrix({span_of(data), copy_of(indices), copy_of(indptr), n_rows},
                                   std::make_shared<In<double>>(data));
             });

    nb::class_<Table>(module, "Table")
        .def(
            "__init__",
            [](Table* self, Matrix matrix, In<uint32_t> n_levels, std::optional<size_t> max_bins,
               std::optional<Cuts> cuts, std::optional<Matrix> sample, size_t n_threads) {
                Binning binning{cuts ? bins_of(*cuts, n_levels) : std::vector<Bins>(),
                                copy_of(n_levels), max_bins, std::move(sample)};
                in_pool(n_threads, [&](Pool& pool) {
                    new (self) Table(std::move(matrix), std::move(binning), pool);
                });
            },
            "matrix"_a, "n_levels"_a, "max_bins"_a.none(), "cuts"_a.none(), "sample"_a.none(),
            "n_threads"_a)
        .def("cuts", [](const Table& table) {
            nb::list cuts;
            for (const Bins& bins : table.columns().bins()) cuts.append(to_numpy(bins.cuts));
            return cuts;
        });
}

void bind_settings(nb::module_& module) {
    nb::enum_<Algorithm>(module, "Algorithm")
        .value("discrete", Algorithm::discrete)
        .value("real", Algorithm::real)
        .value("gentle", Algorithm::gentle)
        .value("logit", Algorithm::logit)
        .value("arc_gv", Algorithm::arc_gv);
    nb::class_<Settings>(module, "Settings")
        .def(nb::init<Algorithm, bool, double, double, int, size_t, int64_t, double, double,
                      std::vector<int8_t>, double, double, bool, uint64_t>(),
             "algorithm"_a, "by_gini"_a, "learning_rate"_a, "largest_step"_a, "max_depth"_a,
             "max_leaves"_a, "min_rows"_a, "min_weight_share"_a, "smoothing"_a, "directions"_a,
             "row_share"_a, "feature_share"_a, "draws_cuts"_a, "seed"_a);
}

nb::dict to_arrays(Forest forest) {
    nb::dict arrays;
    arrays["tree_start"] = to_numpy(std::move(forest.tree_start));
    arrays["feature"] = to_numpy(std::move(forest.feature));
    arrays["threshold"] = to_numpy(std::move(forest.threshold));
    arrays["missing_left"] = to_numpy(std::move(forest.missing_left));
    arrays["left"] = to_numpy(std::move(forest.left));
    arrays["level_start"] = to_numpy(std::move(forest.level_start));
    arrays["levels"] = to_numpy(std::move(forest.levels));
    arrays["value"] = to_numpy(std::move(forest.value));
    arrays["output"] = to_numpy(std::move(forest.output));
    arrays["cover"] = to_numpy(std::move(forest.cover));
    arrays["gain"] = to_numpy(std::move(forest.gain));
    return arrays;
}

nb::tuple advance(Booster& booster, uint32_t n_rounds, size_t n_threads,
                  const nb::callable& report) {
    constexpr size_t kLeastReports = 10;
    Rounds rounds;
    const auto poll = [&] {
        check_signals();
        nb::gil_scoped_acquire held;
        report(rounds.errors.size());
    };
    const auto run = [&](Pool& pool) {
        for (size_t part = 1; part <= kLeastReports; ++part) {
            const size_t n_before = rounds.errors.size();
            booster.advance(divide_up(part * n_rounds, kLeastReports) - n_before, rounds, pool);
            if (rounds.errors.size() > n_before) poll();
        }
    };
    in_pool(n_threads, run, poll);
    return nb::make_tuple(to_arrays(std::move(rounds.forest)), rounds.errors, rounds.log_losses,
                          booster.stop());
}

RemoteRows::Ask asking(nb::callable ask) {
    return [ask = std::move(ask)](Request request) {
        nb::gil_scoped_acquire held;
        const nb::object answer = ask(nb::make_tuple(
            static_cast<int>(request.then), to_numpy(std::move(request.nodes)),
            to_numpy(std::move(request.values)), to_numpy(std::move(request.parents)),
            to_numpy(std::move(request.goes_right)), request.step));
        const auto number = [&](const char* name) { return nb::cast<double>(answer.attr(name)); };
        return Reply{number("log_unit"),
                     number("mass"),
                     number("wrong"),
                     number("log_loss"),
                     number("least_score"),
                     copy_of(nb::cast<In<int64_t>>(answer.attr("counts"))),
                     copy_of(nb::cast<In<double, 3>>(answer.attr("sums")))};
    };
}

void bind_booster(nb::module_& module) {
    nb::enum_<Stop>(module, "Stop")
        .value("none", Stop::none)
        .value("perfect", Stop::perfect)
        .value("no_edge", Stop::no_edge)
        .value("no_margin", Stop::no_margin)
        .value("no_loss", Stop::no_loss);
    using Self = Guarded<Booster>;
    nb::class_<Self>(module, "Booster")
        .def_static("local",
                    [](std::shared_ptr<Table> table, In<Row> class_starts, In<double> weights,
                       In<double> scores, const Settings& settings, double n_counted,
                       double total_weight, size_t n_before, size_t n_threads) {
                        auto rows = in_pool(n_threads, [&](Pool& pool) {
                            return std::make_unique<LocalRows>(
                                table, Labels{copy_of(class_starts), copy_of(weights)}, settings,
                                span_of(scores), n_counted, pool);
                        });
                        return new Self(std::make_unique<Booster>(
                            std::move(rows), settings, n_counted, total_weight, n_before));
                    })
        .def_static(
            "remote",
            [](nb::callable ask, const Cuts& cuts, In<uint32_t> n_levels, uint16_t n_classes,
               size_t n_rows, const Settings& settings, double n_counted, double total_weight) {
                auto rows =
                    std::make_unique<RemoteRows>(asking(std::move(ask)), bins_of(cuts, n_levels),
                                                 settings, n_classes, n_rows, n_counted);
                return new Self(std::make_unique<Booster>(std::move(rows), settings, n_counted,
                                                          total_weight, 0));
            })
        .def("advance", [](Self& self, uint32_t n_rounds, size_t n_threads, nb::callable report) {
            return self.use(
                [&](Booster& booster) { return advance(booster, n_rounds, n_threads, report); });
        });
}

nb::tuple answer(Shard& shard, const Request& request) {
    Reply reply = in_pool(1, [&](Pool& pool) { return shard.answer(request, pool); });
    const size_t n_planes = shard.n_planes(), n_slots = shard.n_slots();
    const size_t n_nodes = reply.sums.size() / (n_planes * n_slots);
    return nb::make_tuple(reply.log_unit, reply.mass, reply.wrong, reply.log_loss,
                          reply.least_score, to_numpy(std::move(reply.counts)),
                          to_numpy(std::move(reply.sums), {n_nodes, n_planes, n_slots}),
                          shard.n_weighted());
}

void bind_shard(nb::module_& module) {
    using Self = Guarded<Shard>;
    nb::class_<Self>(module, "Shard")
        .def("__init__",
             [](Self* self, std::shared_ptr<Table> table, In<Row> class_starts, In<double> weights,
                In<double> scores, const Settings& settings) {
                 new (self) Self(in_pool(1, [&](Pool& pool) {
                     return std::make_unique<Shard>(table,
                                                    Labels{copy_of(class_starts), copy_of(weights)},
                                                    settings, span_of(scores), pool);
                 }));
             })
        .def("answer", [](Self& self, int then, In<int32_t> nodes, In<double> values,
                          In<NodeId> parents, In<uint8_t> goes_right, double step) {
            const Request request{static_cast<Then>(then), copy_of(nodes),      copy_of(values),
                                  copy_of(parents),        copy_of(goes_right), step};
            return self.use([&](Shard& shard) { return answer(shard, request); });
        });
}

}  // namespace

void bind_training(nb::module_& module) {
    bind_table(module);
    bind_settings(module);
    bind_booster(module);
    bind_shard(module);
    module.def("share_everything", Pool::share_everything);
}

}  // namespace certboost
