"""Streams and logs of random sessions, in any selection, against what truly happened."""

from collections import Counter
from random import Random

import pytest

import runwire
from tests.runwire.agents.usage.made_up_sessions import VERSIONS, Session
from tests.runwire.agents.usage.test_sessions import write

pytestmark = pytest.mark.filterwarnings("ignore::runwire.StreamWarning")


def save(session, folder, dice, with_log):
    """Without the log all streams are kept, under names that do not show their order."""
    for stream in session.streams:
        if not with_log or dice.random() < 0.6:
            write(folder / f"{dice.getrandbits(64)}.jsonl", stream)
    if with_log:
        write(folder / f"projects/p/{session.id}.jsonl", session.log)
        for agent, log in session.subagent_logs.items():
            write(folder / f"projects/p/{session.id}/subagents/agent-{agent}.jsonl", log)


def is_honest(figures, truth):
    return "input_tokens" in figures.estimated or (figures.input_tokens or 0) <= truth


def check(seed, folder):
    dice = Random(seed)
    version, with_log = dice.choice(VERSIONS), dice.random() < 0.7
    sessions = [Session(dice, version)]
    for _ in range(dice.randint(1, 3)):
        sessions[0].run_process()
    # Only a log, or a stated growth, shows what a fork's counter has of its parent.
    has_logged_reply = sessions[0].input_by_day.total() > sessions[0].unlogged_input
    if (version.states_growth or with_log) and has_logged_reply and dice.random() < 0.3:
        sessions.append(sessions[0].fork())
        sessions[1].run_process()
    for session in sessions:
        save(session, folder, dice, with_log)

    runs = {run.run_id: run for run in runwire.summarize(folder, cache=False)}
    for session in sessions:
        run, truth = runs[session.id], session.input_by_day.total()
        assert is_honest(run, truth), seed
        if "input_tokens" not in run.lower_bound + run.estimated:
            assert (run.input_tokens or 0) >= truth - session.unlogged_input, seed
        if run.outcome == "succeeded" or "assistant" in version.timed:
            assert run.outcome == session.outcome, seed
    by_day = sum((session.input_by_day for session in sessions), Counter())
    for day in runwire.summarize_by("day", folder, cache=False, timezone="UTC").groups:
        assert day.key is None or is_honest(day, by_day[day.key]), seed


@pytest.mark.parametrize(
    "batch", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))]
)
def test_no_figure_is_too_high_and_no_success_is_false(batch, tmp_path):
    for seed in range(batch * 200, (batch + 1) * 200):
        check(seed, tmp_path / str(seed))
