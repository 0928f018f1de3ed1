"""The one stagewise loop: grow a tree on the weighted rows, take a step, and reweigh."""

from math import fsum, log

from certboost._base.progress import report_progress
from certboost._kernels import records
from certboost._model import History
from certboost._model.ensemble import Ensemble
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
            largest = max(largest, *(abs(forest.field.value[leaf]) for leaf in leaves))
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
            if forest.field.feature[root] < 0:
                return [root]
            forest.field.divided[root], left = True, forest.field.left[root]
            rows.divide(forest, [root])
            return [left, left + 1]
        leaves, splittable = {root}, self._splittable(forest, [root])
        max_leaves = self._settings.max_leaves
        while splittable and len(leaves) != max_leaves:
            if max_leaves:
                parents = [_largest_gain(forest, splittable)]
                splittable.remove(parents[0])
            else:
                parents, splittable = splittable[-rows.batch_size :], splittable[: -rows.batch_size]
            field = forest.field
            for parent in parents:
                field.divided[parent], left = True, field.left[parent]
                leaves ^= {parent, left, left + 1}
            if len(leaves) == max_leaves:
                field.open[left] = field.open[left + 1] = False
            splittable += self._splittable(forest, rows.divide(forest, parents))
        return sorted(leaves)

    def _splittable(self, forest: Forest, searched: list[int]) -> list[int]:
        if self._rule.criterion == records.ERROR and self._settings.criterion == "loss":
            # Where one class leads on both sides of every cut, no split lowers the error. Gini
            # then finds the split after which a second one most likely can.
            field, deepest = forest.field, self._depth - 2
            stuck = [node for node in searched if field.feature[node] < 0 and field.open[node]]
            if stuck := [node for node in stuck if field.depth[node] <= deepest]:
                self._rows.search_again(forest, stuck, records.GINI)
                for node in stuck:
                    forest.field.gain[node] = 0.0
        features = forest.field.feature
        return [node for node in searched if features[node] >= 0]


def _error(forest: Forest, leaves: list[int]) -> float:
    # Summed exactly, because the order in which nodes were made depends on the size of a batch.
    wrong = fsum(map(forest.field.wrong.__getitem__, leaves))
    return float(wrong / forest.field.weight[forest.root])


def _largest_gain(forest: Forest, nodes: list[int]) -> int:
    """The oldest of the nodes that tie for the largest gain."""
    gains = forest.nodes["gain"][nodes]
    tolerance = records.TIE * forest.field.weight[forest.root]
    return nodes[int((gains >= gains.max() - tolerance).argmax())]
