"""A catalog whose manifest says what its events mean."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import runwire
from tests.protocols import write_protocol
from tests.runwire.summaries import agreed_runs, tokens, what_calls_did
from tests.support import cli, jsonl, outside, record, write_json

ENVELOPES = {"main": {"kind": "type", "time": "at"}}
FACTS = [
    {"kind": "begin", "fact": "start", "model": "/model", "project": {"const": "/app"}},
    {"kind": "ask", "fact": "prompt", "text": "/text"},
    {"kind": "say", "fact": "text", "text": "/text", "is_fragment": "/more"},
    {"kind": "use", "fact": "request", "id": "/id", "input_tokens": ["/new", "/old"]}
    | {"cached_tokens": "/old", "output_tokens": "/out"},
    {"kind": "call", "fact": "tool_call", "id": "/id", "name": "/tool", "input": "/args"},
    {"kind": "done", "fact": "tool_result", "id": "/id", "exit_code": "/code"},
    {"kind": "end", "where": {"/ok": True}, "fact": "end", "outcome": "succeeded"},
    {"kind": "end", "fact": "end", "outcome": "failed", "reason": "/why"},
]


def event(type, **fields):
    return {"type": type, **fields}


BEGIN, END = event("begin", model="m"), event("end", ok=True)
RUN = [
    BEGIN,
    event("use", new=100, old=900, out=50),
    event("call", id=1, tool="Bash", args={"command": "make"}),
    event("done", id=1, code=2),
    event("use", new=10, out=5),
    event("say", text="All ", more=True),
    event("say", text="done.", more=True),
    END,
]
TIMED = [each | {"run": "r", "at": f"2026-01-02T03:04:0{n}Z"} for n, each in enumerate(RUN)]


def declare(folder, facts=FACTS, schema=None, **manifest):
    usual = {"envelopes": ENVELOPES, "stream": {"run": "run"}, "facts": facts}
    return runwire.load_catalog(write_protocol(folder, schema, **usual | manifest))


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    return declare(tmp_path_factory.mktemp("declared"))


def test_a_run(catalog):
    [run] = agreed_runs(jsonl(TIMED), catalog)
    assert (run.catalog, run.run_id, run.outcome, run.duration_ms) == ("t", "r", "succeeded", 7000)
    assert (tokens(run), run.models, run.project) == ((1010, 900, 55), ("m",), "/app")
    assert (run.tool_calls, run.tool_failures, run.denials, run.lower_bound) == (1, 1, None, ())
    assert runwire.answer(jsonl(TIMED), catalog) == "All done."
    assert runwire.answer(list(runwire.convert(jsonl(TIMED), catalog=catalog))) == "All done."


def test_prices_groups_and_rows(catalog, tmp_path):
    rates = {"models": {"m": {"input_mtok": 1e6, "cache_read_mtok": 0, "output_mtok": 2e6}}}
    prices = write_json(tmp_path / "prices.json", rates)
    rows = runwire.summarize_rows("requests", jsonl(RUN), catalog, prices=prices)
    assert [(row.model, row.cost_usd) for row in rows] == [("m", 200), ("m", 20)]
    [group] = runwire.summarize_by("tool", jsonl(RUN), catalog).groups
    assert (group.key, group.tool_failures) == ("Bash", 1)


@pytest.mark.parametrize(
    ("events", "outcome", "reason"),
    [
        ([], "incomplete", "cut off"),
        ([event("end", ok=1)], "failed", "error"),
        ([event("end", why="429 for key sk-secret")], "failed", "rate limit"),
        ([event("end", why="sk-secret")], "failed", "error"),
        ([END, event("say", text="Wait.")], "incomplete", "cut off"),
        ([event("end"), END], "failed", "error"),
        ([event("end"), event("ask", text="Again."), END], "succeeded", None),
        ([event("end"), BEGIN, END], "succeeded", None),
    ],
)
def test_outcomes(catalog, events, outcome, reason):
    [run] = agreed_runs(jsonl([BEGIN, *events]), catalog, piece=50)
    assert (run.outcome, run.reason) == (outcome, reason)


def test_the_order_of_entries_does_not_put_work_outside_its_run(tmp_path):
    facts = [
        {"kind": "job", "fact": "end", "outcome": "/status"},
        {"kind": "job", "fact": "text", "text": "/text"},
        {"kind": "job", "fact": "start"},
    ]
    stream = jsonl([event("job", status="succeeded", text="Hi")])
    assert runwire.answer(stream, declare(tmp_path, facts)) == "Hi"


def test_a_request_replaces_one_with_its_id_and_a_total_replaces_all(tmp_path):
    total = {"kind": "sum", "fact": "total", "input_tokens": "/in", "cost_usd": "/usd"}
    catalog = declare(tmp_path, [*FACTS, total])
    growing = [event("use", id=id, new=10, out=out) for id, out in [("a", 1), ("a", 8), ("b", 2)]]
    [run] = agreed_runs(jsonl([BEGIN, *growing, END]), catalog, piece=50)
    assert tokens(run) == (20, 0, 10)
    stated = event("sum", usd=0.5, **{"in": 70})
    [run] = agreed_runs(jsonl([BEGIN, *growing, stated, END]), catalog, piece=50)
    assert (run.input_tokens, run.output_tokens, run.cost_usd) == (70, None, 0.5)


def test_a_denial_ends_its_call(tmp_path):
    catalog = declare(tmp_path, [*FACTS, {"kind": "no", "fact": "denial", "id": "/id"}])
    stream = jsonl([BEGIN, RUN[2], event("no", id=1), END])
    [run] = agreed_runs(stream, catalog, piece=50)
    assert (run.denials, run.tool_failures, run.lower_bound) == (1, 1, ())
    [denial] = [fact for fact in runwire.Tracker(catalog).feed(stream) if fact.kind == "denial"]
    assert denial.tool == "Bash"


def test_watch_prints_the_last_words_of_a_run_before_the_next_run(tmp_path):
    declare(tmp_path)
    first = [each | {"run": "a"} for each in (BEGIN, event("say", text="One", more=True), END)]
    second = [each | {"run": "b"} for each in (BEGIN, event("end", why="timed out"))]
    printed = cli("watch", "--catalog", tmp_path, input=jsonl(first + second).decode()).stdout
    assert printed.startswith("One\nfailure: timed out\n")


def test_a_count_that_is_no_number_makes_a_lower_bound(catalog):
    [run] = runwire.summarize(jsonl([BEGIN, RUN[1], event("use", new=1, out="nine"), END]), catalog)
    assert (tokens(run), run.lower_bound) == ((1001, 900, 50), ("output_tokens",))


def test_calls_are_in_the_common_vocabulary(tmp_path):
    entry = {"each": "/calls", "kind": "batch", "fact": "tool_call", "name": "/tool"}
    facts = [
        entry | {"where": {"/tool": "mv"}, "category": "edit", "paths": ["/from", "../to"]},
        entry | {"where": {"/tool": "cat"}, "category": "read", "input": "/args"},
        entry | {"command": "/words"},
        *FACTS,
    ]
    calls = [
        {"tool": "mv", "from": ["/app/a.py", "/etc/b"]},
        {"tool": "cat", "args": {"path": "./c"}},
        {"tool": "run", "words": ["echo", "a b"]},
        {"tool": "ferry"},
    ]
    find = event("call", id=2, tool="find", args={"port": "Oban"})
    stream = jsonl([BEGIN, *RUN[2:4], find, event("batch", calls=calls, to="src"), END])
    assert what_calls_did(stream, declare(tmp_path, facts)) == [
        ("Bash", "shell", "make", None, 2),
        ("find", "other", None, None, None),
        ("mv", "edit", None, ("a.py", "/etc/b", "src"), None),
        ("cat", "read", None, ("c",), None),
        ("run", "shell", "echo 'a b'", None, None),
        ("ferry", "other", None, None, None),
    ]


@pytest.mark.parametrize("per_second", [1, 1000, 10**6, 10**9])
def test_unix_times(catalog, per_second):
    times = [(1_767_225_600 + seconds) * per_second for seconds in (0, 3)]
    [run] = agreed_runs(jsonl([BEGIN | {"at": times[0]}, END | {"at": times[1]}]), catalog, 50)
    assert (run.started, run.duration_ms) == ("2026-01-01T00:00:00Z", 3000)


@pytest.mark.parametrize("tags", [(1, 2), ("job/open", "job/close")])
def test_nested_fields_and_unusual_kinds(tmp_path, tags):
    heads = [record(["kind"], kind={"const": tag}) for tag in tags]
    schema = {"oneOf": [record(["head"], head=head) for head in heads]}
    facts = [
        {"kind": str(tags[0]), "fact": "request", "input_tokens": "/a~1b/1", "output_tokens": 1},
        {"kind": str(tags[1]), "fact": "end", "outcome": "cancelled", "reason": "by the user"},
    ]
    manifest = {"envelopes": {"main": {"kind": "/head/kind"}}, "stream": {"run": "/head/run"}}
    events = [
        {"head": {"kind": tag, "run": run}, "a/b": [0, run]} for tag in tags for run in (5, 6)
    ]
    runs = agreed_runs(jsonl(events), declare(tmp_path, facts, schema, **manifest), piece=50)
    assert [(run.run_id, run.input_tokens, run.reason) for run in runs] == [
        ("5", 5, "by the user"),
        ("6", 6, "by the user"),
    ]


@pytest.mark.parametrize(("end", "start"), [(4, 0), (8, 0), (8, 3), (5, 1), (5, 3), (4, 4)])
def test_copies_and_pieces_of_a_log_count_once(catalog, tmp_path, end, start):
    (tmp_path / "a.jsonl").write_bytes(jsonl(TIMED[:end]))
    (tmp_path / "b.jsonl").write_bytes(jsonl(TIMED[start:]))
    [run] = runwire.summarize(tmp_path, catalog)
    assert (run.outcome, tokens(run), run.tool_calls) == ("succeeded", (1010, 900, 55), 1)
    assert run.duration_ms == (6000 if end == start else 7000)
    assert {row.model for row in runwire.summarize_rows("requests", tmp_path, catalog)} == {"m"}


def test_two_starts_at_one_time_both_count(catalog):
    legs = [[BEGIN, event("use", new=new, out=1), END] for new in (1, 2)]
    events = [each | {"at": "2026-01-02T03:04:05Z"} for leg in legs for each in leg]
    [run] = runwire.summarize(jsonl(events), catalog)
    assert run.input_tokens == 3


def test_a_changed_catalog_changes_the_summary(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.jsonl").write_bytes(jsonl(RUN))
    found = []
    for pointer in ("/new", "/out"):
        declare(tmp_path, [{"kind": "use", "fact": "request", "input_tokens": pointer}, *FACTS[6:]])
        with ThreadPoolExecutor(1) as executor:
            [run] = runwire.summarize(tmp_path / "logs", tmp_path, executor=executor)
        found.append(run.input_tokens)
    assert found == [110, 55]


def test_carried_facts_that_are_damaged_give_way_to_the_converted_events(catalog):
    events = list(map(json.loads, runwire.convert(jsonl(TIMED), catalog=catalog)))
    events[0]["payload"]["origin_facts"] = [{"kind": ["begin"], "fact": "launch"}]
    [run] = runwire.summarize(jsonl(events))
    assert (run.outcome, tokens(run), run.tool_calls) == ("succeeded", (1010, 900, 55), 1)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"fact": "requests"}, 'fact: there is no fact "requests"; did you mean "request"'),
        ({"fact": "request", "input": "/n"}, 'no member "input"; did you mean "input_tokens"'),
        ({"fact": "text", "text": "body"}, 'is no JSON pointer; did you mean "/body"'),
        ({"fact": "text", "text": ["/a", "/b"]}, "takes one pointer"),
        ({"fact": "text", "text": "../a"}, "goes up further"),
        ({"fact": "end"}, 'end needs "outcome"'),
        ({"fact": "end", "outcome": "success"}, '"success" is not one of'),
        ({"fact": "end", "outcome": "failed", "reason": "\x1b[2J"}, "a few plain words"),
        ({"fact": "start", "kind": "b*"}, 'there is no kind "b'),
    ],
)
def test_a_malformed_entry_is_refused(tmp_path, entry, message):
    with pytest.raises(runwire.CatalogError, match=f"#/facts/0.*{message}"):
        declare(tmp_path, [{"kind": "a"} | entry])


def test_facts_do_not_go_with_a_built_in_producer(tmp_path):
    with pytest.raises(runwire.CatalogError, match='does not go with a "producer"'):
        declare(tmp_path, producer="codex")
    with pytest.raises(runwire.CatalogError, match="needs a name of its own"):
        runwire.summarize(jsonl(RUN), declare(tmp_path, name="codex"))


@pytest.mark.slow
def test_the_commands(tmp_path):
    declare(tmp_path)
    (stream := tmp_path / "run.jsonl").write_bytes(jsonl(TIMED))
    arguments = stream, "--catalog", tmp_path
    assert "> Bash make  failed 1.0s\nAll done." in cli("watch", *arguments).stdout
    assert cli("view", *arguments, "--out", tmp_path / "run.html").returncode == 0
    assert "All done." in (tmp_path / "run.html").read_text()
    gates = [cli("summary", *arguments, "--fail-unless-succeeded")]
    stream.write_bytes(jsonl(TIMED[:-1]))
    gates.append(cli("summary", *arguments, "--fail-unless-succeeded"))
    assert [gate.returncode for gate in gates] == [0, 1]
    stream.write_bytes(jsonl(TIMED))
    wrapped = cli("convert", *arguments, "--to", "cloudevents").stdout.splitlines()
    assert [json.loads(line)["source"] for line in wrapped] == ["/t/r"] * len(TIMED)


@pytest.mark.parametrize("folder", outside("protocols/in-house"))
def test_the_example_of_the_corpus(folder):
    [run] = agreed_runs((folder / "run.jsonl").read_bytes(), folder)
    assert (run.outcome, tokens(run), run.tool_failures) == ("succeeded", (2050, 1900, 70), 1)
    assert run.cost_usd == pytest.approx((150 * 3 + 1900 * 0.3 + 70 * 15) / 1e6)
    assert runwire.answer(folder / "run.jsonl", folder) == "Tidied."


@pytest.mark.parametrize(
    ("events", "answer"),
    [
        ([("answer", None, "Final"), ("piece", "a", "Bye")], "Final"),
        ([("whole", None, "One."), ("piece", "a", "Tw"), ("piece", "a", "o.")], "One.\n\nTwo."),
        ([("piece", "a", "He"), ("piece", None, "llo"), ("piece", "a", "!")], "Hello!"),
    ],
)
def test_texts_with_ids_go_with_other_texts_and_a_stated_answer(tmp_path, events, answer):
    facts = [
        {"kind": "piece", "fact": "text", "text": "/text", "id": "/id", "is_fragment": True},
        {"kind": "whole", "fact": "text", "text": "/text"},
        {"kind": "answer", "fact": "answer", "text": "/text"},
        {"kind": "end", "fact": "end", "outcome": "succeeded"},
    ]
    lines = [{"type": type, "id": id, "text": text} for type, id, text in events]
    catalog = write_protocol(tmp_path, facts=facts)
    assert runwire.answer(jsonl([*lines, {"type": "end"}]), catalog) == answer
