"""What `sample` promises, checked on the bytes and without its own search."""

import json
import os
import re
from itertools import pairwise

import jsonschema
import pytest

import runwire
from runwire.catalog import built_in_names, event_schema, load_catalog
from runwire.validation.rules import RULES
from tests.protocols import CHAT, write_protocol
from tests.support import AWKWARD, cli, outside, record, write_json

CHAT_RULES = """not-json too-deep empty-stream schema sequence-order sequence-gap missing-start
missing-end after-end unopened unclosed already-open reused out-of-order mismatch bad-join
missing-name wrong-name missing-blank-line stray-line missing-sentinel after-sentinel unknown-field
"""


def events_in(stream):
    lines = (line.removeprefix(b"data: ") for line in stream.split(b"\n"))
    return [json.loads(line) for line in lines if line.startswith(b"{")]


def findings(stream, catalog):
    return [each.rule for each in runwire.validate(stream, catalog, every_occurrence=True)]


def kind(name, **fields):
    return record(["type", *fields], type={"const": name}, **fields)


@pytest.fixture(scope="module")
def chat():
    return load_catalog(CHAT)


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """A protocol with run ids, numbers, times and a joined text."""
    text, count = {"type": "string"}, {"type": "integer", "minimum": 0}
    shared = {"job": text, "n": count, "at": {"type": "string", "format": "date-time"}}
    kinds = [
        kind("begin", **shared),
        kind("open", id={"type": "string", "pattern": "^p[0-9]{4}$"}, **shared),
        kind("part", id=text, piece=text, **shared),
        kind("close", id=text, whole=text, **shared),
        kind("usage", total=count, **shared),
        kind("end", **shared),
    ]
    stream = {
        "run": "job",
        "sequence": {"field": "n", "from": 1},
        "counters": [{"pointer": "/total", "report": {"sequence-order": "warning"}}],
        "scopes": {
            "run": {"order": "begin (text | usage)* end"},
            "text": {
                "in": "run",
                "key": "/id",
                "order": "open part+ close",
                "join": {"parts": "/piece", "equals": "/whole"},
            },
        },
    }
    folder = tmp_path_factory.mktemp("jobs")
    return load_catalog(write_protocol(folder, {"oneOf": kinds}, stream=stream))


def test_ids_match_numbers_count_times_go_forward_and_parts_add_up(jobs):
    events = events_in(runwire.sample(jobs, runs=3))
    assert all(a["at"] < b["at"] for a, b in pairwise(events))
    runs = {}
    for event in events:
        runs.setdefault(event["job"], []).append(event)
    assert len(runs) == 3
    for run in runs.values():
        assert (run[0]["type"], run[-1]["type"]) == ("begin", "end")
        assert [event["n"] for event in run] == list(range(1, len(run) + 1))
        closes = [event for event in run if event["type"] == "close"]
        opens = [event["id"] for event in run if event["type"] == "open"]
        assert opens and sorted(opens) == sorted(event["id"] for event in closes)
        assert len(set(opens)) == len(opens)
        for close in closes:
            parts = [e["piece"] for e in run if e["type"] == "part" and e["id"] == close["id"]]
            assert close["whole"] == "".join(parts) != ""


def test_token_counts_agree_with_each_other(tmp_path):
    count = {"type": "integer"}
    names = ["totalTokens", "inputTokens", "outputTokens", "cachedTokens"]
    usage = kind("usage", **dict.fromkeys(names, count))
    schema = write_json(tmp_path / "e.json", {"oneOf": [usage, kind("other")]})
    events = [e for e in events_in(runwire.sample(schema, runs=3)) if e["type"] == "usage"]
    assert events
    for event in events:
        total, taken, given, cached = (event[name] for name in names)
        assert total == taken + given and cached < taken


def test_a_notification_gets_no_id(tmp_path):
    def call(name, *required):
        return record(["method", *required], method={"const": name}, id={"type": "integer"})

    messages = [call("ask", "id"), call("tell"), call("answer", "id")]
    request = {"key": "/id", "order": "call answer", "events": {"call": "*"}}
    manifest = {"name": "t", "version": "1", "source": "e.json"}
    write_json(tmp_path / "e.json", {"oneOf": messages})
    write_json(tmp_path / "catalog.json", manifest | {"stream": {"scopes": {"request": request}}})
    events = events_in(runwire.sample(tmp_path, runs=3))
    found = {(event["method"], "id" in event) for event in events}
    assert found == {("ask", True), ("tell", False), ("answer", True)}


def test_joined_json_is_whole(chat):
    texts = {}
    for seed in range(4):
        for event in events_in(runwire.sample(chat, seed=seed)):
            if "json" in event.get("delta", {}):
                key = (seed, event["index"])
                texts[key] = texts.get(key, "") + event["delta"]["json"]
    assert texts and all(isinstance(json.loads(text), dict) for text in texts.values())


