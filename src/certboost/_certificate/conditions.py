"""What a certificate says besides its figures."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from certboost._certificate.description import Description
from certboost._certificate.period import Period
from certboost._certificate.provenance import Provenance


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """Who is certified, any `price` in nats beyond the terms', and the sentences to go with it."""

    selected: int = 0
    name: str | None = None
    model_hash: str | None = None
    lead: str | None = None
    price: float = 0.0
    period: Period | None = None
    provenance: Provenance | None = None
    description: Description | None = None
    notes: tuple[str, ...] = ()
    checked: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()
    advice: tuple[str, ...] = ()

    def adding(
        self, *, notes: Iterable[str] = (), checked: Iterable[str] = (), assumed: Iterable[str] = ()
    ) -> Self:
        return replace(
            self,
            notes=tuple(dict.fromkeys([*self.notes, *notes])),
            checked=tuple(dict.fromkeys([*self.checked, *checked])),
            assumed=tuple(dict.fromkeys([*self.assumed, *assumed])),
        )
