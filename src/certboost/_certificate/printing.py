"""Lay out a certificate's words, for a terminal and for a notebook."""

import textwrap
from dataclasses import dataclass
from html import escape

_WIDTH = 88
_INDENT = 12
_STYLES = {
    "Certificate": "border-left:6px solid #2e7d32",
    "Weak certificate": "border-left:6px dashed #b26a00",
    "Vacuous certificate": "border:3px dotted #c62828",
}


@dataclass(frozen=True)
class Sheet:
    """`joint` introduces the `table`, whose first row is its header. `facts` are headed lists."""

    title: str
    headline: str
    verdict: str | None
    joint: str
    table: list[tuple[str, ...]]
    facts: list[tuple[str, list[str]]]


def as_text(sheet: Sheet) -> str:
    lines = [sheet.title.upper(), *textwrap.wrap(sheet.headline, _WIDTH), ""]
    if table := sheet.table:
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines += textwrap.wrap(sheet.joint, _WIDTH)
        lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
        lines.append("")
    for heading, sentences in sheet.facts:
        for position, sentence in enumerate(sentences):
            lines += textwrap.wrap(
                sentence,
                _WIDTH,
                initial_indent=f"{'' if position else heading:<{_INDENT - 2}}- ",
                subsequent_indent=" " * _INDENT,
                break_on_hyphens=False,
                break_long_words=False,
            )
    if sheet.verdict:
        lines += ["", *textwrap.wrap(sheet.verdict, _WIDTH)]
    return "\n".join(lines)


def as_html(sheet: Sheet) -> str:
    name = sheet.title
    parts = [f"<p><strong>{name}.</strong> {escape(sheet.headline)}</p>"]
    if sheet.verdict:
        parts.append(f"<p><strong>{escape(sheet.verdict)}</strong></p>")
    if table := sheet.table:
        rows = [_html_row("th", table[0]), *(_html_row("td", row) for row in table[1:])]
        parts.append(f"<p>{escape(sheet.joint)}</p><table>{''.join(rows)}</table>")
    for heading, sentences in sheet.facts:
        items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
        parts.append(f'<strong>{heading}</strong><ul style="margin-top:0">{items}</ul>')
    style = f"{_STYLES[name]};padding:0.2em 1em;max-width:52em"
    return f'<div class="certboost-certificate" style="{style}">{"".join(parts)}</div>'


def _html_row(tag: str, cells: tuple[str, ...]) -> str:
    joined = "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in cells)
    return f"<tr>{joined}</tr>"
