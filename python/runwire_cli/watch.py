import io
import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from runwire.errors import LineError, RunwireError
from runwire.input.sources import STDIN
from runwire_cli.arguments import (
    add_catalog_option,
    add_force,
    add_max_line_bytes,
    add_newest,
    add_prices,
    piped_input,
)
from runwire_cli.output import descriptor_of, open_output
from runwire_cli.parsing import Parser
from runwire_cli.pipes import FollowingCopy, Tee
from runwire_cli.signals import stop_requests
from runwire_cli.terminal import BadLines, complain

if TYPE_CHECKING:
    from runwire.agents.tracking.live import Live
    from runwire_cli.live_view import LiveView

_TICK_SECONDS = 0.1
_QUIET_SECONDS = 2
"""How long a file must rest after its runs have ended. A next turn can follow at once."""
_UNSURE_SECONDS = 60
"""The same where no event says that it is the last, and the file was seen to grow."""
_UNKNOWN_SECONDS = 10
"""The same before a file of no known format is refused, as an agent may begin with a banner."""
USAGE = "[OPTIONS] [PATH]"
EPILOG = """\
examples:
  my-agent --json | runwire watch --save run.jsonl
  runwire watch --local

Exits with 1 unless every run succeeded.
"""


def add_arguments(parser: Parser) -> None:
    parser.add_operand(
        "path", nargs="?", metavar="PATH", help="A growing file, or - for standard input."
    )
    add_max_line_bytes(parser)
    add_newest(parser)
    add_catalog_option(parser)
    add_prices(parser)
    parser.add_argument(
        "--save", type=Path, metavar="FILE", help="Keep what comes down the pipe here."
    )
    add_force(parser)
    parser.add_argument(
        "--follow",
        action="store_true",
        help="Go on after the file's runs have ended, until Ctrl+C.",
    )


def run(
    path: str | None,
    local: bool,
    catalog: str | None,
    save: Path | None,
    force: bool,
    follow: bool,
    prices: str | None,
    model: str | None,
    max_line_bytes: int,
) -> int:
    from runwire.agents.tracking.live import Live
    from runwire.agents.usage.prices import prices_of
    from runwire_cli.live_view import LiveView

    if local and (path or save):
        raise RunwireError("--local takes no path and no --save: the session is on disk already")
    if path and Path(path).is_dir():
        raise RunwireError(f"{path}: is a folder; watch takes one file, or --local")
    path = "" if local else path or piped_input()
    errors: list[LineError] = []
    live = Live(catalog, errors.append, max_line_bytes, prices_of(prices, model))
    with ExitStack() as stack:
        tee = saved = None
        if save:
            saved = stack.enter_context(open_output(save, [path], is_live=True, force=force))
            if descriptor_of(save) == sys.stdout.fileno():  # The view must stay out of the data.
                stack.enter_context(redirect_stdout(sys.stderr))
        if local:
            on_tick = _session_follower(live)
        elif path != STDIN and Path(path).is_file():
            copy = FollowingCopy(path, saved).catch_up if saved else _nothing
            stack.callback(copy)
            on_tick = _file_follower(live, Path(path), follow, copy)
        else:
            pipe = io.FileIO(0, closefd=False) if path == STDIN else io.FileIO(path)
            tee = Tee(pipe, saved, "<stdin>" if path == STDIN else path)
            live.read(io.BufferedReader(tee))
            on_tick = _nothing
        view = stack.enter_context(LiveView(live))
        try:
            was_interrupted, bad_lines = _show(live, view, on_tick, errors)
        except (RunwireError, BrokenPipeError):
            if tee and save:  # The agent is still at work, and its stream is wanted.
                tee.drain()
            raise
        runs = live.runs()
        view.finish(runs)
    has_passed = {each.outcome for each in runs} == {"succeeded"} and not bad_lines
    return 130 if was_interrupted else int(not has_passed)


def _show(
    live: "Live", view: "LiveView", on_tick: Callable[[], None], errors: list[LineError]
) -> tuple[bool, int]:
    """Return whether it was interrupted, and how many lines were damaged."""
    bad_lines = BadLines()
    with stop_requests() as stop:
        while not live.is_over and not stop.is_due:
            if stop.signal:
                live.stop()
            view.show(live.changes(_TICK_SECONDS))
            while errors:
                bad_lines(errors.pop(0))
            on_tick()
    for error in errors:
        bad_lines(error)
    return stop.signal is not None, bad_lines.count


def _file_follower(
    live: "Live", path: Path, for_ever: bool, copy: Callable[[], None]
) -> Callable[[], None]:
    age = max(0, time.time() - path.stat().st_mtime)
    size = path.stat().st_size
    live.read(os.fspath(path), follow=complain)
    has_said = False

    def stop_at_the_end() -> None:
        nonlocal has_said
        copy()
        quiet, has_grown = time.monotonic() - live.last_heard, True
        with suppress(OSError):
            has_grown = path.stat().st_size != size
        rested = quiet if has_grown else quiet + age
        if rested >= _UNKNOWN_SECONDS and not (live.knows_format or for_ever):
            live.check_format(os.fspath(path))
        if rested < _QUIET_SECONDS or live.is_stopped or not live.is_at_rest:
            return
        if has_grown and not live.states_ends and quiet < _UNSURE_SECONDS:
            return
        if live.all_ended and not for_ever:
            live.stop()
        elif not has_said and not sys.stdout.isatty():
            complain(f"{path}: waiting for more; Ctrl+C stops")
            has_said = True

    return stop_at_the_end


def _session_follower(live: "Live") -> Callable[[], None]:
    from runwire.agents.trace.newest import NewestSession

    session = NewestSession()
    followed: set[str] = set()
    due = 0.0

    def look_for_subagents() -> None:
        nonlocal due
        if (now := time.monotonic()) < due:
            return
        for file in session.files():
            if file not in followed:
                followed.add(file)
                live.read(file, follow=complain, is_of_session=True)
        due = now + max(0.5, 10 * (time.monotonic() - now))

    look_for_subagents()
    return look_for_subagents


def _nothing() -> None:
    pass
