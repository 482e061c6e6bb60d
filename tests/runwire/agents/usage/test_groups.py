import runwire
from tests.support import EXAMPLES


def test_a_call_without_times_has_no_duration():
    report = runwire.summarize_by("tool", EXAMPLES / "streams/agent-code.jsonl")
    assert {group.key: group.duration_ms for group in report.groups} == {"Bash": None, "Grep": None}
