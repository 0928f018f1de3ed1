"""From the counts: refuse what they rule out, pick the winner, and word the conditions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from certboost._base.errors import Refused, warn
from certboost._certificate.claims.answering import Answering
from certboost._certificate.conditions import Conditions
from certboost._certificate.design import Design
from certboost._certificate.issue import standing
from certboost._certificate.rounding import percent_up
from certboost._certificate.tally import Tally, level_of
from certboost._certificate.terms import Terms
from certboost._certify.candidate import Candidate
from certboost._certify.counting import Counted
from certboost._certify.freshness import refuse_overlap
from certboost._certify.signs import Signs

_NO_OVERLAP = "No sign of training rows among these, beyond honest duplicates."
# A class with this many rows, which is predicted at most a tenth as often, is all but ignored.
_ENOUGH_ROWS, _ALMOST_NEVER = 10, 0.1


def settle(
    terms: Terms,
    design: Design,
    candidates: Sequence[Candidate],
    counted: Counted,
    warned: Sequence[str],
) -> tuple[Tally, Conditions]:
    entries = counted.entries
    for hashed in *counted.reference, *(hashed for entry in entries for hashed in entry.hashed):
        refuse_overlap(hashed.overlap())
    standings = [standing(terms, design, e.tally) for e in entries] if len(entries) > 1 else [()]
    selected = min(range(len(entries)), key=standings.__getitem__)
    tally, own = entries[selected].tally, entries[selected].conditions
    if tally.shortfall is not None:
        raise Refused(
            f"No threshold could be certified for the target. {tally.shortfall} That is advice "
            "only: these held-out rows have now been read, so another target needs new rows."
        )
    own = candidates[selected].deployed(own, tally)
    signs = counted.signs
    found = [] if design.method == "ledger" else [*_strangers(tally), *signs.all_warnings()]
    found += entries[selected].warnings
    ignored = [] if design.method == "ledger" or design.marked else [*_ignored_class(terms, tally)]
    for warning in found + ignored * design.sealed:
        warn(warning)
    kinds = tally.counts.items()
    conditions = replace(own, selected=selected, assumed=(), advice=tuple(ignored)).adding(
        notes=[
            *(note for kind, counts in kinds for note in kind.notes(counts)),
            *_left_out(signs),
        ],
        checked=[_NO_OVERLAP] * bool(entries[selected].hashed),
        assumed=_assumptions(terms, design, len(entries)),
    )
    if terms.max_weight is not None:
        capped = f"{tally.n_capped:,} of the {tally.error.n:,} counted rows reach the cap"
        conditions = conditions.adding(notes=[f"{capped} on weights, and count with it."])
    by_kinds = (sentence for kind, counts in kinds for sentence in kind.assumptions(counts, design))
    like_the_rest = ["The rows with no label are like the rest."] * bool(signs.n_unlabelled)
    assumed = [*by_kinds, *own.assumed, *like_the_rest, *signs.conditions]
    _warn_of_no_answers(terms, design, tally)
    return tally, conditions.adding(notes=[*found, *warned], assumed=assumed)


def _assumptions(terms: Terms, design: Design, n_given: int) -> Iterator[str]:
    if design.method == "time":
        units = "groups" if design.grouped else "rows"
        yield (
            f"{'Within each class, the' if terms.prevalence else 'The'} held-out {units} are "
            f"independent draws from one population, and independent of the earlier {units}. "
            "No bound reaches to a later time that is unlike theirs."
        )
    elif design.grouped:
        yield (
            "The groups are independent draws from the population that new groups come from, and "
            "each was held out whole."
        )
    elif terms.prevalence:
        yield "Within each class, the rows are independent draws from that class as it is in use."
    else:
        yield "The rows are independent draws from the population that new rows come from."
    if design.method == "ledger":
        yield (
            "Nothing about these rows has reached anyone who built a model, except the answers "
            "that this ledger gave."
        )
        return
    yield "This result was not picked from several runs, seeds or samples."
    if set(terms.options) - {"per_class", "max_answer_error", "margin_thresholds"}:
        yield (
            "No claim, column, target, cost or weight was chosen after an answer, a refusal or a "
            "warning about these rows."
        )
    if terms.anytime:
        yield (
            "Rows are only ever added. Every look at them is an anytime look, with the same "
            "models, claims and δ."
        )
    if terms.max_weight is not None:
        yield "Each weight depends on its own row alone, by a rule and a cap fixed in advance."
    if design.method == "time":
        return
    if design.sealed:
        if design.seed_from == "user":
            yield "The seed and the order of the rows are unrelated."
        elif design.seed_from == "table":
            yield "The seed, which came from a digest of the table, is as good as a random draw."
        return
    if terms.n_models > n_given:
        yield (
            f"All {terms.n_models:,} candidates were fixed without these rows, which served only "
            "to choose among them."
        )
    else:
        yield (
            "Nothing was fitted, tuned, stopped early or chosen on these rows before this call, "
            "preprocessing included."
        )
    if design.grouped:
        yield "No group here had a row among those that built the model."


def _left_out(signs: Signs) -> Iterator[str]:
    if n := signs.n_unlabelled:
        yield f"{n:,} of the {n + signs.n_rows:,} rows have no label, and were left out."


def _strangers(tally: Tally) -> Iterator[str]:
    if n_strangers := int(tally.n_labelled[0]):
        yield (
            f"The class of {n_strangers:,} of the held-out rows is not among the training rows, so "
            "the model never predicts it. Those rows count as errors."
        )


def _ignored_class(terms: Terms, tally: Tally) -> Iterator[str]:
    labelled, predicted = tally.n_labelled[1:].tolist(), tally.n_predicted.tolist()
    counts = zip(tally.classes, labelled, predicted, strict=True)
    ignored = [
        (n, said, c) for c, n, said in counts if n >= _ENOUGH_ROWS and said <= n * _ALMOST_NEVER
    ]
    if ignored and not terms.targets:
        n, said, label = max(ignored, key=lambda found: found[0])
        flagged = f"{said:,} row{'s' * (said != 1)}"
        remedy = (
            "fit with min_recall (--min-recall) or costs (--cost), and certify its recall with "
            "metrics (--metrics recall)"
            if len(tally.classes) == 2
            else "certify each class with per_class (--per-class), and train with class weights"
        )
        yield (
            f"The model almost never predicts {label!r}: it does for {flagged}, while {n:,} are of "
            f"that class. A low error hides that. If the class matters, {remedy}. "
            "A request that is changed after this answer needs new held-out rows."
        )


def _warn_of_no_answers(terms: Terms, design: Design, tally: Tally) -> None:
    for kind, counts in tally.counts.items():
        if isinstance(kind, Answering) and kind.cutoff(counts, level_of(terms, design)) is None:
            warn(
                f"No cut-off could be certified for an error of {percent_up(kind.target)} when "
                "answering, so the model answers no rows. The overall claim stands. A higher "
                "max_answer_error or more held-out rows would help."
            )
