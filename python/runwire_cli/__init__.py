"""The `runwire` command. Each subcommand is a module, which is imported only when it runs.

The module has `USAGE` and `EPILOG` for its help, `add_arguments`, and `run`, which takes those
arguments by name and returns the exit code.
"""

import gc
import io
import os
import sys
import warnings
from importlib import import_module

from runwire.errors import CatalogWarning, RunwireError, StreamWarning
from runwire.text.wording import suggestion
from runwire_cli.parsing import Parser
from runwire_cli.terminal import complain

COMMANDS_BY_JOB = {
    "check a stream": {
        "validate": "Check streams against their catalogs.",
        "catalogs": "List the built-in catalogs.",
    },
    "describe a protocol": {
        "infer": "Draft a catalog from streams, or extend one.",
        "lint": "Check catalogs for mistakes and omissions.",
        "diff": "List what changed in a catalog, and whom each change breaks.",
        "schema": "Print one self-contained JSON Schema of an event.",
    },
    "generate an SDK": {
        "generate": "Generate types, a verifier, a reader and a writer.",
        "sample": "Write a made-up stream: a valid one, or one with a chosen fault.",
        "conformance": "Test a decoder, verifier or reader, written in any language.",
    },
    "publish docs": {
        "docs": "Write the reference, as Markdown or as a site.",
    },
    "look at agents' runs": {
        "summary": "Sum up each run: outcome, tokens, cost and tools.",
        "answer": "Print the final answer of the last run.",
        "watch": "Show a run as it happens.",
        "view": "Write runs as one HTML page, with timeline and transcript.",
        "convert": "Convert streams to a shared format, or to OpenTelemetry traces.",
        "redact": "Write streams with only what is safe to share.",
    },
}
COMMANDS = {name: does for job in COMMANDS_BY_JOB.values() for name, does in job.items()}

_EPILOG = """\
`runwire COMMAND --help` shows a command's options, and examples.
Exits with 0 when all is well, 1 on findings, and 2 if the job could not be done.
"""


def main() -> None:
    """Exit with 0 when all is well, 1 on findings, and 2 when the job could not be done."""
    _replace_closed_outputs()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(200_000)  # A catalog is many small objects that stay, and no garbage.
    warnings.simplefilter("default", CatalogWarning)
    warnings.simplefilter("default", StreamWarning)
    warnings.showwarning = _show_warning
    try:
        try:
            sys.exit(_run(sys.argv[1:]))
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        _exit_quietly(141)  # As SIGPIPE would.
    except KeyboardInterrupt:
        sys.exit(130)
    except (RunwireError, OSError, MemoryError, OverflowError, RecursionError) as error:
        complain(_cause(error))
        _exit_quietly(2)
    finally:
        gc.freeze()  # Spares the collections at exit, which free nothing that matters.


def _replace_closed_outputs() -> None:
    """After `2>&-`, `print` would use standard output, and the next file would get descriptor 2."""
    if sys.stdin and sys.stdout and sys.stderr:
        return
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass  # Each takes the lowest descriptor that is closed, and keeps it.
    sys.stdout = sys.stdout or open(spare, "w", closefd=False)  # noqa: SIM115
    sys.stderr = sys.stderr or open(spare, "w", closefd=False)  # noqa: SIM115


def _run(words: list[str]) -> int:
    name, *rest = (words[1:] if words[:1] == ["--"] else words) or [""]
    if name == "help":
        name, *rest = [*rest[:1], "--help"]
    if name not in COMMANDS:
        return _run_without_command(name)
    exit_code: int = import_module(f"{__name__}.{name}").run(**parser_of(name).parse(rest))
    return exit_code


def parser_of(name: str) -> Parser:
    command = import_module(f"{__name__}.{name}")
    parser = Parser(f"runwire {name}", command.USAGE, COMMANDS[name], command.EPILOG)
    command.add_arguments(parser)
    return parser


def _run_without_command(word: str) -> int:
    description = "Check, type and document streams of JSON events, such as coding agents write."
    for job, commands in COMMANDS_BY_JOB.items():
        description += f"\n\nto {job}:"
        description += "".join(f"\n  {name:13}{purpose}" for name, purpose in commands.items())
    parser = Parser("runwire", "COMMAND [ARGUMENTS...]", description, _EPILOG)
    parser.add_argument("--version", action="store_true", help="Print the version.")
    if not word:
        parser.exit(2, parser.format_help())
    if not word.startswith("-") or not parser.parse([word])["version"]:
        parser.error(f'no command "{word}"{suggestion(word, COMMANDS)}')
    from importlib.metadata import version

    print(f"runwire {version('runwire')}")
    return 0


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
