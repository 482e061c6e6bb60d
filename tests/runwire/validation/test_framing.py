import random
import re

import pytest

import runwire
from runwire.input import server_sent as server_sent_module
from tests.protocols import CHAT, chat_run, server_sent, write_protocol
from tests.support import cli, jsonl, record, rules, write_catalog

SOUND = server_sent(chat_run())
A, B = '{"type": "a"}', '{"type": "b"}'
TWO_KINDS = {"oneOf": [record(["type"], type={"const": name}) for name in "ab"]}


def check(text, catalog=CHAT, **options):
    return rules(runwire.validate(text.encode(), catalog, every_occurrence=True, **options))


@pytest.mark.parametrize(
    "text",
    [
        SOUND,
        "\ufeff" + SOUND.replace("\n", "\r\n"),
        SOUND.replace("\n", "\r"),
        SOUND.replace(": {", ":{").replace("event: ", "event:"),
        SOUND.replace("\n\n", "\nid: 7\n\n: keep-alive\n\n\nretry: 5\n"),
        SOUND.replace('{"type"', '{\ndata: "type"'),
        SOUND.replace("}\n\n", "}\ndata:\n\n"),
        SOUND.rstrip(),
        re.sub(r"(event: .*\n)(data: .*\n)", r"\2\1", SOUND),
        "".join(f"web-1  | {line}\n" for line in SOUND.splitlines() if line),
        jsonl(chat_run()).decode(),
    ],
)
def test_what_a_client_reads_well_has_no_finding(text):
    assert check(text) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("event: delta\n", "", [("missing-name", 7)]),
        ("event: delta\n", "event: delta\n\n", [("missing-name", 9)]),
        ("event: delta\n", "event: message\n", [("wrong-name", 8)]),
        ("event: delta\n", "event: delta \n", [("wrong-name", 8)]),
        ("\n\nevent: close", "\nevent: close", [("missing-blank-line", 8)]),
        ("\n\nevent: close", "\n \nevent: close", [("missing-blank-line", 8)]),
        ("\n\ndata: [DONE]", "\ndata: [DONE]", [("missing-blank-line", 17)]),
        ("data: [DONE]", "event: done\ndata: [DONE]", [("wrong-name", 20)]),
        ("data: [DONE]\n\n", "", [("missing-sentinel", 17)]),
        ("event: close", "data: [DONE]\n\nevent: close", [("after-sentinel", 13)]),
        ("event: close", 'error: {"code": 500}\n\nevent: close', [("stray-line", 10)]),
        ("event: close", '{"type": "ping"}\n\nevent: close', [("stray-line", 10)]),
    ],
)
def test_one_fault_gives_one_finding(old, new, expected):
    assert check(SOUND.replace(old, new)) == expected


def test_the_last_blank_line_may_be_lost_in_saving():
    text = server_sent(chat_run(), sentinel=False).rstrip()
    [finding] = runwire.validate(text.encode(), CHAT, ignore="missing-sentinel")
    assert (finding.rule, finding.line, finding.severity) == ("missing-blank-line", 17, "warning")


def test_a_name_is_quoted_only_if_it_is_one():
    text = SOUND.replace("event: delta", "event: my secret words")
    [finding] = runwire.validate(text.encode(), CHAT)
    assert finding.message == '"event:" says (text withheld): expected "delta"'


@pytest.mark.parametrize(
    ("naming", "expected"),
    [
        ("any", []),
        ("optional", [("wrong-name", 7)]),
        ("required", [("missing-name", 4), ("wrong-name", 7), ("wrong-name", 10)]),
    ],
)
def test_how_much_a_name_matters(tmp_path, naming, expected):
    catalog = write_protocol(tmp_path, TWO_KINDS, framing={"event": naming})
    text = (
        f"event: a\ndata: {A}\n\ndata: {A}\n\nevent: a\ndata: {B}\n\nevent: message\ndata: {B}\n\n"
    )
    assert check(text, catalog) == expected


def test_a_sentinel_of_its_own_with_a_name_and_a_severity(tmp_path):
    sentinel = {"data": "EOF", "event": "done"}
    framing = {"event": "optional", "sentinel": sentinel, "report": {"missing-sentinel": "error"}}
    catalog, start = write_protocol(tmp_path, TWO_KINDS, framing=framing), f"data: {A}\n\n"
    assert check(f"{start}event: done\ndata: EOF\n\n", catalog) == []
    assert check(f"{start}event: over\ndata: EOF\n\n", catalog) == [("wrong-name", 4)]
    assert check(f"{start}data: [DONE]\n\ndata: EOF\n\n", catalog) == [("not-json", 3)]
    assert not runwire.validate(start.encode(), catalog).ok
    assert check(start, catalog, events_only=True) == []


def test_a_scope_can_place_the_sentinel(tmp_path):
    scopes = {"run": {"order": "a+ [DONE]"}}
    catalog = write_protocol(tmp_path, framing={"sentinel": "[DONE]"}, stream={"scopes": scopes})
    assert check(f"data: {A}\n\ndata: [DONE]\n\n" * 2, catalog) == []
    assert check(f"data: {A}\n\n", catalog) == [("missing-end", 1)]
    assert check("data: [DONE]\n\n", catalog) == [("missing-start", 1)]
    assert "bad-rule" not in cli("lint", catalog).stdout