def test_the_format_is_that_of_the_framing_unless_another_is_asked_for(chat, jobs):
    sent = runwire.sample(chat, runs=2)
    assert sent.startswith(b"event: begin\ndata: {") and sent.count(b"data: [DONE]\n\n") == 2
    lines = runwire.sample(chat, runs=2, format="jsonl")
    assert events_in(sent) == list(map(json.loads, lines.splitlines()))
    assert findings(runwire.sample(jobs, format="sse"), jobs) == ["other-form"]


@pytest.mark.parametrize("rule", CHAT_RULES.split())
def test_a_broken_stream_has_just_that_fault(chat, rule):
    assert findings(runwire.sample(chat, runs=2, break_rule=rule), chat) == [rule]


@pytest.mark.parametrize("rule", ["sequence-gap", "sequence-order", "bad-join", "truncated-line"])
def test_numbers_and_texts_can_be_broken(jobs, rule):
    assert findings(runwire.sample(jobs, seed=3, break_rule=rule), jobs) == [rule]


def test_where_the_name_is_the_kind_only_the_data_is_sent(tmp_path):
    kinds = [
        record(["event", "data"], event={"const": "log"}, data={"type": "string"}),
        record(["event", "data"], event={"const": "step"}, data=record("n", n={"const": 1})),
    ]
    folder = write_protocol(tmp_path, {"oneOf": kinds}, framing={"event": "kind"})
    stream = runwire.sample(folder)
    assert b'event: step\ndata: {"n":1}\n\n' in stream
    assert re.search(rb"event: log\ndata: \w", stream)


def test_rules_alone_are_enough(tmp_path):
    scopes = {"run": {"order": "a call+ z"}, "call": {"in": "run", "key": "/id", "order": "b c"}}
    events = events_in(runwire.sample(write_protocol(tmp_path, stream={"scopes": scopes})))
    assert re.fullmatch("ab[bc]*cz", "".join(event["type"] for event in events))


def test_selectors_need_no_kinds_and_arrays_no_schema(tmp_path):
    names = {"part": {"each": "/parts"}, "last": {"each": "/parts", "where": {"/last": True}}}
    scopes = {"run": {"order": "part+ last", "events": names}}
    events = events_in(runwire.sample(write_protocol(tmp_path, stream={"scopes": scopes})))
    flags = [part.get("last") for event in events for part in event.get("parts", ())]
    assert flags[-1] is True and True not in flags[:-1]


@pytest.mark.parametrize(
    ("schema", "scopes", "reason"),
    [
        (record("a", a={"type": "integer", "minimum": 2, "maximum": 1}), None, "fits the schema"),
        (record("a", a={"$ref": "#"}), None, "fits the schema"),
        (
            {"oneOf": [kind("a"), kind("b", n={"type": "string", "not": {}})]},
            {"run": {"order": "a b"}},
            "the run has no end: expected b",
        ),
    ],
)
def test_a_catalog_without_a_stream_is_refused_with_a_reason(tmp_path, schema, scopes, reason):
    manifest = {"stream": {"scopes": scopes}} if scopes else {}
    with pytest.raises(runwire.CatalogError, match=f"cannot make up a stream of t: .*{reason}"):
        runwire.sample(write_protocol(tmp_path, schema, **manifest))


@pytest.mark.parametrize("options", [{"runs": 0}, {"format": "xml"}])
def test_bad_options_are_refused(chat, options):
    with pytest.raises(runwire.RunwireError, match=r"at least one run|no format"):
        runwire.sample(chat, **options)


@pytest.mark.slow
def test_a_rule_that_cannot_be_broken_gets_the_list_of_those_that_can(tmp_path):
    schema = write_json(tmp_path / "e.json", {"oneOf": [kind("a"), kind("b")]})
    done = cli("sample", schema, "--break", "unclosed")
    assert (done.returncode, done.stdout) == (2, "")
    listed = done.stderr.strip().partition("These can be broken: ")[2].split(", ")
    assert {"schema", "not-json", "unknown-kind"} <= set(listed) and "unopened" not in listed


def test_the_reference_says_which_examples_are_made_up(tmp_path):
    kinds = [kind("a", url={"type": "string"}), kind("b") | {"examples": [{"type": "b"}]}]
    cli("docs", write_json(tmp_path / "e.json", {"oneOf": kinds}), "--out", tmp_path / "out")
    text = "".join(page.read_text() for page in (tmp_path / "out").rglob("kinds/*.md"))
    assert text.count("made-up") == 1
    assert re.search(r'A made-up example:\s+```json\n{"type": "a", "url": "https://example\.', text)


