"""What a reviewer asks of a scorecard, beyond the model: a scale, and rows to count."""

from dataclasses import dataclass, replace
from typing import Any

from certboost._base.errors import InputError
from certboost._certificate.certificate import Certificate
from certboost._export.scaling import Scale
from certboost._model import Model
from certboost._schema.spelling import listing, match


@dataclass(frozen=True, eq=False, kw_only=True)
class CardOptions:
    """The arguments of `BoostClassifier.scorecard`."""

    X: Any = None
    y: Any = None
    pos_label: Any = None
    base_score: float | None = None
    base_odds: float | None = None
    pdo: float | None = None
    decimals: int | None = None

    def __post_init__(self) -> None:
        if self.X is None and self.y is not None:
            raise InputError("Event rates need the rows X as well as their labels y.")

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def given_certificate(self, certificate: Certificate | None) -> "CardOptions":
        """With the certificate's `pos_label`, unless another was named."""
        if self.pos_label is not None or certificate is None:
            return self
        return replace(self, pos_label=certificate.pos_label)

    def event(self, model: Model) -> int:
        """The number of the class whose rows are events, such as defaults."""
        classes = model.schema.classes
        if self.pos_label is not None:
            label = self.pos_label.item() if hasattr(self.pos_label, "item") else self.pos_label
            if not isinstance(label, str | int | float) or match([label], classes) == [-1]:
                raise InputError(f"pos_label is {label!r}, but the classes are {listing(classes)}.")
            return match([label], classes)[0]
        if model.threshold is not None:
            return model.threshold.positive
        if set(classes) in ({0, 1}, {-1, 1}):
            return classes.index(1)
        raise InputError(
            f"The classes are {listing(classes)}. Say with pos_label (--pos-label) which of them "
            "is the event, such as a default."
        )

    def scale(self, model: Model) -> Scale | None:
        asked = {name: value for name, value in self.given.items() if name in SCALING}
        if not asked:
            return None
        if (n_classes := len(model.schema.classes)) > 2:
            raise InputError(
                f"{next(iter(asked))} scales the odds between two classes, and there are "
                f"{n_classes}. Leave it out."
            )
        return Scale(self.event(model), **asked)


SCALING = ("base_score", "base_odds", "pdo", "decimals")
