"""Each member of a scope, and each finding with what follows it."""

import json

import pytest

import runwire
from runwire.order import interpreter
from tests.protocols import CHAT, chat_run, events_of, found, write_protocol
from tests.support import cli, jsonl, record

RUN = {"order": "start block* done+ stop", "abort": "error retry?"}
BLOCK = {"in": "run", "key": "/id", "order": "open delta* close"}


@pytest.fixture
def load(tmp_path):
    def load(stream=None, **scopes):
        rules = {"scopes": scopes, **(stream or {})}
        return runwire.load_catalog(write_protocol(tmp_path, stream=rules))

    return load


@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        ("start done stop", ""),
        ("ping start open:0 ping open:1 delta:0 close:1 close:0 done done stop ping", ""),
        ("start done stop start done stop", ""),
        ("start open:0 close:0 open:0 close:0 done stop", ""),
        ("start open delta done stop", ""),
        ("error", ""),
        ("start open:0 error retry", ""),
        ("start done stop error", ""),
        ("start error error", "after-end@3"),
        ("start error done done", "after-end@3"),
        ("open:0 delta:1 done stop", "missing-start@1"),
        ("done stop start delta:0 close:0 done stop", "missing-start@1 unopened@4"),
        ("start open:0", "missing-end@2"),
        ("start delta:0 delta:0 close:0 done stop", "unopened@2"),
        ("start done stop delta:0", ""),
        ("start done stop open:0 close:0", "after-end@4"),
        ("start open:0 done close:0 stop", "unclosed@2"),
        ("start open:0 open:1 done stop", "unclosed@2 unclosed@3"),
        ("start open:0 open:0 close:0 done stop", "already-open@3"),
        ("start start done stop", "already-open@2"),
        ("start stop", "out-of-order@2"),
        ("start done open:0 close:0 stop", "out-of-order@3"),
    ],
)
def test_a_run_with_children(load, stream, expected):
    assert found(stream, load(run=RUN, block=BLOCK)) == expected


@pytest.mark.parametrize(
    ("more", "stream", "expected"),
    [
        ({"once": True}, "open:0 close:0 open:0 close:0", "reused@3"),
        ({"once": True}, "open:0 close:0 delta:0", "unopened@3"),
        ({"from": 0}, "open:0 close:0 open:1 close:1", ""),
        ({"from": 0}, "open:1 close:1 open:2 close:2", "sequence-gap@1"),
        ({"from": 5}, "open:5 close:5 open:4 close:4", "sequence-order@3"),
        ({"overlap": True}, "open:0 open:0 close:0 close:0", ""),
        ({"overlap": True}, "open:0 open:0 close:0", "unclosed@1"),
        ({"report": {"unopened": "none"}}, "delta:0 open:0 close:0", ""),
        ({"report": {"unopened": "note"}}, "delta:0", "unclosed@1 unopened@1"),
        ({"report": {"unclosed": "note"}}, "delta:0", "unopened@1"),
        ({"key": "/id?"}, "open open:0 close close:0 close", "unopened@5"),
        ({"order": "'an open' close"}, ["an open:0", "close:0"], ""),
    ],
)
def test_members(load, more, stream, expected):
    assert found(stream, load(block={"key": "/id", "order": BLOCK["order"]} | more)) == expected


@pytest.mark.parametrize(("first", "second"), [(1, "1"), (1, True), ("a" * 300, "a" * 301)])
def test_keys_differ_as_json_values_do(load, first, second):
    catalog = load(block={"key": "/id", "order": "open close"})
    opening = {"type": "open", "id": first}
    assert found([opening, {"type": "close", "id": first}], catalog) == ""
    assert found([opening, {"type": "close", "id": second}], catalog) == "unclosed@1 unopened@2"


