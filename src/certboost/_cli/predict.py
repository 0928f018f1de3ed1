"""`certboost predict`: score a table with a saved model."""

import re
import sys
import tempfile
from collections.abc import Iterable, Sequence
from functools import partial
from typing import IO

import click

from certboost._base.atomic import write_atomically
from certboost._base.errors import InputError
from certboost._cli import cluster
from certboost._cli.destination import check_destination
from certboost._cli.output import json_option
from certboost._cli.scored_rows import Scored, Scorer
from certboost._cli.tables import open_rows, row_options
from certboost._cli.threads import threads_option
from certboost._model.profile import Profile
from certboost._monitoring.drift import find_drift, tell_drift
from certboost._storage.model_file import read_model
from certboost._tables.table import Reading

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_BYTES_AT_ONCE = 2**20


@click.command("predict")
@click.argument("model", type=click.Path(exists=True, dir_okay=False))
@click.argument("data", type=cluster.DATA_OR_FOLDER)
@click.option("-o", "--output", metavar="FILE", help="Write here instead of to standard output.")
@click.option("--keep", multiple=True, metavar="COLS", help="Copy these columns to the output.")
@click.option(
    "--reasons", type=click.IntRange(1), metavar="K", help="Name each row's K main reasons."
)
@click.option("--strict", is_flag=True, help="Exit 1 if the rows are unlike the certified ones.")
@threads_option
@json_option
@cluster.cluster_options
@row_options
def command(
    *,
    model: str,
    data: str,
    output: str | None,
    keep: Sequence[str],
    reasons: int | None,
    strict: bool,
    as_json: bool,
    reading: Reading,
    where: cluster.Where | None,
) -> None:
    """Score the rows of the table DATA with MODEL.

    Writes CSV in the order of the rows: the prediction, a probability p_<class> for each class and,
    if the model abstains, whether it answered. Columns are matched by name, and others are ignored.

    \b
    Example:
      certboost predict model.json new.csv --keep id -o scored.csv
    """
    output = None if output == "-" else output
    if output is not None:
        check_destination(output, model, data)
    saved = read_model(model)
    score = Scorer(saved, keep, reasons, as_json)
    # The output waits here, so that none is given unless all of it can be.
    with tempfile.SpooledTemporaryFile(_BYTES_AT_ONCE) as spool:
        if where is None:
            with open_rows(data, reading, saved.model.schema, keep) as batches:
                profile = _collect(map(score, batches), spool)
        else:
            with cluster.predict_folder(where, saved, data, reading, output, score) as parts:
                profile = _collect(parts, spool)
        tell_drift(find_drift(saved, profile), strict)
        spool.seek(0)
        _deliver(spool, output)


def _collect(parts: Iterable[Scored], spool: IO[bytes]) -> Profile:
    """Join the batches' output in the spool, and add up their profiles."""
    total: Profile | None = None
    for part in parts:
        _hold(spool, part.opening if total is None else part.joint, part.rows)
        total = part.profile if total is None else total + part.profile
    assert total is not None, "a table has rows"
    _hold(spool, part.closing)
    return total


def _hold(spool: IO[bytes], *pieces: bytes) -> None:
    try:
        for piece in pieces:
            spool.write(piece)
        spool.flush()
    except OSError as error:
        raise InputError(
            f"Cannot hold the output in {tempfile.gettempdir()!r} until it is whole: "
            f"{error.strerror}. Make room, or name another folder in TMPDIR."
        ) from error


def _deliver(spool: IO[bytes], output: str | None) -> None:
    pieces = iter(partial(spool.read, _BYTES_AT_ONCE), b"")
    if output is not None:
        write_atomically(output, pieces)
    elif sys.stdout.isatty():
        for line in spool:
            click.echo(_CONTROL.sub(lambda found: repr(found[0])[1:-1], line.decode()), nl=False)
    else:
        for piece in pieces:
            click.echo(piece, nl=False)
