"""The option by which a command shares its machine."""

import click

from certboost._base.threads import at_most_threads

threads_option = click.option(
    "--threads",
    type=click.IntRange(1, 4096),
    metavar="N",
    expose_value=False,
    help="Use at most this many threads. No result depends on it.  [default: all cores]",
)


def limit_threads(context: click.Context, arguments: list[str]) -> None:
    """Act on `--threads` before its command loads, since polars counts its threads on import."""
    option = click.Option(["--threads"], type=click.IntRange(min=1))
    found = click.Command(None, params=[option], add_help_option=False).make_context(
        None, list(arguments), resilient_parsing=True, ignore_unknown_options=True
    )
    if count := found.params.get("threads"):
        context.with_resource(at_most_threads(count))
