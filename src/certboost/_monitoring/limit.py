"""Settle what a monitor watches, and take its limit from a certificate where that is valid."""

from typing import Any

from certboost._adapters import own_model
from certboost._base.checks import check_share
from certboost._base.errors import InputError, Refused
from certboost._certificate.certificate import Certificate
from certboost._certificate.claim import Label, as_label
from certboost._model import Model
from certboost._schema.spelling import listing, match, quote
from certboost._storage.monitor_state import Watch

_STATE_IT = "State the limit as a number (--limit)"


def settle_watch(limit: Any, delta: Any, label: Any, model: Any) -> tuple[Watch, Model | None]:
    """The watch, and the model if it is one of ours."""
    own = None if model is None or isinstance(model, str) else own_model(model)
    if own is None and not (model is None or isinstance(model, str)):
        raise InputError(
            f"model must be a fitted model of certboost's, or a name such as 'churn-v3'; got a "
            f"{type(model).__name__}."
        )
    name = own.digest if own else model
    label = None if label is None else _class_of(as_label(label), own)
    if isinstance(limit, Certificate):
        if own and limit.model_hash not in (None, own.digest):
            raise Refused("The certificate was issued for another model. Pass this model's own.")
        name = limit.model_hash if name is None else name
        limit = _certified_limit(limit, label)
    elif hasattr(limit, "predict"):
        raise InputError("limit is a model. Pass its certificate_, and the model as model.")
    limit, delta = check_share("limit", limit), check_share("delta", delta)
    return Watch(limit=limit, delta=delta, label=label, model=name), own


def _class_of(label: Label, model: Model | None) -> Label:
    if model is None:
        return label
    classes = model.schema.classes
    if (place := match([label], classes)[0]) < 0:
        raise InputError(
            f"The model has no class {quote(label)}; its classes are {listing(classes, 10)}."
        )
    return classes[place]


def _certified_limit(certificate: Certificate, label: Label | None) -> float:
    """The monitor counts single rows as they come, so the claim must be about just that share."""
    other_shares = {
        "an average over groups": certificate.grouped,
        "weighted rows": certificate.terms.max_weight is not None,
        "another prevalence": bool(certificate.terms.prevalence),
        "a model that abstains": certificate.max_answer_error is not None,
    }
    for subject, applies in other_shares.items():
        if applies:
            raise Refused(
                f"This certificate is about {subject}, and a monitor counts the errors of all "
                f"rows, one by one. {_STATE_IT}, for rows that are independent."
            )
    limit = certificate.error_bound if label is None else _miss_limit(certificate, label)
    if limit >= 1:
        raise Refused(f"The certified bound is 100%, which nothing can exceed. {_STATE_IT}.")
    return limit


def _miss_limit(certificate: Certificate, label: Label) -> float:
    claims = [
        claim
        for claim in certificate.claims
        if claim.kind in ("class_error", "recall") and claim.slice is None
    ]
    labels = list(dict.fromkeys(claim.label for claim in claims if claim.label is not None))
    if (place := match([label], labels)[0]) < 0:
        raise Refused(
            f"The certificate makes no claim about the misses of {quote(label)}. {_STATE_IT}, or "
            "certify with per_class (--per-class)."
        )
    own = (claim for claim in claims if claim.label == labels[place])
    return min(claim.bound if claim.side == "upper" else 1 - claim.bound for claim in own)
