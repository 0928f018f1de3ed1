"""A certificate in plain words, for a terminal and for a notebook."""

from __future__ import annotations

import textwrap
from html import escape
from typing import TYPE_CHECKING

from certboost._certificate.rounding import confidence, percent_down, percent_up

if TYPE_CHECKING:
    from certboost._certificate.certificate import Certificate, Claim

_WIDTH = 88
_INDENT = 12
_COLUMNS = ("Claim", "Bound", "Observed", "Part of δ")
_TRAINING_METHODS = ("margin", "occam")
_STYLES = {
    "Certificate": "border-left:6px solid #2e7d32",
    "Weak certificate": "border-left:6px dashed #b26a00",
    "Vacuous certificate": "border:3px dotted #c62828",
}


def title(certificate: Certificate) -> str:
    if certificate.vacuous:
        return "Vacuous certificate"
    return "Weak certificate" if certificate.beats_baseline is False else "Certificate"


def headline(certificate: Certificate) -> str:
    if certificate.vacuous:
        return "The bound is 100%, so it says nothing about the error on new rows."
    rows = (
        "of a new group's rows are misclassified, on average over groups"
        if certificate.n_errors is None
        else "of new rows are misclassified"
    )
    bound = percent_up(certificate.error_bound)
    claim = f"With {confidence(certificate.delta)} confidence, at most {bound} {rows}."
    if certificate.beats_baseline is False:
        claim += " That is no better than always guessing the commonest class."
    return claim


def facts(certificate: Certificate) -> list[tuple[str, list[str]]]:
    """The sections under the headline: a heading and its sentences."""
    sections = [
        ("Observed", _observed(certificate)),
        ("Price", _price(certificate)),
        ("Answering", _answering(certificate)),
        ("Notes", list(certificate.notes)),
        ("Checked", list(certificate.checked)),
        ("Assumed", list(certificate.assumptions)),
    ]
    return [(heading, sentences) for heading, sentences in sections if sentences]


def claim_table(certificate: Certificate) -> list[tuple[str, ...]]:
    """A header and a row for each claim, or nothing if the headline is the only claim."""
    if all(claim.kind == "error" for claim in certificate.claims):
        return []
    header: list[tuple[str, ...]] = [_COLUMNS]
    return header + [
        (_subject(claim), _limit(claim), _seen(claim), f"{claim.delta:.3g}")
        for claim in certificate.claims
    ]


def as_text(certificate: Certificate) -> str:
    lines = [title(certificate).upper(), *textwrap.wrap(headline(certificate), _WIDTH), ""]
    if table := claim_table(certificate):
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines += textwrap.wrap(_joint(certificate), _WIDTH)
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        lines.append("")
    for heading, sentences in facts(certificate):
        for position, sentence in enumerate(sentences):
            lines += textwrap.wrap(
                sentence,
                _WIDTH,
                initial_indent=f"{'' if position else heading:<{_INDENT - 2}}- ",
                subsequent_indent=" " * _INDENT,
                break_on_hyphens=False,
                break_long_words=False,
            )
    return "\n".join(lines)


def as_html(certificate: Certificate) -> str:
    name = title(certificate)
    parts = [f"<p><strong>{name}.</strong> {escape(headline(certificate))}</p>"]
    if table := claim_table(certificate):
        rows = [_html_row("th", table[0]), *(_html_row("td", row) for row in table[1:])]
        parts.append(f"<p>{escape(_joint(certificate))}</p><table>{''.join(rows)}</table>")
    for heading, sentences in facts(certificate):
        items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
        parts.append(f'<strong>{heading}</strong><ul style="margin-top:0">{items}</ul>')
    style = f"{_STYLES[name]};padding:0.2em 1em;max-width:52em"
    return f'<div class="certboost-certificate" style="{style}">{"".join(parts)}</div>'


def _html_row(tag: str, cells: tuple[str, ...]) -> str:
    joined = "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells)
    return f"<tr>{joined}</tr>"


def _joint(certificate: Certificate) -> str:
    sentence = f"These claims hold together, and share δ = {certificate.delta:g}."
    if certificate.n_errors is None:
        sentence += " Each is a mean over the groups that have such rows."
    return sentence


def _observed(certificate: Certificate) -> list[str]:
    error, n = f"{certificate.observed_error:.1%}", certificate.n
    if certificate.n_errors is None:
        sentences = [
            f"A mean error of {error} over {_plural(n, 'held-out group')}. "
            "Each group counts once, whatever its size."
        ]
    else:
        rows = "training row" if certificate.method in _TRAINING_METHODS else "held-out row"
        sentences = [f"{_plural(certificate.n_errors, 'error')} in {_plural(n, rows)} ({error})."]
    if certificate.n_models > 1 or certificate.method in _TRAINING_METHODS:
        sentences[0] += " The model was chosen on these rows, so that figure flatters it."
    if certificate.baseline_error is not None:
        sentences.append(
            f"Always guessing the commonest class gets {certificate.baseline_error:.1%} wrong."
        )
    return sentences


def _price(certificate: Certificate) -> list[str]:
    sentences = []
    if certificate.n_models > 1:
        name = f" ({certificate.selected_name!r})" if certificate.selected_name else ""
        kind = "folds" if certificate.method == "folds" else "candidates"
        sentences.append(
            f"Every claim pays for a choice among {certificate.n_models:,} {kind}. "
            f"Selected: index {certificate.selected}{name}."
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


def _answering(certificate: Certificate) -> list[str]:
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


def _subject(claim: Claim) -> str:
    # repr keeps a label's control characters away from the terminal.
    label = repr(claim.label)
    return {
        "error": "Error",
        "margin": f"Rows with margin ≤ {claim.threshold or 0:.12g}",
        "class_error": f"Error within class {label}",
        "precision": f"Precision of {label}",
        "answer_error": "Error when answering"
        + ("" if claim.label is None else f", class {label}"),
        "answered": "Rows answered" if claim.label is None else f"Answered within class {label}",
    }[claim.kind]


def _limit(claim: Claim) -> str:
    if claim.side == "upper":
        return "vacuous" if claim.bound >= 1 else f"at most {percent_up(claim.bound)}"
    return "vacuous" if claim.bound <= 0 else f"at least {percent_down(claim.bound)}"


def _seen(claim: Claim) -> str:
    if claim.n == 0:
        return "no such rows"
    if claim.count is None:
        return f"{claim.observed:.1%} over {_plural(claim.n, 'group')}"
    return f"{claim.count:,} of {claim.n:,} ({claim.count / claim.n:.1%})"


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
