"""Generated verifiers and readers pass the stream cases of `runwire conformance`, and others."""

import json
from importlib import import_module
from random import Random

import pytest

import runwire
from runwire.catalog import built_in_names, load_catalog
from runwire_cli.conformance import CASES
from runwire_generator.conformance import runner
from tests.generator.targets import sdk_catalogs
from tests.generator.targets.shared_builds import once, sdks
from tests.generator.targets.toolchains import LANGUAGES, run
from tests.support import EXAMPLES, ROOT, outside

BAD = None
READINGS = {
    "reply": [
        ("event: server.heartbeat\ndata: { }", []),
        ("event: ping-1\ndata: ping-1", []),
        ("event: shipping\ndata: shipping", [BAD]),
        ("data:  ", []),
        ("data: hello", [BAD]),
    ],
    "chatty": [
        ("event: tick\ndata: 12:00", []),
        ("event: tick\ndata: [1]", []),
        ("event: tick\ndata: {torn", []),
        ('event: tick\ndata: {"n": 1}', [{"n": 1}]),
        ("data: { }", []),
        ("event: other\ndata: {}", [BAD]),
        ("event: other\ndata: still here ", []),
        ("data: one\ndata:  two", ["one\n two"]),
        ('data: "quoted"', ["quoted"]),
        ("data: 12", [BAD]),
    ],
    "tokens": [
        ('data: "a"\n\ndata: 12\n\ndata: {"n": 1}', ['"a"', "12", '{"n": 1}']),
        ("data: a\n\ndata:  \n\ndata:\n\ndata:\ndata:", ["a", " ", "\n"]),
        ("event: ping\ndata: ping\n\ndata: ping\n\ndata: [END]", ["ping"]),
    ],
}
"""By catalog, server-sent events and what a reader makes of them."""
CHOICES = [
    ({"result": {"outcome": {"option": "a"}}}, "Exact"),
    ({"result": {"meta": {"a": 1, "b": 2}}}, "Vague"),
    ({"result": {"id": "a"}}, "Vague"),
    ({"params": {"x": 1}}, "Exact"),
    ({"params": {"z": 1}}, "Vague"),
    ({"points": [{"x": 1}, {"x": 1, "y": 2}]}, "Exact"),
    ({"points": [{"x": 1}]}, "Vague"),
    ({"counts": {"x": 1, "z": 2}}, "Exact"),
    ({"only_exact": {"x": 1, "new": 2, "newer": {"a": 3}}}, "Exact"),
    ({"only_exact": {"x": 1}, "only_vague": {"x": 1, "y": 2}}, "Vague"),
    ({"only_exact": {"x": 1, "y": 2}, "only_vague": {"x": 1}}, "Exact"),
]


@pytest.fixture(params=LANGUAGES)
def built(request, tmp_path_factory):
    return sdks(tmp_path_factory, request.param)


def answers(sdk, test, lines):
    printed = run(*sdk.commands[test], cwd=None, input="".join(f"{line}\n" for line in lines))
    return [json.loads(line.removeprefix("ok ")) for line in printed.splitlines()]


def findings_of(sdk, streams):
    """For each stream, what `push` returns for each event, and then what `end` returns."""
    found = iter(answers(sdk, "verifier", [line for each in streams for line in (*each, "")]))
    return [[next(found) for _ in (*stream, "")] for stream in streams]


def stream_cases(_):
    names = [name for name in built_in_names() if load_catalog(name).main_envelope.rules.are_any]
    tests = ("verifier", "reader")
    return {(name, test): CASES[test](load_catalog(name)) for name in names for test in tests}


@pytest.mark.slow
def test_the_built_in_catalogs_pass(built, tmp_path_factory):
    problems = []
    for (name, test), cases in once(tmp_path_factory, "streams", stream_cases).items():
        passed, failures = runner.run(built[name].commands[test], cases, 60, test)
        problems += [f"{name}: {case and case.name}: {problem}" for case, problem in failures]
        assert passed or failures
    assert not problems, "\n".join(problems[:20])