def test_only_the_outermost_is_unclosed(load):
    part = {"in": "block", "key": ["/id", "/n"], "order": "add finish"}
    catalog = load(run=RUN, block=BLOCK, part=part)
    add = {"type": "add", "id": 0, "n": 0}
    assert found(["start", "open:0", add, "done", "stop"], catalog) == "unclosed@2"
    assert found(["start", "open:0", add, "close:0", "done", "stop"], catalog) == "unclosed@3"


def test_runs_are_kept_apart_and_numbered(load):
    catalog = load({"run": "r", "sequence": {"field": "n", "from": 0}}, run={"order": "a b"})

    def stream(text):
        return [{"type": kind, "r": run, "n": int(n)} for kind, run, n in text.split()]

    assert found(stream("ax0 ay0 bx1 by1 ax0 bx1"), catalog) == ""
    assert found(stream("ax0 ay0 bx1 by2"), catalog) == "sequence-gap@4"


def test_a_pattern_takes_only_kinds_that_are_not_named(load):
    catalog = load(run={"order": "job.start work* job.end", "events": {"work": "job.*"}})
    assert found("job.start job.step other job.end other", catalog) == ""
    assert found("job.start job.end job.step", catalog) == "after-end@3"


def test_one_event_moves_a_parent_and_its_children(load):
    choice = {
        "key": "/n",
        "order": "delta+ finish",
        "events": {
            "delta": {"each": "/choices"},
            "finish": {"each": "/choices", "where": {"/reason": {"not": None}}},
        },
    }
    call = {
        "in": "choice",
        "key": ["../n", "/n"],
        "from": 0,
        "order": "part+",
        "events": {"part": {"each": "/choices/*/calls"}},
        "join": {"parts": "/text", "json": True},
    }
    catalog = load(choice=choice, call=call)

    def chunk(text, number=0, **more):
        return {"choices": [{"n": 7, "calls": [{"n": number, "text": text}], **more}]}

    assert found([chunk("[1"), chunk("]", reason="stop")], catalog) == ""
    assert found([chunk("[1"), chunk(",", reason="stop")], catalog) == "bad-join@2"
    assert found([chunk("1", 1, reason="stop")], catalog) == "sequence-gap@1"
    assert found([chunk("1"), {"choices": [None, {"calls": 3}]}], catalog) == "unclosed@1"


@pytest.mark.parametrize(
    ("match", "opener", "later", "is_sound"),
    [
        ("/v", {"v": "a"}, {"v": "a"}, True),
        ("/v", {"v": "a"}, {}, True),
        ("/v", {"v": "a"}, {"v": "b"}, False),
        ("/v", {}, {"v": "a"}, False),
        ("/v", {"v": 1}, {"v": True}, False),
        ("/v", {"v": {"a": 1, "b": 2}}, {"v": {"b": 2, "a": 1}}, True),
        ({"field": ["/w", "/v"]}, {"v": "a"}, {"w": "a", "v": "b"}, True),
        ({"field": "/v", "required": True}, {"v": "a"}, {}, False),
        ({"field": "/v", "required": True}, {}, {}, True),
        ({"field": "/v", "except": "delta"}, {"v": "a"}, {"v": "b"}, True),
        ({"field": "/w", "opener": "/v", "cases": {"a": ["x"]}}, {"v": "a"}, {"w": "x"}, True),
        ({"field": "/w", "opener": "/v", "cases": {"a": ["x"]}}, {"v": "a"}, {"w": "y"}, False),
        ({"field": "/w", "opener": "/v", "cases": {"a": ["x"]}}, {"v": "b"}, {"w": "y"}, True),
        ({"field": "/w", "opener": "/v", "cases": {"1": ["x"]}}, {"v": 1}, {"w": "y"}, False),
    ],
)
def test_match(load, match, opener, later, is_sound):
    catalog = load(block={"order": "open delta*", "match": match})
    stream = [{"type": "open", **opener}, {"type": "delta", **later}]
    assert found(stream, catalog) == ("" if is_sound else "mismatch@2")