@pytest.fixture(params=["source", "folder"])
def named(request, tmp_path):
    """A catalog whose kinds stand only in the `event:` lines."""
    kinds = {"step": record(["n"], n={"type": "integer"}), "log": {"type": "string"}, "end": {}}
    manifest = {
        "framing": {"event": "kind", "sentinel": "[DONE]"},
        "stream": {"scopes": {"run": {"order": "step+ end"}}},
    }
    if request.param == "source":
        branches = [record(["event"], event={"const": k}, data=data) for k, data in kinds.items()]
        return write_protocol(tmp_path, {"oneOf": branches}, **manifest)
    envelopes = {"main": {"kind": "event", "payload": "data"}}
    write_catalog(tmp_path, kinds, envelopes=envelopes, **manifest)
    envelope = '{"type": "object", "properties": {"event": {"type": "string"}, "data": {}}}'
    (tmp_path / "envelope.json").write_text(envelope)
    return tmp_path


STEP, END = (
    'event: step\ndata: {"n": 1}\n\n',
    "event: end\ndata: {}\n\nevent: done\ndata: [DONE]\n\n",
)


@pytest.mark.parametrize(
    ("middle", "expected"),
    [
        (STEP * 3000, []),
        ('data: {"n": 1}\nevent: step\n\n', []),
        ("event: log\ndata: 12\n\nevent: log\ndata: {oops\n\nevent: ping\ndata: {}\n\n", []),
        ('event: step\ndata: {"n": "1"}\n\n', [("schema", 5)]),
        ('event: step\ndata: {"n": 1},"event":"end"\n\n', [("not-json", 5)]),
        ('data: {"n": 1}\n\n', [("missing-name", 4)]),
        ('event: stpe\ndata: {"n": 1}\n\n', [("unknown-kind", 5)]),
    ],
    ids=range(7),
)
def test_the_name_can_be_the_kind(named, middle, expected):
    assert check(STEP + middle + END, named) == expected


def test_typed_events_get_their_kind_from_the_name(named):
    text = f"{STEP}event: log\ndata:  two\ndata: lines\n\n{END}"
    step, log, _ = runwire.read(text.encode(), named)
    assert (step.event, step.data.n, log.data) == ("step", 1, " two\nlines")


def test_a_name_that_is_the_kind_needs_its_envelope(tmp_path):
    with pytest.raises(runwire.CatalogError, match='needs "kind": "event"'):
        runwire.load_catalog(write_protocol(tmp_path, framing={"event": "kind"}))


@pytest.mark.parametrize(
    ("naming", "cause"), [("kind", "needs a schema of objects"), ("required", "no field is a tag")]
)
def test_a_framing_that_no_event_could_meet_is_refused(tmp_path, naming, cause):
    with pytest.raises(runwire.CatalogError, match=cause):
        runwire.load_catalog(write_protocol(tmp_path, record(text={}), framing={"event": naming}))


def test_cutting_a_block_at_once_changes_nothing(monkeypatch):
    dice, catalog = random.Random(5), runwire.load_catalog(CHAT)
    strays = [
        "",
        "",
        ": hi",
        "id: 1",
        "event: ping",
        "data: {}",
        "data: [DONE]",
        "data: {",
        "x",
        "{",
    ]
    strays += ["data: 1", 'data: {"a":}', 'data: {"type": "ping"} ', "\r", "event", A, "\x1b[0m"]
    texts = []
    for _ in range(400):
        lines = server_sent(chat_run(6)).split("\n")
        for _ in range(dice.randrange(4)):
            at = dice.randrange(len(lines))
            lines[at : at + dice.randrange(2)] = dice.sample(strays, dice.randrange(3))
        texts.append(dice.choice(["\n", "\r\n"]).join(lines).encode())

    def reports():
        return [runwire.validate(text, catalog, every_occurrence=True) for text in texts]

    at_once = reports()
    one_by_one = server_sent_module.ServerLines
    monkeypatch.setattr(server_sent_module, "stretches_of", lambda block: [one_by_one([block])])
    assert reports() == at_once and 50 < sum(report.ok for report in at_once) < 350


def test_lines_are_right_deep_in_a_large_stream():
    events = chat_run(9000)
    text = server_sent(events[:8000]).replace("data: [DONE]\n\n", "event: x\n")
    text += server_sent(events[8000:]).removeprefix("event: delta\n")
    assert check(text) == [("wrong-name", 3 * 8000 + 2)]


def test_the_reference_and_diff_know_the_framing(tmp_path):
    old = write_protocol(tmp_path / "old", TWO_KINDS, framing={"event": "optional"})
    new = write_protocol(tmp_path / "new", TWO_KINDS, framing={"event": "required"})
    assert re.search(r"framing-changed.*\[breaks old-streams\b", cli("diff", old, new).stdout)
    cli("docs", new, "--out", tmp_path / "docs")
    assert "must have an `event:` line" in (tmp_path / "docs/t/index.md").read_text()
