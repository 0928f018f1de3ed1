"""Every refusal that needs no result. A rule about one kind of claim is among its `refusals`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from certboost._base.errors import InputError, Refused, warn
from certboost._certificate import anytime
from certboost._certificate.claims import kinds_of
from certboost._certificate.design import METHODS, Design
from certboost._certificate.outcomes import Outcomes
from certboost._certificate.terms import Terms, with_flag
from certboost._certify.candidate import Candidate
from certboost._certify.rows import Rows
from certboost._schema.fingerprints import open_rows
from certboost._schema.spelling import match, quote


def admit(
    terms: Terms,
    design: Design,
    candidates: Sequence[Candidate] = (),
    header: Any = None,
    rows: Rows | None = None,
) -> tuple[str, ...]:
    """Raise if no valid claim can come of this. Returns its warnings, to keep as notes.

    It can be called early with the terms and the design alone, before any row is read.
    """
    _check_origin(design)
    _check_cluster(terms, design)
    _check_options(terms, design)
    if design.method == "ledger" and terms.require and terms.n_models > 1:
        raise InputError("A pass-or-fail look is about one model. Take a look for each.")
    if rows is not None:
        _check_rows(terms, design, rows)
    for candidate in candidates:
        candidate.check(terms, design, header)
    earlier = filter(None, (candidate.earlier() for candidate in candidates))
    unchecked = [e for e in earlier if e.grouped and not _is_one_row_each(e, design, header)]
    if not unchecked:
        return ()
    remedy = (
        "keep one random row of each group" if design.in_parts else "certify with groups (--group)"
    )
    warning = (
        "The model was fitted to rows in groups, and these rows were given none. Unless each row "
        f"is a subject of its own, the bound is too low: {remedy}."
    )
    warn(warning)
    return (warning,)


def _check_origin(design: Design) -> None:
    if design.rows == "training":
        raise Refused(
            "The models were fitted to these rows, so their errors there say nothing certain "
            "about new rows, whatever the number of candidates. Certify on fresh rows, or let "
            "CertifiedClassifier seal a holdout before it trains."
        )
    if design.rows == "unknown":
        raise Refused(
            "It is not known whether the models were fitted to these rows, and no bound holds "
            "if they were. Certify on rows that you know to be fresh, with rows='held-out'."
        )


def _check_cluster(terms: Terms, design: Design) -> None:
    if not design.in_parts:
        return
    if design.grouped:
        raise Refused(
            "A cluster seals and counts single rows, so it cannot keep groups together. Keep one "
            "row of each group, drawn at random, or certify on one machine."
        )
    if design.method == "time":
        raise Refused(f"A cluster does not take {with_flag('time')}. Certify on one machine.")
    if design.method != "holdout":
        raise Refused(
            f"A cluster certifies by the holdout method only, and this is {design.method!r}."
        )
    lacking = {"by", "weights", *terms.targets, *["costs"] * design.sealed}
    for option in lacking.intersection(terms.options):
        raise Refused(f"A cluster does not take {with_flag(option)}. Certify on one machine.")


def _check_options(terms: Terms, design: Design) -> None:
    """Refuse the options that no theorem covers together."""
    kinds, options = kinds_of(terms), [*terms.options, *["groups"] * design.grouped]
    method = METHODS[design.method]
    if method.refusal and options:
        raise Refused(f"{method.refusal} {' or '.join(map(with_flag, options))}. {method.remedy}")
    if {"groups", "weights"} <= set(options):
        raise Refused(
            f"No theorem covers {with_flag('weights')} together with {with_flag('groups')}, where "
            "each group counts once. Leave one out."
        )
    if terms.anytime:
        _check_anytime(terms, options)
    about_classes = {"per_class", "prevalence", *terms.wanted} - {"error_gap", "error_difference"}
    if design.marked and (asked := about_classes.intersection([*options, *terms.wanted])):
        raise Refused(
            f"A column of right and wrong has no classes or scores, which {min(asked)!r} needs. "
            "Give the labels with the predictions or the scores."
        )
    in_use = {option: f"with {with_flag(option)}" for option in options}
    in_use |= {name: f"with the metric {name!r}" for name in terms.wanted}
    in_use |= {"cluster": "on a cluster"} if design.in_parts else {}
    for kind in kinds:
        for other, reason in kind.refusals(design).items():
            if other in in_use:
                raise Refused(f"{kind.title} is refused {in_use[other]}. {reason}")


def _check_anytime(terms: Terms, options: Sequence[str]) -> None:
    """Each look must make the same claims, each about a plain share of rows."""
    plain = ("anytime", "metrics", "require", "per_class")
    others = [with_flag(option) for option in options if option not in plain]
    others += [f"the metric {name!r}" for name in terms.wanted if name not in anytime.METRICS]
    if others:
        raise Refused(
            f"{with_flag('anytime')} is refused with {others[0]}: no theorem here covers that at "
            "every look. Leave one out, and without anytime, look only once."
        )


def check_classes_stay(terms: Terms, outcomes: Outcomes) -> None:
    """δ is divided among the classes, so with `anytime` no later look may find another."""
    if (
        terms.anytime
        and outcomes.open_classes
        and (terms.per_class or "balanced_error" in terms.wanted)
    ):
        raise Refused(
            f"{with_flag('anytime')} is refused with a claim over all classes, unless they are "
            "listed in advance: here they are read off the rows so far. Certify a model that has "
            "classes_, or its scores, or ask for one class's recall and precision."
        )


def _check_rows(terms: Terms, design: Design, rows: Rows) -> None:
    if rows.groups is None or rows.slices is None or design.sealed:
        return
    # A group's size can foretell its loss, so only numbers of groups may choose the slices.
    first = np.unique(rows.groups, return_index=True)[1]
    if np.any(rows.slices != rows.slices[first][rows.groups]):
        raise Refused(
            "With groups, the slices must be listed without the held-out rows, unless each group "
            "lies within one slice, and here it does not. Use CertifiedClassifier or `fit`, which "
            "list them from the training rows."
        )


def _is_one_row_each(earlier: Design, design: Design, header: Any) -> bool:
    """Whether these rows are known to do justice to a model's groups. Raises if they do not."""
    if design.grouped:
        return True
    named = earlier.columns.get("groups")
    source = open_rows(header) if named and header is not None else None
    if named is None or source is None or (place := match([named], source.names or ())[0]) < 0:
        return False
    assert source.names is not None
    name, n_rows = quote(source.names[place]), source.shape[0]
    if design.in_parts:
        raise Refused(
            f"The model was fitted with {name} as its groups, and a cluster cannot check that each "
            "group has a single row. Certify on one machine with groups (--group), or keep one "
            "random row of each group and then remove that column."
        )
    if (n_groups := len(source.column(place).distinct()[0])) < n_rows:
        # A ledger lets out nothing about its rows but the answers.
        found = (
            "it repeats"
            if design.method == "ledger"
            else f"these {n_rows:,} rows have {n_groups:,} of them"
        )
        raise Refused(
            f"The model was fitted with {name} as its groups, and {found}, so the rows are not "
            "independent. Pass that column as groups (--group), or keep one random row of each "
            "group."
        )
    return True
