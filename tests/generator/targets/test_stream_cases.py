"""Generated verifiers and readers pass the stream cases of `runwire conformance`, and agree on others."""

import json
from functools import cache

import pytest

import runwire
from runwire.catalog import built_in_names, load_catalog
from runwire_cli.conformance import CASES
from runwire_generator.conformance import runner
from tests.generator.targets import sdk_catalogs
from tests.generator.targets.toolchains import SDK_LANGUAGES, run, stream_adapters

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


@cache
def stream_cases(name, test):
    """Making the cases takes longer than answering them, so the languages share them."""
    return CASES[test](load_catalog(name))


@pytest.mark.slow
@pytest.mark.parametrize("language", SDK_LANGUAGES)
def test_the_built_in_catalogs_pass(language, tmp_path):
    names = [name for name in built_in_names() if load_catalog(name).main_envelope.rules.are_any]
    problems = []
    for name, command in zip(names, stream_adapters(language, names, tmp_path), strict=True):
        for test in ("verifier", "reader"):
            cases = stream_cases(name, test)
            passed, failures = runner.run([*map(str, command), test], cases, 60, test)
            problems += [f"{name}: {case and case.name}: {problem}" for case, problem in failures]
            assert passed or failures
    assert not problems, "\n".join(problems[:20])


@pytest.fixture(scope="module", params=SDK_LANGUAGES)
def adapters(request, tmp_path_factory):
    """By the name of a catalog, its folder and the command that answers for it."""
    folder, names = tmp_path_factory.mktemp("adapters"), [*READINGS, "untagged"]
    sources = [getattr(sdk_catalogs, name)(folder / "catalogs") for name in names]
    commands = stream_adapters(request.param, sources, folder)
    return dict(zip(names, zip(sources, commands, strict=True), strict=True))


def answers(adapter, test, lines):
    folder, command = adapter
    printed = run(*command, test, cwd=folder, input="".join(f"{line}\n" for line in lines))
    return [json.loads(line.removeprefix("ok ")) for line in printed.splitlines()]


@pytest.mark.slow
@pytest.mark.parametrize("name", READINGS)
def test_readers_keep_to_the_framing(adapters, name):
    lines = ["sse " + f"{text}\n\n".encode().hex() for text, _ in READINGS[name]]
    assert answers(adapters[name], "reader", lines) == [events for _, events in READINGS[name]]
    source, command = adapters[name]
    cases = stream_cases(source, "reader")
    assert runner.run([*map(str, command), "reader"], cases, 60, "reader") == (len(cases), [])


@pytest.mark.parametrize("name", READINGS)
def test_validate_reads_the_framing_as_readers_do(tmp_path, name):
    catalog = load_catalog(getattr(sdk_catalogs, name)(tmp_path))
    first = 'event: start\ndata: {"type": "start", "n": 0}\n\n'
    for text, events in READINGS[name]:
        report = runwire.validate(f"{first}{text}\n\n".encode(), catalog, events_only=True)
        assert report.ok == (BAD not in events), text
        assert not report.ok or report.events == 1 + len(events), text


@pytest.mark.slow
def test_the_variant_that_lists_most_members_at_every_depth_wins(adapters):
    lines = [line for event, _ in CHOICES for line in (json.dumps(event), "")]
    at_ends = answers(adapters["untagged"], "verifier", lines)[1::2]
    assert [unclosed["scope"] for (unclosed,) in at_ends] == [kind for _, kind in CHOICES]
