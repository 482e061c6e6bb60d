"""What lint, diff and the reference make of a manifest's facts."""

import pytest

import runwire
from runwire_generator.diff import diff
from runwire_generator.lint import lint
from runwire_generator.targets import docs
from tests.protocols import write_protocol
from tests.support import record

TEXT, COUNT = {"type": "string"}, {"type": ["integer", "null"]}
FIELDS = {
    "text": TEXT,
    "ok": {"type": "boolean"},
    "status": {"enum": ["succeeded", "failed", "gave_up"]},
    "usage": record(input=COUNT, cached=COUNT),
    "sizes": {"type": "array", "items": {"type": "integer"}},
    "calls": {"type": "array", "items": record(tool=TEXT, files={"type": "array", "items": TEXT})},
    "extra": {"type": "object"},
}
SCHEMA = {
    "oneOf": [
        record(["type"], type={"const": "step"}, **FIELDS),
        record(["type"], type={"const": "stop"}, ok=FIELDS["ok"]),
    ]
}
END = {"kind": "stop", "fact": "end", "outcome": "succeeded"}
REQUEST = {"kind": "step", "fact": "request", "input_tokens": ["/usage/input", "/usage/cached"]}
CALL = {"kind": "step", "fact": "tool_call", "each": "/calls", "name": "/tool"}
STATED_END = {"kind": "step", "fact": "end", "outcome": "/status"}


def problems(folder, facts):
    found = lint(write_protocol(folder, SCHEMA, facts=facts))
    return [f"{each.origin.pointer}: {each.message}" for each in found if each.rule == "bad-fact"]


def test_sound_entries_pass_lint(tmp_path):
    facts = [
        REQUEST | {"model": "/extra/anything/0", "where": {"/text": {"not": None}}},
        CALL | {"paths": ["/files", "../text"]},
        STATED_END | {"where": {"/status": {"not": "gave_up"}}},
        {"kind": "st*", "fact": "text", "text": "/text"},
    ]
    assert problems(tmp_path, facts) == []


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        (
            REQUEST | {"input_tokens": ["/usage/input", "/usage/cachd"]},
            'input_tokens: step has no field /usage/cachd; did you mean "cached"?',
        ),
        (
            REQUEST | {"output_tokens": "/text"},
            'output_tokens: /text of step is a string, but "output_tokens" takes a number',
        ),
        (
            CALL | {"paths": "../sizes"},
            'paths: ../sizes of step is an array of integers, but "paths" takes a string or a list',
        ),
        (CALL | {"name": "/text"}, "name: step has no field /calls/0/text"),
        (CALL | {"each": "/usage"}, "each: step has no array /usage"),
        ({"kind": ["step", "stop"], "fact": "text", "text": "/text"}, "text: stop has no field"),
        (
            END | {"where": {"/ok": "true"}},
            'where/~1ok: /ok of stop is never "true": it is a boolean',
        ),
        (
            REQUEST | {"where": {"/status": "faild"}},
            'where/~1status: /status of step is never "faild"; did you mean "failed"?',
        ),
        (STATED_END, 'outcome: /status of step can be "gave_up", which is not an outcome'),
        (END | {"kind": "stopp"}, 'kind: there is no kind "stopp"; did you mean "stop"?'),
    ],
)
def test_lint_holds_an_entry_to_the_schema(tmp_path, entry, problem):
    [found] = problems(tmp_path, [entry, END])
    assert found.startswith(f"/facts/0/{problem}")


def test_lint_wants_an_end(tmp_path):
    assert problems(tmp_path, [REQUEST]) == [
        '/facts: no entry has the fact "end", so every run counts as cut off'
    ]


def load(folder, facts):
    return runwire.load_catalog(write_protocol(folder, SCHEMA, facts=facts))


@pytest.mark.parametrize(
    ("facts", "changes"),
    [
        ([END | {"kind": ["sto*"], "outcome": {"const": "succeeded"}}, REQUEST], []),
        ([END], [("fact-removed:facts/request", "the fact request is removed")]),
        ([REQUEST, END, CALL], [("fact-added:facts/tool_call", "the fact tool_call is added")]),
        (
            [REQUEST | {"input_tokens": "/usage/input"}, END],
            [("fact-changed:facts/request", 'the fact request changes its "input_tokens"')],
        ),
        (
            [REQUEST, END | {"where": {"/ok": True}}],
            [("fact-changed:facts/end", 'the fact end changes its "where"')],
        ),
    ],
)
def test_diff_lists_changed_facts(tmp_path, facts, changes):
    found = diff(load(tmp_path / "old", [REQUEST, END]), load(tmp_path / "new", facts))
    assert [(change.id, change.message) for change in found] == changes
    assert not any(change.breaks for change in found)


def test_the_reference_has_a_row_for_each_entry(tmp_path):
    hostile = REQUEST | {"model": "a|b<script>"}
    page = docs.render([load(tmp_path, [hostile, END | {"where": {"/ok": True}}])])["t/index.md"]
    request, end = page.partition("## Facts")[2].strip().splitlines()[-2:]
    assert "`input_tokens` from `/usage/input` + `/usage/cached`" in request
    assert "<code>a&#124;b&#60;script&#62;</code>" in request
    assert end == "| `stop` (where `/ok` is `true`) | `end` | `outcome` is `succeeded` |"
