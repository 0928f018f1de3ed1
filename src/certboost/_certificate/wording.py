"""A certificate in plain words. Every place that states a claim takes its words from here."""

from certboost._certificate.claim import Claim, Requirement
from certboost._certificate.claims import words_for
from certboost._certificate.design import METHODS
from certboost._certificate.findings import Findings, tightest
from certboost._certificate.period import Stretch, span
from certboost._certificate.printing import Sheet
from certboost._certificate.rounding import (
    confidence,
    decimal_down,
    decimal_up,
    percent_down,
    percent_up,
)

_VERDICTS = {True: "met", False: "NOT MET", None: "not yet decided"}


def sheet(certificate: Findings) -> Sheet:
    return Sheet(
        title(certificate),
        headline(certificate),
        verdict(certificate),
        joint(certificate),
        claim_table(certificate),
        facts(certificate),
    )


def title(certificate: Findings) -> str:
    if certificate.vacuous:
        return "Vacuous certificate"
    return "Weak certificate" if is_weak(certificate) else "Certificate"


def is_weak(certificate: Findings) -> bool:
    """Whether a constant guess does as well. That matters only where the error is the point."""
    terms = certificate.terms
    return certificate.beats_baseline is False and not (terms.targets or terms.wanted)


def population(certificate: Findings) -> str:
    """The rows that the claims are about."""
    if period := certificate.period:
        rows = "the rows of a group" if certificate.grouped else "rows"
        return f"{rows} like those from {span(period)}"
    return "a new group's rows" if certificate.grouped else "new rows"


def scope(certificate: Findings) -> str:
    """A clause for each way in which the claims are not about plain shares of those rows."""
    terms = certificate.terms
    clauses = ["on average over groups"] * certificate.grouped
    if terms.max_weight is not None:
        clauses.append(f"by weight, with weights capped at {terms.max_weight:.10g}")
    if terms.prevalence:
        span = " to ".join(map(exact_percent, terms.prevalence))
        clauses.append(f"where {span} of the rows are {certificate.pos_label!r}")
    return "".join(f", {clause}" for clause in clauses)


def headline(certificate: Findings) -> str:
    if certificate.vacuous:
        return (
            f"The bound is 100%, so it says nothing about the error on {population(certificate)}."
        )
    level, bound = confidence(certificate.delta), percent_up(certificate.error_bound)
    claim = (
        f"With {level} confidence, at most {bound} of {population(certificate)} are "
        f"misclassified{scope(certificate)}."
    )
    if is_weak(certificate):
        claim += " That is no better than always guessing the commonest class."
    return claim


def verdict(certificate: Findings) -> str | None:
    """Whether the requirements are met, if there are any."""
    if not certificate.requirements:
        return None
    if certificate.terms.anytime and not certificate.passed:
        return _not_yet_passed(certificate)
    shown = [each for each in certificate.requirements if certificate.passed or not each.met]
    pairs = [(claim_for(certificate, each), each) for each in shown]
    where = scope(certificate) + f", for {population(certificate)}" * bool(certificate.period)
    if certificate.passed:
        met = " and ".join(f"the {_noun(c)} is {required(c, each)}" for c, each in pairs)
        return _passed(met + where, certificate.delta)
    unmet = (f"{_with_article(_noun(c))} of {required(c, each)}" for c, each in pairs)
    return _failed(" and ".join(unmet) + where, plural=len(pairs) > 1)


def _not_yet_passed(certificate: Findings) -> str:
    """With `anytime`: what is shown not to be met, or else what is still open."""
    sentences = []
    for each in (each for each in certificate.requirements if each.met is certificate.passed):
        claim = claim_for(certificate, each)
        asked = f"{_with_article(_noun(claim))} of {required(claim, each)}"
        if each.met is False:
            level = confidence(certificate.delta)
            sentences.append(
                f"Failed: {asked} is not met. With {level} confidence, it is {other_end(claim)}."
            )
            continue
        outlook = "These rows cannot tell how many more it will take."
        if each.more_rows is not None:
            outlook = (
                f"If the rest are like these, it will take about {each.more_rows:,} more rows."
            )
        sentences.append(f"Not yet decided: {asked} is neither certified nor ruled out. {outlook}")
    return " ".join(sentences)


def bare_verdict(passed: bool, bound: float, delta: float) -> str:
    """The answer to a pass-or-fail look, which comes with no certificate."""
    limit = f"at most {exact_percent(bound)}"
    if passed:
        return _passed(f"the error is {limit}", delta)
    return _failed(f"an error of {limit}", plural=False)


