import json
from datetime import UTC, datetime

import pytest

import runwire
from runwire.bindings import codec
from runwire.bindings.codec._fitting import first_fit
from runwire.events import claude_code, productize, runtime_events
from runwire_generator.conformance.cases import cases
from runwire_generator.conformance.runner import first_difference
from tests.support import AWKWARD, EXAMPLES, ROOT, example, jsonl


def test_yields_typed_events_with_exact_times():
    first = next(runwire.read(EXAMPLES / "streams/productize.jsonl"))
    assert isinstance(first, productize.RunStartedEvent)
    assert first.ts == "2026-03-14T09:26:11.589793238Z"
    assert first.ts.datetime == datetime(2026, 3, 14, 9, 26, 11, 589793, UTC)


def test_lean_and_full_events_share_payload_classes():
    full, lean = (
        list(runwire.read(ROOT / f"tests/conformance/kinds/productize{s}.jsonl"))
        for s in ("", ".lean")
    )
    assert [(e.kind, e.payload) for e in full] == [(e.kind, e.payload) for e in lean]
    assert type(full[0]) is not type(lean[0])


def test_errors_are_ranked_by_their_code_whatever_they_say():
    def failing(*arguments):
        def read(value):
            raise codec.DecodeError(*arguments).inside("a")

        return read

    readers = [
        failing("no", "", "wrong-constant"),
        failing("nor this", "", "missing-field"),
        failing('expected "missing"'),
    ]
    with pytest.raises(codec.DecodeError, match='/a: expected "missing"'):
        first_fit(readers)({})
    with pytest.raises(codec.DecodeError, match="/a: nor this") as raised:
        first_fit(readers[:2])({})
    assert raised.value.code == "missing-field"


def test_bad_line_raises_or_goes_to_the_callback():
    with pytest.raises(runwire.LineError, match=r"faulty\.jsonl:4: plain text"):
        list(runwire.read(EXAMPLES / "faulty.jsonl"))
    errors = []
    assert len(list(runwire.read(EXAMPLES / "faulty.jsonl", on_error=errors.append))) == 9
    assert [(e.line, e.pointer) for e in errors] == [(4, ""), (8, "/payload/update/blocks/0/text")]


def test_unsupported_version_is_not_misread():
    with pytest.raises(runwire.LineError, match="/schema_version"):
        list(runwire.read(jsonl([{**example("productize")[0], "schema_version": "2.0"}])))


def test_deep_recursive_blocks_are_a_bad_line():
    block = '{"type":"tool_result","tool_use_id":"t","content":[' * 400 + "]}" * 400
    with pytest.raises(claude_code.DecodeError, match="too deeply"):
        claude_code.decode(f'{{"type":"user","message":{{"role":"user","content":[{block}]}}}}')


def test_null_stays_apart_from_absent():
    event = example("claude-code")[1]
    assert claude_code.decode(json.dumps(event)).parent_tool_use_id is None
    del event["parent_tool_use_id"]
    assert claude_code.decode(json.dumps(event)).parent_tool_use_id is claude_code.ABSENT


def test_conventional_payload_is_typed_where_it_fits():
    event = {
        "schema_version": "1",
        "id": "e",
        "kind": "agent.delta",
        "time": "t",
        "session_id": "s",
        "sequence": 1,
        "source": {"channel": "x"},
    }
    fitting, other = (
        runtime_events.decode(json.dumps({**event, "payload": {"content": c}})) for c in ("a", 1)
    )
    assert (fitting.payload.content, other.payload) == ("a", {"content": 1})


def test_a_users_folder_needs_no_generated_bindings():
    from runwire.bindings.codec import dump

    for case in cases(catalog := runwire.load_catalog(AWKWARD)):
        errors = []
        events = list(runwire.read([case.line], catalog, on_error=errors.append))
        if case.expected == "refused":
            assert errors, case
        elif case.expected == "kept":
            assert first_difference(json.loads(case.line), json.loads(dump(*events))) is None, case
