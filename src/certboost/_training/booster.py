"""The one stagewise loop: grow a tree on the weighted rows, take a step, and reweigh."""

from math import log

from certboost._ensemble import Ensemble
from certboost._kernels import records
from certboost._model import History
from certboost._progress import report_progress
from certboost._training.forest import Forest
from certboost._training.rows import Rows
from certboost._training.settings import Settings

ALL_ROUNDS = "all rounds were run"
PERFECT = "a learner classified every training row correctly"
NO_EDGE = "no learner was better than chance"
NO_MARGIN = "no learner could raise the least margin"
NO_LOSS = "the training loss was zero to working precision"

# Below this, an error is summed from the rows: the histograms' rounding would show in the step.
_SMALL_ERROR = 1e-5
_LEAST_STEP = 1e-10
_LEAST_LOGISTIC_LOG_LOSS = -200.0


class Booster:
    """`total_weight` is the sum of the votes' sizes in the rounds before these."""

    def __init__(self, rows: Rows, settings: Settings, total_weight: float = 0.0) -> None:
        self._rows, self._settings, self._rule = rows, settings, settings.rule
        self._total_weight = total_weight
        self._trees_per_round = self._rule.trees_per_round(rows.n_classes)
        self._depth, self._rate = settings.depth, float(settings.learning_rate)
        self.errors: list[float] = []
        self.log_losses: list[float] = []
        self.stop_reason: str | None = None

    @property
    def history(self) -> History:
        return History(tuple(self.errors), tuple(self.log_losses), self.stop_reason or ALL_ROUNDS)

    def advance(self, n_rounds: int) -> Ensemble:
        """Run up to `n_rounds` more rounds, and return those alone."""
        forest = Forest(self._rows.bins)
        run_round = self._vote if self._rule.votes else self._adjust_scores
        for _ in range(n_rounds):
            if self.stop_reason:
                break
            run_round(forest)
            report_progress("Training", len(self.errors), self._settings.n_rounds)
        return forest.harvest(self._rows.n_classes, self._trees_per_round, self._rows.thresholds)

    def _vote(self, forest: Forest) -> None:
        rows, rule = self._rows, self._rule
        assert rule.step is not None
        leaves = self._grow(forest, 0)
        error = _error(forest, leaves)
        if error < _SMALL_ERROR:
            error = rows.error(forest, leaves)
        if error == 0:
            # The best step is infinite. This one outvotes all before it, and leaves each row a
            # doubt of half a row in n + 1.
            step = self._total_weight + log(2 * rows.n_counted + 1) / 2
            log_loss = rows.log_loss() - 2 * step * (1 - 1 / rows.n_classes)
            self.stop_reason = PERFECT
        else:
            measured = rule.needs_margin and self._total_weight
            least_margin = rows.least_score() / self._total_weight if measured else 0.0
            step = rule.step(error, rows.n_classes, least_margin) if error < 1 else 0.0
            has_edge = error < 1 - 1 / rows.n_classes - _LEAST_STEP
            if step < _LEAST_STEP or not has_edge:
                self.stop_reason = NO_MARGIN if has_edge else NO_EDGE
                return
            step *= self._rate
            rows.add(forest, leaves, step, 0)
            log_loss = rows.log_loss()
        forest.keep(step, 0)
        self._total_weight += step
        self.errors.append(error)
        self.log_losses.append(log_loss)

    def _adjust_scores(self, forest: Forest) -> None:
        error, largest = 0.0, 0.0
        for output in range(self._trees_per_round):
            leaves = self._grow(forest, output)
            error += _error(forest, leaves) / self._trees_per_round
            largest = max(largest, *(abs(forest.nodes[leaf]["value"]) for leaf in leaves))
            self._rows.add(forest, leaves, self._rate, output)
            forest.keep(self._rate, output)
        if largest < _LEAST_STEP:
            forest.drop_last(self._trees_per_round)
            self.stop_reason = NO_EDGE
            return
        self.errors.append(error)
        self.log_losses.append(self._rows.log_loss())
        if self._rule.logistic and self.log_losses[-1] < _LEAST_LOGISTIC_LOG_LOSS:
            self.stop_reason = NO_LOSS

    def _grow(self, forest: Forest, output: int) -> list[int]:
        """Grow one tree, and return its leaves."""
        rows = self._rows
        root = forest.new_root(rows.n_rows)
        rows.open(forest, output)
        if self._depth == 1:
            node = forest.nodes[root]
            if node["feature"] < 0:
                return [root]
            node["divided"] = True
            rows.divide(forest, [root])
            return [node["left"], node["left"] + 1]
        leaves, splittable = {root}, self._splittable(forest, [root])
        max_leaves = self._settings.max_leaves
        while splittable and len(leaves) != max_leaves:
            if max_leaves:
                parents = [_largest_gain(forest, splittable)]
                splittable.remove(parents[0])
            else:
                parents, splittable = splittable[-rows.batch_size :], splittable[: -rows.batch_size]
            lefts = forest.nodes["left"][parents].tolist()
            forest.nodes["divided"][parents] = True
            leaves = leaves.difference(parents).union(lefts, [left + 1 for left in lefts])
            if len(leaves) == max_leaves:
                forest.nodes["open"][lefts[0] : lefts[0] + 2] = False
            splittable += self._splittable(forest, rows.divide(forest, parents))
        return sorted(leaves)

    def _splittable(self, forest: Forest, searched: list[int]) -> list[int]:
        if self._rule.criterion == records.ERROR and self._settings.criterion == "loss":
            # Where one class leads on both sides of every cut, no split lowers the error. Gini
            # then finds the split after which a second one most likely can.
            nodes = forest.nodes[searched]
            is_stuck = (nodes["feature"] < 0) & nodes["open"] & (nodes["depth"] + 2 <= self._depth)
            if stuck := [node for node, flag in zip(searched, is_stuck, strict=True) if flag]:
                self._rows.search_again(forest, stuck, records.GINI)
                forest.nodes["gain"][stuck] = 0.0
        features = forest.nodes["feature"][searched].tolist()
        return [node for node, feature in zip(searched, features, strict=True) if feature >= 0]


def _error(forest: Forest, leaves: list[int]) -> float:
    nodes = forest.nodes
    if len(leaves) == 2:
        wrong = nodes[leaves[0]]["wrong"] + nodes[leaves[1]]["wrong"]
    else:
        # Sorted, because the order in which nodes were made depends on the size of a batch.
        wrong = sum(sorted(nodes["wrong"][leaves].tolist()))
    return float(wrong / nodes[forest.root]["weight"])


def _largest_gain(forest: Forest, nodes: list[int]) -> int:
    """The oldest of the nodes that tie for the largest gain."""
    gains = forest.nodes["gain"][nodes]
    tolerance = records.TIE * forest.nodes[forest.root]["weight"]
    return nodes[int((gains >= gains.max() - tolerance).argmax())]