def test_a_value_is_inherited(load):
    inheriting = {"field": "/owner", "inherit": {"scope": "message", "key": "/parent"}}
    catalog = load(
        message={"key": "/id", "order": "say+", "match": "/owner"},
        call={"key": "/id", "order": "call more*", "match": inheriting},
    )
    start = [{"type": "say", "id": 1, "owner": "ada"}, {"type": "call", "id": 2, "parent": 1}]
    assert found([*start, {"type": "more", "id": 2, "owner": "ada"}], catalog) == ""
    assert found([*start, {"type": "more", "id": 2, "owner": "bob"}], catalog) == "mismatch@3"


@pytest.mark.parametrize(
    ("demand", "parts", "whole", "is_sound"),
    [
        ({"equals": "/whole"}, ["a\r", "\nb"], "a\r\nb", True),
        ({"equals": "/whole"}, ["a", "b"], "ba", False),
        ({"equals": "/whole"}, [], "a", True),
        ({"json": True}, ['{"a"', ":1}"], None, True),
        ({"json": True}, [""], None, True),
        ({"json": True}, ['{"a"'], None, False),
        ({"json": True}, ["NaN"], None, False),
        ({"json": "prefix"}, ['{"a"'], None, True),
        ({"json": "prefix"}, ["{}", "{"], None, False),
    ],
)
def test_join(load, demand, parts, whole, is_sound):
    catalog = load(block={"order": "open delta* close", "join": {"parts": "/part", **demand}})
    deltas = [{"type": "delta", "part": part} for part in parts]
    stream = ["open", *deltas, {"type": "close", "whole": whole}]
    assert found(stream, catalog) == ("" if is_sound else f"bad-join@{len(stream)}")


@pytest.mark.parametrize(
    ("more", "last", "is_sound"),
    [
        ({}, {"part": "c", "whole": "abc"}, True),
        ({}, {"part": "c", "whole": "ab"}, False),
        ({"except": "close"}, {"part": "c", "whole": "ab"}, True),
        ({"except": "close"}, {"whole": "b"}, False),
        ({"except": "close", "equals": "/part"}, {"part": "ab"}, True),
        ({"except": "close", "equals": "/part"}, {"part": "b"}, False),
    ],
)
def test_a_whole_is_compared_beside_a_part_and_an_exception(load, more, last, is_sound):
    join = {"parts": "/part", "equals": "/whole", **more}
    catalog = load(block={"order": "open delta* close", "join": join})
    stream = ["open", *({"type": "delta", "part": part} for part in "ab"), {"type": "close"} | last]
    assert found(stream, catalog) == ("" if is_sound else "bad-join@4")


def test_one_way_leaves_out_duplex_scopes_and_is_named(load):
    catalog = load(
        request={"key": "/id", "order": "ask answer", "duplex": True},
        block={"key": "/id", "order": "open close"},
    )
    first, second = runwire.validate(jsonl(events_of("answer:1 close:1")), catalog)
    assert "--one-way" in first.message and "--one-way" not in second.message
    assert found("answer:1 close:1", catalog, one_way=True) == "unopened@2"


def test_a_run_may_have_leading_and_trailing_names(load):
    catalog = load(run={"order": "start log* stop", "leading": "log", "trailing": "log"})
    assert found("log start log stop log", catalog) == ""
    assert found("log stop", catalog) == "missing-start@2"


def test_a_bad_line_leaves_only_the_missing_end_unless_its_error_is_ignored():
    begin, _, delta, close, usage, _ = chat_run()
    stream = [begin, {"type": "usage", "tokens": "x"}, usage, {"type": "end"}, begin]
    stream += [delta, close]
    assert found(stream, CHAT) == "schema@2 unopened@6 missing-end@7"
    stream = [begin, {"type": "open"}, delta, close, usage]
    assert found(stream, CHAT) == "schema@2 schema@2 missing-end@5"
    assert found(stream, CHAT, ignore="schema") == "unopened@3 missing-end@5"