@pytest.mark.slow
@pytest.mark.parametrize("path", outside("protocols/order/*.jsonl"), ids=lambda path: path.stem)
def test_the_first_refusal_is_that_of_the_protocols_own_code(built, path):
    cases = [json.loads(line) for line in path.read_text().splitlines()]
    streams = [list(map(json.dumps, case["events"])) for case in cases]
    for case, (*pushes, _) in zip(cases, findings_of(built[path.stem], streams), strict=True):
        errors = [n for n, each in enumerate(pushes) if any(f["severity"] == "error" for f in each)]
        assert next(iter(errors), None) == case["first_error"], case["name"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["acp", "ag-ui", "claude-code", "codex", "productize"])
def test_verifiers_recover_from_faults_as_the_built_in_one_does(built, name):
    package, random = import_module(f"runwire.events.{name.replace('-', '_')}"), Random(1)
    lines = (ROOT / f"tests/conformance/kinds/{name}.jsonl").read_text().splitlines()
    streams = [random.choices(random.sample(lines, 8), k=20) for _ in range(60)]
    for path in EXAMPLES.glob(f"streams/{name}.jsonl"):
        whole = path.read_text().splitlines()
        streams += [whole[:n] + whole[n + 1 :] for n in range(len(whole))]
        streams += [whole[: n + 1] + whole[n:] for n in range(len(whole))]
    for stream, found in zip(streams, findings_of(built[name], streams), strict=True):
        verifier = package.Verifier()
        expected = [*(verifier.push(package.decode(line)) for line in stream), verifier.end()]
        assert found == [[each._asdict() for each in call] for call in expected]


@pytest.mark.slow
@pytest.mark.parametrize(("whole", "rules"), [("ab", []), ("a", ["bad-join"])])
def test_a_whole_takes_in_the_part_of_its_own_event(built, whole, rules):
    events = [
        {"type": "start"},
        {"type": "open", "id": "1", "role": "r"},
        {"type": "delta", "id": "1", "role": "r", "text": "a"},
        {"type": "close", "id": "1", "text": "b", "whole": whole},
        {"type": "stop"},
    ]
    lines = [json.dumps(event | {"n": n}) for n, event in enumerate(events)]
    [calls] = findings_of(built["reply"], [lines])
    assert [finding["rule"] for call in calls for finding in call] == rules


@pytest.mark.slow
@pytest.mark.parametrize("name", READINGS)
def test_readers_keep_to_the_framing(built, name):
    lines = ["sse " + f"{text}\n\n".encode().hex() for text, _ in READINGS[name]]
    assert answers(built[name], "reader", lines) == [events for _, events in READINGS[name]]
    cases = CASES["reader"](load_catalog(built[name].catalog))
    assert runner.run(built[name].commands["reader"], cases, 60, "reader") == (len(cases), [])


@pytest.mark.parametrize("name", READINGS)
def test_validate_reads_the_framing_as_readers_do(tmp_path, name):
    catalog = load_catalog(getattr(sdk_catalogs, name)(tmp_path))
    first = 'event: start\ndata: {"type": "start", "n": 0}\n\n'
    for text, events in READINGS[name]:
        report = runwire.validate(f"{first}{text}\n\n".encode(), catalog, events_only=True)
        assert report.ok == (BAD not in events), text
        assert not report.ok or report.events == 1 + len(events), text


@pytest.mark.slow
def test_the_variant_that_lists_most_members_at_every_depth_wins(built):
    lines = [line for event, _ in CHOICES for line in (json.dumps(event), "")]
    at_ends = answers(built["untagged"], "verifier", lines)[1::2]
    assert [unclosed["scope"] for (unclosed,) in at_ends] == [kind for _, kind in CHOICES]
