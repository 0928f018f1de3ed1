"""How the rows, the predictors and the thresholds were chosen. Bounds read this, and may refuse."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from certboost._base.checks import check_choice, check_whole
from certboost._base.errors import InputError
from certboost._base.limits import MAX_DEPTH

ROWS = ("held-out", "training", "unknown")
_CUTS_IN_WORDS = {
    "declared": "at {:,} declared places",
    "pilot": "at {:,} places fixed by pilot rows",
    "anchored": "at a row's value",
    "midpoint": "midway between two rows",
    "float32": "at any 32-bit float",
    "sample": "anywhere",
}
CUTS = tuple(_CUTS_IN_WORDS)
_DECLARATIONS = ("cuts", "size", "vc_dimension")
_OF_TREES = ("n_features", "n_cuts", "missing_side", "levels", "depth", "max_leaves")


@dataclass(frozen=True, kw_only=True)
class Votes:
    """Every weighted vote of voters from one class. Describe the class, not one model.

    Give one of `cuts`, for stumps or trees, `size` and `vc_dimension`.

    Parameters
    ----------
    cuts : {"declared", "pilot", "anchored", "midpoint", "float32", "sample"}
        Where a cut on a numeric feature may lie. ``"declared"``: on a grid fixed without the data.
        ``"pilot"``: on a grid made from other rows, which are left out of the counts.
        ``"anchored"``: at one row's value. ``"midpoint"``: at a fixed function of two rows' values.
        ``"float32"``: at any 32-bit float. ``"sample"``: anywhere else that depends on the counted
        rows, such as their quantiles.
    n_features : int
        All the numeric features that the learner could have used.
    n_cuts : int, optional
        For a grid, its cuts summed over the features, used or not.
    missing_side : bool, default=False
        Whether a split learns where missing values go.
    levels : sequence of int, default=()
        For each categorical feature, its levels, counting "missing" and "other". They must be
        declared or come from the pilot rows. A split may be on any set of them.
    depth : int, default=1
        The greatest depth allowed, fixed in advance.
    max_leaves : int, optional
        The most leaves allowed, fixed in advance.
    real_valued : bool, default=False
        Whether a voter may output anything but ±1.
    n_classes : int, default=2
    size : int, optional
        The number of voters in a class that was fixed without the data, used or not. A voter and
        its negation count as two.
    vc_dimension : int, optional
        The VC dimension of such a class. Only `rademacher` has explicit constants for it.

    Examples
    --------
    >>> from certboost.bounds import Votes
    >>> Votes(cuts="pilot", n_features=10, n_cuts=160).depth
    1
    >>> Votes(size=1000).size
    1000
    """

    cuts: Literal["declared", "pilot", "anchored", "midpoint", "float32", "sample"] | None = None
    n_features: int = 0
    n_cuts: int | None = None
    missing_side: bool = False
    levels: Sequence[int] = ()
    depth: int = 1
    max_leaves: int | None = None
    real_valued: bool = False
    n_classes: int = 2
    size: int | None = None
    vc_dimension: int | None = None

    def __post_init__(self) -> None:
        given = [name for name in _DECLARATIONS if getattr(self, name) is not None]
        if len(given) != 1:
            raise InputError(
                "Declare the class of voters by exactly one of cuts, size and vc_dimension; got "
                f"{' and '.join(given) or 'none'}."
            )
        object.__setattr__(self, "n_classes", check_whole("n_classes", self.n_classes, 2))
        if self.cuts is None:
            self._check_measure(given[0])
        else:
            self._check_trees()

    def describe(self) -> str:
        """The class of voters, in words."""
        if self.size is not None:
            return f"M = {self.size:,} voters fixed in advance"
        if self.cuts is None:
            return f"voters from a class of VC dimension {self.vc_dimension:,}"
        shape = "stumps" if self.depth == 1 else f"trees of depth up to {self.depth}"
        if self.depth > 1 and self.max_leaves:
            shape += f", with up to {self.max_leaves:,} leaves,"
        n_features = self.n_features + len(self.levels)
        where = _CUTS_IN_WORDS[self.cuts].format(self.n_cuts)
        missing = ", with a side for missing values" if self.missing_side else ""
        return f"{shape} on {n_features:,} feature{'s' * (n_features > 1)}, cut {where}{missing}"

    def _check_measure(self, name: str) -> None:
        object.__setattr__(self, name, check_whole(name, getattr(self, name), 1))
        object.__setattr__(self, "levels", tuple(self.levels))
        if unread := [part for part in _OF_TREES if getattr(self, part) != getattr(Votes, part)]:
            raise InputError(
                f"{name} describes the whole class, so {unread[0]} would not be paid for. "
                f"Leave it out, or give cuts in place of {name}."
            )

    def _check_trees(self) -> None:
        check_choice("cuts", self.cuts, CUTS)
        if (self.cuts in ("declared", "pilot")) != (self.n_cuts is not None):
            raise InputError("Give n_cuts with cuts='declared' or 'pilot', and only with those.")
        leaves = self.max_leaves
        checked = {
            "max_leaves": None if leaves is None else check_whole("max_leaves", leaves, 2),
            "levels": tuple(check_whole("levels", c, 1, 10**6) for c in self.levels),
            "n_features": check_whole("n_features", self.n_features, 0 if len(self.levels) else 1),
            "n_cuts": None if self.n_cuts is None else check_whole("n_cuts", self.n_cuts, 0),
            "depth": check_whole("depth", self.depth, 1, MAX_DEPTH),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if self.depth == 1 and (self.max_leaves or 2) > 2:
            raise InputError(
                f"max_leaves={self.max_leaves} describes trees, but depth=1 would pay for stumps "
                "only. Give depth too: if it was not limited, it is max_leaves - 1."
            )


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What was fixed before the counted rows were seen. Whatever is left unknown is refused.

    Every bound also assumes that the rows are independent, unweighted draws from the population.

    Parameters
    ----------
    rows : {"held-out", "training", "unknown"}
        ``"held-out"``: no candidate was built from these rows, though one may be picked on them.
        ``"training"``: the predictor was fitted to them.
    predictors : int, Votes or "unknown"
        The length M of a list of predictors fixed in advance, or the class that a vote comes from.
    thresholds : int, "any" or "unknown"
        The length J of a list of margin thresholds fixed in advance, or ``"any"`` if the threshold
        was picked after looking.

    Examples
    --------
    >>> from certboost.bounds import Evidence
    >>> Evidence(rows="held-out", predictors=100, thresholds=10)
    Evidence(rows='held-out', predictors=100, thresholds=10)
    """

    rows: Literal["held-out", "training", "unknown"] = "unknown"
    predictors: int | Votes | Literal["unknown"] = "unknown"
    thresholds: int | Literal["any", "unknown"] = "unknown"

    def __post_init__(self) -> None:
        check_choice("rows", self.rows, ROWS)
        for name, words in (("predictors", ("unknown",)), ("thresholds", ("any", "unknown"))):
            value = getattr(self, name)
            if isinstance(value, str):
                check_choice(f"{name}, if not a count,", value, words)
            elif name == "thresholds" or not isinstance(value, Votes):
                object.__setattr__(self, name, check_whole(name, value, 1))