def _passed(met: str, delta: float) -> str:
    return f"Passed: with {confidence(delta)} confidence, {met}."


def _failed(unmet: str, *, plural: bool) -> str:
    return f"Failed: {unmet}{',' * (', ' in unmet)} {'are' if plural else 'is'} not certified."


def facts(certificate: Findings) -> list[tuple[str, list[str]]]:
    """The sections under the headline: a heading and its sentences."""
    sections = [
        ("Observed", _observed(certificate)),
        ("Period", _period(certificate)),
        ("Beware", list(certificate.advice)),
        ("Price", _price(certificate)),
        ("Answering", _answering(certificate)),
        ("Notes", list(certificate.notes)),
        ("Checked", list(certificate.checked)),
        ("Assumed", list(certificate.assumptions)),
    ]
    return [(heading, sentences) for heading, sentences in sections if sentences]


def claim_table(certificate: Findings) -> list[tuple[str, ...]]:
    """A header and a row for each claim, or nothing if the headline is the only claim."""
    claims = certificate.claims
    if [claim.kind for claim in claims] == ["error"]:
        return []
    if not certificate.requirements:
        rows = [(subject(c), seen(c, certificate), limit(c), f"{c.delta:.3g}") for c in claims]
        return [("Claim", "Observed", "Bound", "Part of δ"), *rows]
    asked = {id(claim_for(certificate, each)): each for each in certificate.requirements}
    table: list[tuple[str, ...]] = [("Claim", "Observed", "Bound", "Required", "Verdict")]
    for claim in claims:
        each = asked.get(id(claim))
        judged = ("", "") if each is None else (required(claim, each), _VERDICTS[each.met])
        table.append((subject(claim), seen(claim, certificate), limit(claim), *judged))
    return table


def requirement_table(certificate: Findings) -> list[tuple[str, str, str, str, str]]:
    """For each: its subject, what is required, the bound, what was seen, and the verdict."""
    table = []
    for each in certificate.requirements:
        claim = claim_for(certificate, each)
        name, asked = subject(claim), required(claim, each)
        bound = limit(claim) + ("" if claim.other_end is None else f", and {other_end(claim)}")
        table.append((name, asked, bound, seen(claim, certificate), _VERDICTS[each.met]))
    return table


def meaning(certificate: Findings) -> str:
    level = confidence(certificate.delta)
    return (
        f"“With {level} confidence” means that at least {level} of all samples give bounds that "
        "are all true."
    )


def band(certificate: Findings) -> str:
    """The claim that a report adds, about the margins."""
    return (
        f"With {confidence(certificate.delta)} confidence, the curve of {population(certificate)} "
        "lies under the green line at every threshold at once. This band has a δ of its own: it "
        f"and the claims hold together with {confidence(min(2 * certificate.delta, 1))} confidence."
    )


def joint(certificate: Findings) -> str:
    sentence = f"These claims hold together, and share δ = {certificate.delta:g}."
    if certificate.grouped:
        sentence += " Each is a mean over the groups that have such rows."
    return sentence


def claim_for(certificate: Findings, requirement: Requirement) -> Claim:
    """The claim that a requirement was judged on."""
    if requirement.kind == "error":
        return certificate.claims[0]
    return tightest(certificate.claims, requirement.kind, None, None, certificate.pos_label)


def subject(claim: Claim) -> str:
    return words_for(claim).subject + ("" if claim.slice is None else f" in {claim.slice!r}")


def says_nothing(claim: Claim) -> bool:
    if claim.side == "upper":
        return claim.bound >= claim.ceiling
    return claim.bound <= words_for(claim).least


def limit(claim: Claim) -> str:
    is_share = words_for(claim).is_share
    if says_nothing(claim):
        return "vacuous"
    if claim.side == "upper":
        return f"at most {(percent_up if is_share else decimal_up)(claim.bound)}"
    return f"at least {(percent_down if is_share else decimal_down)(claim.bound)}"


def other_end(claim: Claim) -> str:
    assert claim.other_end is not None
    if claim.side == "upper":
        return f"at least {percent_down(claim.other_end)}"
    return f"at most {percent_up(claim.other_end)}"


def required(claim: Claim, requirement: Requirement) -> str:
    value = requirement.value
    shown = exact_percent(value) if words_for(claim).is_share else f"{value:.10g}"
    return f"at {'most' if requirement.side == 'upper' else 'least'} {shown}"