@pytest.mark.slow
@pytest.mark.parametrize(
    "catalog", [CHAT, AWKWARD, "acp", "openai-responses", "productize"], ids=str
)
def test_a_seed_gives_the_same_bytes_in_every_process(catalog):
    def written(seed, hash_seed):
        environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
        return cli("sample", catalog, "--seed", seed, env=environment).stdout

    runwire.sample(catalog, seed=9)  # It must leave nothing behind.
    assert written(5, "1") == written(5, "2") == runwire.sample(catalog, seed=5).decode()
    assert written(5, "1") != written(6, "1")


@pytest.mark.slow
@pytest.mark.parametrize("name", built_in_names())
def test_every_kind_of_a_built_in_catalog_appears(name):
    catalog = load_catalog(name)
    envelope = catalog.main_envelope
    oracle = jsonschema.Draft202012Validator(event_schema(catalog, envelope))
    missing = set(catalog.kinds)
    for seed in range(10):
        stream = runwire.sample(catalog, seed=seed, runs=2 if seed == 1 else 1)
        assert findings(stream, catalog) == []
        hosts = set(re.findall(rb"https?://([\w.-]+)", stream))
        assert all(re.search(rb"\bexample\.(com|org)$", host) for host in hosts)
        events = events_in(stream)
        assert all(map(oracle.is_valid, events[:20]))
        missing -= {catalog.kind_of(envelope, event) for event in events}
        if seed and not missing:
            break
    assert missing == set()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("acp", "missing-start missing-end unopened unclosed out-of-order mismatch"),
        ("agent-code", "sequence-order sequence-gap"),
        ("openai-chat", "missing-end unclosed sequence-gap mismatch bad-join"),
        ("openai-responses", "sequence-order mismatch bad-join wrong-name after-sentinel"),
        ("productize", "not-json line-too-long unsupported-version lone-surrogate other-form"),
        ("runtime-events", "unknown-kind unknown-value payload-convention"),
    ],
)
def test_rules_of_built_in_catalogs_can_be_broken(name, rules):
    for rule in rules.split():
        assert rule in RULES
        assert findings(runwire.sample(name, break_rule=rule), name) == [rule]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::runwire.CatalogWarning")
def test_schemas_from_elsewhere_get_a_stream():
    paths = [*outside("schemas/*/schema.json"), *outside("outside/schemastore/*/schema.json")]
    paths += [*outside("outside/acp/schema*.json"), *outside("protocols/fastapi/openapi.json")]
    if not paths:
        pytest.skip("RUNWIRE_CORPUS is not set")
    for path in paths:
        pointer = "#/components/schemas/Event" if path.parent.name == "openapi" else ""
        catalog = load_catalog(f"{path}{pointer}")
        assert findings(runwire.sample(catalog), catalog) == [], path


@pytest.mark.parametrize(
    "scopes",
    [
        {"run": {"order": "a b c?"}},
        {"run": {"order": "a b", "trailing": "c"}},
        {"run": {"order": "a b", "leading": "c"}},
        {"run": {"order": "a"}, "pair": {"key": "/side", "order": "b c"}},
    ],
)
def test_a_kind_appears_wherever_the_rules_put_it(tmp_path, scopes):
    schema = {"oneOf": [kind(name, side={"type": "boolean"}) for name in "abc"]}
    catalog = load_catalog(write_protocol(tmp_path, schema, stream={"scopes": scopes}))
    streams = [events_in(runwire.sample(catalog, seed=seed)) for seed in range(6)]
    assert {event["type"] for events in streams for event in events} == set("abc")


def test_runs_follow_each_other_without_their_optional_sentinel(tmp_path):
    rules = {"scopes": {"run": {"order": "a b [DONE]?"}}}
    schema = {"oneOf": [kind("a"), kind("b")]}
    catalog = write_protocol(tmp_path, schema, stream=rules, framing={"sentinel": "[DONE]"})
    events = events_in(runwire.sample(catalog, runs=2, format="jsonl"))
    assert [event["type"] for event in events] == list("abab")


def test_an_event_with_a_part_and_the_whole_has_that_part_in_it(tmp_path):
    text = {"type": "string"}
    schema = {"oneOf": [kind("more", part=text), kind("last", part=text, whole=text)]}
    scope = {"order": "more+ last", "join": {"parts": "/part", "equals": "/whole"}}
    catalog = write_protocol(tmp_path, schema, stream={"scopes": {"run": scope}})
    events = events_in(runwire.sample(catalog))
    assert "".join(event["part"] for event in events) == events[-1]["whole"]


@pytest.mark.slow
def test_the_first_seed_gives_a_run_that_succeeds():
    assert events_in(runwire.sample("openai-responses"))[-1]["type"] == "response.completed"
