"""A run of the core's stagewise loop, a few rounds at a time."""

from certboost import _core
from certboost._base.arrays import Ints
from certboost._base.progress import report_progress
from certboost._model import History
from certboost._model.ensemble import Ensemble
from certboost._training.settings import Settings

ALL_ROUNDS = "all rounds were run"
PERFECT = "a learner classified every training row correctly"
NO_EDGE = "no learner was better than chance"
NO_MARGIN = "no learner could raise the least margin"
NO_LOSS = "the training loss was zero to working precision"

_REASONS = {
    _core.Stop.perfect: PERFECT,
    _core.Stop.no_edge: NO_EDGE,
    _core.Stop.no_margin: NO_MARGIN,
    _core.Stop.no_loss: NO_LOSS,
}


class Booster:
    """If the core's rows hold only some `columns` of the data, trees are given in the data's."""

    def __init__(
        self,
        core: _core.Booster,
        settings: Settings,
        n_classes: int,
        n_threads: int = 1,
        columns: Ints | None = None,
    ) -> None:
        self._core, self._n_threads, self._columns = core, n_threads, columns
        self._n_rounds = settings.n_rounds
        self._shape = n_classes if n_classes > 2 else 1, settings.rule.trees_per_round(n_classes)
        self.errors: list[float] = []
        self.log_losses: list[float] = []
        self.stop_reason: str | None = None

    @property
    def history(self) -> History:
        return History(tuple(self.errors), tuple(self.log_losses), self.stop_reason or ALL_ROUNDS)

    def advance(self, n_rounds: int) -> Ensemble:
        """Run up to `n_rounds` more rounds, and return those alone."""
        arrays, errors, log_losses, stop = self._core.advance(
            n_rounds, self._n_threads, self._report
        )
        self.errors += errors
        self.log_losses += log_losses
        self.stop_reason = _REASONS.get(stop)
        if self._columns is not None:
            splits = arrays["feature"] >= 0
            arrays["feature"][splits] = self._columns[arrays["feature"][splits]]
        return Ensemble(*self._shape, **arrays)

    def _report(self, n_new_rounds: int) -> None:
        report_progress("Training", len(self.errors) + n_new_rounds, self._n_rounds)
