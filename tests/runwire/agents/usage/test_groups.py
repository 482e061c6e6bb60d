import csv
import json
import re

import runwire
from tests.support import EXAMPLES, cli, example, jsonl


def test_a_call_without_times_has_no_duration():
    report = runwire.summarize_by("tool", EXAMPLES / "streams/agent-code.jsonl")
    assert {group.key: group.duration_ms for group in report.groups} == {"Bash": None, "Grep": None}


def test_calls_that_only_a_total_counts_have_no_tool():
    events = example("gemini-cli")
    events[-1]["stats"]["tool_calls"] = 3
    report = runwire.summarize_by("tool", jsonl(events))
    assert [(group.key is None, group.tool_calls) for group in report.groups] == [
        (True, 2),
        (False, 1),
    ]
    assert (report.total.tool_calls, "duration_ms" in report.total.lower_bound) == (3, True)


def test_a_table_shortens_only_the_longest_key():
    events = example("claude-code")
    events[0]["cwd"] = "/home/dev/" + "deep/" * 30 + "shop"
    done = cli("summary", "--by", "outcome", "--by", "project", input=jsonl(events).decode())
    assert re.match(r"succeeded / \.\.\.\S+/shop ", done.stdout.splitlines()[1])


def test_json_of_many_rows_is_one_indented_document():
    runs = [
        {**event, "session_id": f"é {n}"} for n in range(600) for event in example("claude-code")
    ]
    done = cli("summary", "--format", "json", "--max-cost", "1e6", input=jsonl(runs).decode())
    document = json.loads(done.stdout)
    assert done.stdout == json.dumps(document, indent=2) + "\n"
    assert [run["run_id"] for run in document["runs"]] == [f"é {n}" for n in range(600)]


def test_a_csv_without_rows_still_has_the_verdict():
    events = [event for event in example("codex") if "item" not in event]
    options = "--rows", "calls", "--format", "csv", "--max-cost", "1"
    done = cli("summary", *options, input=jsonl(events).decode())
    [row] = csv.DictReader(done.stdout.splitlines())
    assert (row["tool"], row["gate"], "--max-cost" in row["gate_causes"]) == ("", "failed", True)
