"""Rows that stay packed change no result."""

from contextlib import nullcontext
from zlib import crc32

import pytest

import runwire
from runwire.agents.reading.streams import StreamReader
from runwire.agents.usage.many_files import read_files
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.summary import Summary
from tests.runwire.agents.producers.test_claude_code_session import log, reply, result, user


def at(time, *lines):
    return [line | {"timestamp": f"2026-03-{time}:00:00Z"} for line in lines]


@pytest.fixture
def home(tmp_path):
    """b is a fork of a, c goes on past midnight, and d and e have nothing special."""
    shared = at("01T10", user(), reply("m1", 1, call="c1"), result("c1"), reply("m2", 20))
    log(tmp_path, shared, "a")
    log(tmp_path, shared + at("01T11", user(), reply("m3", 300)), "b")
    late = at("01T23", user(), reply("m4", 4000, call="c4"))
    log(tmp_path, late + at("02T01", result("c4"), reply("m5", 50_000)), "c")
    log(tmp_path, at("03T10", user(), reply("m6", 600_000, call="c6"), result("c6")), "d")
    return log(tmp_path, at("03T12", user(), reply("m7", 7)), "e")


def logs_in(home):
    return sorted(map(str, home.glob("projects/*/*.jsonl")))


def test_each_request_counts_once_on_its_own_day(home):
    for _ in range(2):
        days = runwire.summarize_by("day", home, timezone="UTC").groups
        figures = [(day.input_tokens, day.tool_calls) for day in days]
        assert figures == [(4321, 2), (50_000, 0), (600_007, 1)]


@pytest.mark.parametrize("by", ["month", "model", "tool", "project", ("day", "outcome")])
@pytest.mark.parametrize("since", [None, "2026-03-02"])
def test_reports_are_those_of_rows_that_were_never_packed(home, by, since):
    options = {"since": since, "timezone": "UTC"}
    packed, plain = (
        runwire.summarize_by(by, home, cache=each, **options) for each in (True, False)
    )
    assert repr(packed) == repr(plain)  # Even 1.0 for 1 would show in JSON.


def test_only_logs_that_share_rows_are_unpacked_for_their_totals(home):
    reader = StreamReader(None, None)
    assert list(read_files(reader, logs_in(home), uses_cache=True)) == []
    runs = Summary(reader, Prices()).warn().runs()
    assert {run.models for run in runs} == {("claude-sonnet-4-5",)}
    assert [leg.overview is None for leg in reader.legs] == [True, True, False, False, False]


def test_ids_with_one_checksum_are_no_copies(tmp_path):
    assert crc32(b"plumless") == crc32(b"buckeroo")
    for session, call in [("a", "plumless"), ("b", "buckeroo")]:
        log(tmp_path, at("01T10", user(), reply(session, call=call), result(call)), session)
    assert [run.tool_calls for run in runwire.summarize(tmp_path)] == [1, 1]


def test_an_alias_without_a_price_is_named_though_the_list_price_was_kept(home, tmp_path):
    runwire.summarize(home)
    (tmp_path / "prices.yaml").write_text("aliases: {claude-sonnet-4-5: in-house-9}")
    with pytest.warns(runwire.StreamWarning) as caught:
        runs = runwire.summarize(home / "projects", prices=tmp_path / "prices.yaml")
    assert {run.cost_usd for run in runs} == {None}
    assert [str(each.message) for each in caught] == ["no price is known for in-house-9"]


def test_workers_are_asked_for_only_the_logs_that_have_changed(home):
    asked = []

    def executor_for(files):
        asked.append(files)
        return nullcontext()

    for _ in range(2):
        list(read_files(StreamReader(None, None), logs_in(home), executor_for, uses_cache=True))
        log(home, [user()], "e")
    assert asked == [logs_in(home), logs_in(home)[-1:]]