def seen(claim: Claim, certificate: Findings) -> str:
    if claim.count is not None and claim.n:
        return f"{claim.count:,} of {claim.n:,} ({claim.count / claim.n:.1%})"
    if claim.observed is None:
        return "no such rows"
    figure = f"{claim.observed:.1%}" if words_for(claim).is_share else f"{claim.observed:.4g}"
    return f"{figure} over {_plural(claim.n, 'group')}" if certificate.grouped else figure


def seen_in(part: Stretch, certificate: Findings) -> str:
    return f"{part.error:.1%} over {_plural(part.n, 'group' if certificate.grouped else 'row')}"


def recounted(certificate: Findings) -> str:
    """The count behind the error bound, in a few words."""
    if certificate.grouped:
        return f"a mean error of {certificate.observed_error:.1%} over {certificate.n:,} groups"
    return f"{certificate.n_errors:,} wrong of {certificate.n:,}"


def exact_percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def _noun(claim: Claim) -> str:
    subject = "Error" if claim.kind == "margin" else words_for(claim).subject
    return subject if claim.kind in ("f1", "brier") else subject[0].lower() + subject[1:]


def _with_article(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiouF" else f"a {noun}"


def _observed(certificate: Findings) -> list[str]:
    error, n, method = (
        f"{certificate.observed_error:.1%}",
        certificate.n,
        METHODS[certificate.method],
    )
    if certificate.n_errors is None:
        sentence = (
            f"A mean error of {error} over {_plural(n, 'held-out group')}. "
            "Each group counts once, whatever its size."
        )
    else:
        terms = certificate.terms
        error += " by weight" * (terms.max_weight is not None)
        error += " at that prevalence" * bool(terms.prevalence)
        rows = _plural(n, f"{method.counts} row")
        # With no row of a class, or no weight, the rows show no error at all.
        share = "" if certificate.claims[0].observed is None else f" ({error})"
        sentence = f"{_plural(certificate.n_errors, 'error')} in {rows}{share}."
    if certificate.n_models > 1 or method.counts == "training":
        sentence += " The model was chosen on these rows, so that figure flatters it."
    if (baseline := certificate.baseline_error) is None:
        return [sentence]
    wrong = f"{'up to ' * (len(certificate.terms.prevalence) > 1)}{baseline:.1%}"
    return [sentence, f"Always guessing the commonest class gets {wrong} wrong."]


def _period(certificate: Findings) -> list[str]:
    terms = certificate.terms
    plain = ", each counting alike" * bool(terms.prevalence or terms.max_weight)
    return [
        f"{span(part)}: an error of {seen_in(part, certificate)}{plain}."
        for part in (certificate.period.parts if certificate.period else ())
    ]


def _price(certificate: Findings) -> list[str]:
    sentences = []
    if certificate.n_models > 1:
        name = f" ({certificate.selected_name!r})" if certificate.selected_name else ""
        kind = METHODS[certificate.method].picks_among
        sentences.append(
            f"Every claim pays for a choice among {certificate.n_models:,} {kind}. "
            f"Selected: index {certificate.selected}{name}."
        )
    if certificate.terms.anytime:
        error = certificate.claims[0]
        sentences.append(
            "Every bound holds at all sizes of a growing sample, so you may add rows and look "
            "again." + f" The error is also {other_end(error)}." * bool(error.other_end)
        )
    if certificate.n_attempts > 1:
        sentences.append(f"δ is divided among {certificate.n_attempts:,} planned attempts.")
    if certificate.n_thresholds is None:
        sentences.append("The margin claims come from one band, which holds at every threshold.")
    elif certificate.n_thresholds > 1:
        sentences.append(f"{certificate.n_thresholds:,} margin thresholds are paid for.")
    unpaid = certificate.unpaid_bound
    if unpaid is not None and unpaid < certificate.error_bound:
        sentences.append(
            f"Unpaid, the error bound would read {percent_up(unpaid)} instead of "
            f"{percent_up(certificate.error_bound)}. That figure is not certified."
        )
    return sentences


def _answering(certificate: Findings) -> list[str]:
    if certificate.max_answer_error is None:
        return []
    if certificate.answer_cutoff is None:
        target = percent_up(certificate.max_answer_error)
        return [f"No cut-off could be certified for an error of {target}: answer no rows."]
    if certificate.answer_cutoff == 0:
        return ["Answer every row: the target is met without abstaining."]
    return [
        f"Answer a row when its lead is at least {certificate.answer_cutoff!r}, else abstain.",
        f"The lead is {certificate.lead}.",
    ]


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