def test_an_ignored_finding_silences_no_other():
    stream = chat_run()
    stream[1:4] = [{**event, "index": 1} for event in stream[1:4]]
    stream[2]["delta"] = {"type": "json"}
    assert found(stream, CHAT) == "sequence-gap@2"
    assert found(stream, CHAT, ignore="sequence-gap") == "mismatch@3"


def test_findings_name_their_scope_and_quote_no_free_text(tmp_path, load):
    load(block={"key": "/id", "order": "open delta*", "match": "/v"})
    secret = "the launch code is 0000"
    events = [
        {"type": "open", "id": secret, "v": secret},
        {"type": "delta", "id": secret, "v": "b"},
    ]
    done = cli("validate", "--catalog", tmp_path, "--format", "json", input=jsonl(events).decode())
    [finding] = json.loads(done.stdout)["streams"][0]["findings"]
    assert (finding["scope"], finding["pointer"]) == ("block", "/v")
    assert finding["message"] == 'is "b", but this block began with (text withheld)'
    assert "launch" not in done.stdout


def test_past_the_limit_on_keys_there_is_one_warning(load, monkeypatch):
    monkeypatch.setattr(interpreter, "MAX_INSTANCES", 10)
    catalog = load(block={"key": "/id", "order": "open close"})
    stream = [f"{kind}:{id}" for kind in ("open", "close") for id in range(30)]
    assert found(stream, catalog) == "order-limit@11"


def test_past_the_limit_on_joined_text_there_is_one_warning(load, monkeypatch):
    monkeypatch.setattr(interpreter, "MAX_JOINED_LENGTH", 10)
    catalog = load(block={"order": "open delta* close", "join": {"parts": "/part", "json": True}})
    delta = {"type": "delta", "part": "abcd"}
    stream = ["open", *[delta] * 5, "close", "open", delta, "close"]
    assert found(stream, catalog) == "order-limit@4 bad-join@10"


@pytest.mark.parametrize(
    ("stream", "cause"),
    [
        ({"scopes": {"s": {"order": "open dleta"}}}, 'no kind "dleta"; did you mean "delta"'),
        ({"pairs": {"s": {"open": ["dleta"], "report": {}}}}, 'did you mean "delta"'),
        ({"lifecycle": {"end": ["dleta"]}}, 'did you mean "delta"'),
        ({"sequence": {"field": "n", "kinds": ["dleta"]}}, 'did you mean "delta"'),
        ({"scopes": {"s": {"order": "e", "events": {"e": "x*"}}}}, "fits no kind"),
        ({"scopes": {"s": {"order": "open", "events": {"e": "delta"}}}}, "no expression uses"),
        ({"scopes": {"s": {"order": "(open"}}}, "never closed"),
        ({"scopes": {"s": {"order": "open |"}}}, "lacks a name"),
        ({"scopes": {"s": {"order": "(open|delta)* open" + " (open|delta)" * 30}}}, "250 states"),
        ({"scopes": {"s": {"order": "open", "in": "t"}}}, 'no scope "t"'),
        ({"scopes": {"s": {"order": "open", "from": 0}}}, 'needs a "key"'),
        ({"scopes": {"run": {"order": "open", "key": "/id"}}}, 'does not go with the scope "run"'),
        ({"scopes": {"s": {"order": "t"}, "t": {"order": "open"}}}, 'lacks "in": "s"'),
        (
            {"scopes": {"s": {"order": "open", "key": "/a"}, "t": {"order": "delta", "in": "s"}}},
            "must begin with that of the parent",
        ),
        ({"scopes": {"a": {"order": "open", "words": {"open": "a start"}}}}, "no such entry"),
        (
            {"scopes": {"a": {"order": "open", "join": {"parts": "/x", "except": "opne"}}}},
            'has no name "opne"',
        ),
        ({"scopes": {}, "lifecycle": {}}, 'does not go with "scopes"'),
    ],
)
def test_a_broken_rule_is_refused_on_loading(tmp_path, stream, cause):
    schema = {"oneOf": [record(["type"], type={"const": kind}) for kind in ("open", "delta")]}
    with pytest.raises(runwire.CatalogError, match=r"catalog\.json#/stream/") as refusal:
        runwire.load_catalog(write_protocol(tmp_path, schema, stream=stream))
    assert cause in str(refusal.value)


