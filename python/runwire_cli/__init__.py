"""The `runwire` command. Each subcommand imports what it needs only when it runs."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from runwire.errors import CatalogWarning, RunwireError, StreamWarning
from runwire_cli.terminal import complain

COMMANDS = (
    "validate",
    "summary",
    "answer",
    "watch",
    "view",
    "convert",
    "catalogs",
    "schema",
    "generate",
    "conformance",
    "lint",
    "diff",
    "infer",
    "docs",
)


def main() -> None:
    """Exit with 0 when all is well, 1 on findings, and 2 when the job could not be done."""
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115 (`>&-` leaves it None)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(50_000)  # A catalog is many small objects that stay, and no garbage.
    warnings.simplefilter("default", CatalogWarning)
    warnings.simplefilter("default", StreamWarning)
    warnings.showwarning = _show_warning
    try:
        _app(sys.argv[1:2])(prog_name="runwire")
    except KeyboardInterrupt:
        sys.exit(130)
    except (RunwireError, OSError, MemoryError, OverflowError, RecursionError) as error:
        complain(_cause(error))
        _exit_quietly(2)
    finally:
        gc.freeze()  # Spares the collections at exit, which free nothing that matters.


def _app(chosen: list[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in [name for name in chosen if name in COMMANDS] or COMMANDS:
        app.command(name)(_ending_on_closed_pipe(import_module(f"runwire_cli.{name}").run))
    return app


def _ending_on_closed_pipe(command: Callable[..., None]) -> Callable[..., None]:
    """Exit as SIGPIPE would. Left to itself, typer exits with 1, which means findings here."""

    @wraps(command)
    def run(**arguments: object) -> None:
        try:
            try:
                command(**arguments)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            _exit_quietly(141)

    return run


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"runwire {version('runwire')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Validate, type and document the JSON Lines that coding agents write."""


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    complain(f"warning: {message}")


def _cause(error: Exception) -> str:
    if isinstance(error, OSError):
        return ": ".join(map(str, filter(None, (error.filename, error.strerror or error))))
    if isinstance(error, RecursionError):
        return "a folder or a schema nests too deeply"
    return "out of memory" if isinstance(error, MemoryError) else str(error)


def _exit_quietly(code: int) -> None:
    # Python flushes again as it exits, and would complain if the output is what failed.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(code)
