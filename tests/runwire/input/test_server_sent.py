import json
import tracemalloc

import pytest

import runwire
from tests.support import record, rules, write_json

GOOD, BAD = 'data: {"type": "a"}\n\n', 'data: {"type": "wrong"}\n\n'


@pytest.fixture
def check(tmp_path):
    kinds = [record(["type"], type={"const": name}, text={}) for name in "ab"]
    schema = write_json(tmp_path / "e.json", {"oneOf": kinds})

    def check(source, **options):
        source = source.encode() if isinstance(source, str) else source
        report = runwire.validate(source, schema, ignore="other-form", **options)
        return report.events, rules(report)

    return check


@pytest.mark.parametrize(
    "before",
    [
        *(f"event: {name}\n" for name in ("ping", "done", "end", "close", "heartbeat")),
        "event: ping\n\n",
        "event: ping\ndata: {}\n\n",
        "data: {}\nevent: ping\n\n",
        "data: [DONE]\n\n",
        "data\n\n",
    ],
)
def test_no_name_and_nothing_before_hides_an_event(check, before):
    assert check(GOOD + before + BAD) == (2, [("unknown-kind", 3 + before.count("\n"))])


@pytest.mark.parametrize("data", ["{", '{"type": "a",', "[", '[{"type": "a"', "not JSON"])
def test_broken_data_is_reported_and_swallows_nothing(check, data):
    text = f"{GOOD}event: done\ndata: {data}\n\n{BAD}"
    assert check(text) == (2, [("not-json", 4), ("unknown-kind", 6)])


@pytest.mark.parametrize("field", ["trace: 7", "trace", 'trace: {"id": 7}', "Data: x", ": hello"])
def test_an_unknown_field_is_ignored_anywhere(check, field):
    text = f'{GOOD}{field}\ndata: {{"type":\n{field}\ndata: "b"}}\n{field}\n\n'
    assert check(text) == (2, [])


def test_an_unknown_field_can_come_first(check):
    assert check(f"trace: 7\n{GOOD}") == (1, [])


@pytest.mark.parametrize(
    "line", ['Data: {"type": "a"}', 'pe": "a"}', 'Warning: slowdata: {"type": "b"}']
)
def test_an_event_that_a_client_would_miss_is_reported(check, line):
    assert check(f"{GOOD}{line}\n\n")[1] == [("not-json", 3)]


def test_lines_of_data_are_joined_by_a_newline(check):
    assert check(GOOD + 'data: {"type": "a", "text": "x\ndata: y"}\n\n') == (1, [("not-json", 3)])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_any_line_end_will_do(check, end):
    text = 'data: {\ndata: "type": "a"}\n\n' * 3
    assert check(text.replace("\n", end)) == (3, [])


@pytest.mark.parametrize("size", [1000, 200_000])
def test_the_limit_holds_while_an_event_is_collected(check, size):
    check(GOOD)
    middle = ["data: " + "x" * size] * (20_000_000 // size)
    lines = ["data: {", *middle, "", "data: " + json.dumps({"type": "a"})]
    tracemalloc.start()
    found = check(lines, max_line_bytes=100_000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found == (1, [("line-too-long", 1)])
    assert peak < 2_000_000


def test_lines_that_end_in_cr_are_lines_for_the_limit_too(check):
    text = (GOOD * 50 + BAD).replace("\n", "\r")
    assert check(text, max_line_bytes=100) == (51, [("unknown-kind", 101)])


@pytest.mark.parametrize("following", ["", "event: update\n"])
def test_a_ping_can_lack_its_blank_line(check, following):
    assert check(f"{GOOD}event: ping\ndata: {{}}\n{following}{GOOD}") == (2, [])