def test_findings_call_a_name_by_its_words(load):
    events = {"last": {"kind": "delta", "where": {"/last": True}}}
    catalog = load(block={"order": "open last", "events": events, "words": {"last": "an end"}})
    (unclosed,) = runwire.validate(jsonl([{"type": "open"}]), catalog)
    assert unclosed.message == "this block never gets an end"


@pytest.mark.parametrize(("excepted", "expected"), [({}, ["bad-join"]), ({"except": "again"}, [])])
def test_an_event_with_two_names_can_be_joined_once(load, excepted, expected):
    join = {"parts": "/text", "json": True, **excepted}
    events = {"again": "delta"}
    catalog = load(block={"order": "open (delta | again)* close", "events": events, "join": join})
    stream = jsonl([{"type": "open"}, {"type": "delta", "text": "{}"}, {"type": "close"}])
    assert [f.rule for f in runwire.validate(stream, catalog) if f.severity == "error"] == expected


def test_a_folder_has_one_manifest(tmp_path):
    (write_protocol(tmp_path) / "catalog.yaml").write_text("name: t")
    with pytest.raises(runwire.CatalogError, match="has both"):
        runwire.load_catalog(tmp_path)


@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        ("note start open:1 use:1 close:1 end note", ""),
        ("start start end end", "after-end@4"),
        ("open:1 close:1 end", "missing-start@1"),
        ("start open:1 open:1 close:1 end", "unclosed@2"),
        ("start open:1 end start close:1 end", ""),
        ("start open:1 close:1 use:1 end", "unopened@4"),
        ("start ask:1 end start tell:1 end", "unopened@5"),
        ("start end ask:1 ask:1", "after-end@3 after-end@4"),
        ("start open:1", "missing-end@2"),
    ],
)
def test_a_lifecycle_and_pairs_still_work(tmp_path, stream, expected):
    rules = dict.fromkeys(["missing-start", "missing-end", "after-end"], "error")
    life = {"start": ["start"], "end": ["end"], "inside": ["open"], "trailing": ["note"]}
    task = {"open": ["open"], "inside": ["use"], "close": ["close"], "key": ["/id"]}
    pairs = {
        "task": task | {"report": {"unopened": "error", "unclosed": "warning"}},
        "question": {"open": ["ask"], "close": ["tell"], "report": {"unopened": "error"}},
    }
    write_protocol(tmp_path, stream={"lifecycle": life | {"report": rules}, "pairs": pairs})
    assert found(stream, tmp_path) == expected


@pytest.mark.slow
def test_the_real_limits(load):
    catalog = load(block={"key": "/id", "order": "open delta*", "join": {"parts": "/part"}})
    assert found([f"open:{id}" for id in range(260_000)], catalog) == "order-limit@250001"
    delta = {"type": "delta", "id": 0, "part": "x" * (1 << 20)}
    assert found(["open:0", *[delta] * 20], catalog) == "order-limit@18"


def test_a_catalog_with_a_yaml_manifest_can_be_extended(tmp_path):
    stream = jsonl([{"type": "ping", "more": 1}]).decode()
    assert cli("infer", "--extend", CHAT, "--out", tmp_path / "new", input=stream).returncode == 0
    assert found([{"type": "ping", "more": 1}, *chat_run()], tmp_path / "new") == ""
