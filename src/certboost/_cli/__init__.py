"""The `certboost` command. Each subcommand is the `command` of the module with its name."""

import atexit
import gc
import warnings
from importlib import import_module
from typing import Any

import click

from certboost._base.errors import CertboostWarning, InputError, Refused
from certboost._cli.output import checked_output
from certboost._cli.threads import limit_threads

# The summaries stand here so that `--help` imports no command.
_COMMANDS = {
    "demo": "Train, certify and report on a small built-in data set.",
    "fit": "Train a model on a table and certify its error.",
    "predict": "Score the rows of a table with a saved model.",
    "certify": "Certify saved models, or a file of scores, on fresh rows.",
    "verify": "Recount a saved certificate from the original data.",
    "monitor": "Watch a live model's errors, and raise an alarm if they exceed a limit.",
    "report": "Write an HTML report for a reviewer.",
    "export": "Write a model as ONNX, SQL or a scorecard.",
    "plan": "Find how many rows it takes to certify a target.",
    "bound": "Compute the finite-class bound from a count.",
    "audit": "Check someone's margin-bound claim.",
    "margins": "Show margins by round, and every bound side by side.",
    "simulate": "Watch three common errors fail, and their repairs hold.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"certboost._cli.{cmd_name}").command
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        limit_threads(ctx, args)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def main(self, *args: Any, **kwargs: Any) -> Any:
        with checked_output():
            return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("default", CertboostWarning)
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except Refused as refusal:
                click.echo(f"Refused: {refusal}", err=True)
                ctx.exit(1)
            except BrokenPipeError:  # Click ends quietly when a reader such as `head` leaves.
                raise
            except (InputError, OSError, MemoryError) as error:
                click.echo(f"Error: {error}", err=True)
                ctx.exit(2)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="certboost")
def main() -> None:
    """Train AdaBoost fast, and give any classifier a valid error certificate.

    Exit status 0: done. 1: refused, or a claim or requirement does not hold. 2: bad input.
    """
    # The imports make a million objects that all stay alive. Looking them over for garbage, as they
    # are made and again at exit, would take a third of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
