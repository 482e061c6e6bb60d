"""Holds the bindings of every language to the contract."""

import json
import random
import re
import sys

import pytest

from runwire.bindings import codec, dynamic
from runwire.catalog import built_in_names, load_catalog
from runwire_generator.conformance import runner
from runwire_generator.conformance.cases import ConformanceCase, cases
from tests import random_schemas
from tests.generator.targets import constructs
from tests.generator.targets.shared_builds import once, sdks
from tests.generator.targets.toolchains import LANGUAGES, adapters, run
from tests.oracle import of_schema
from tests.support import AWKWARD, EXAMPLES, outside, valid_streams, write_json

UNUSUAL = '"half": "\\ud83d \\udc00", "big": [18446744073709551617, -9007199254740993], "e": 1e300}'


def damaged(catalog, lines):
    """Damage lines at random. Every decoder must agree with the classes built in memory."""
    dice, read = random.Random(7), dynamic.event_reader(catalog)
    junk = ["", *'"\\{}[],: -\t\u00e9', ".5", "null", "\\ud83d"]
    for line in dice.choices([line for line in lines if not re.search(r"\d{15}", line)], k=500):
        at = dice.randrange(len(line))
        line = line[:at] + dice.choice(junk) + line[at + dice.choice([0, 1, 1, 9]) :]
        try:
            read(codec.parse(line))
            # A Rust string cannot hold half a surrogate pair, nor a double a long integer.
            is_hard = re.search(r"\\ud83d|\d{15}", line)
            yield ConformanceCase("damaged", line, "kept or refused" if is_hard else "kept")
        except codec.DecodeError:
            yield ConformanceCase("damaged", line, "refused")


def kept(path):
    return [
        ConformanceCase(path.name, line.decode().strip(), "kept")
        for line in path.open("rb")
        if line.strip()
    ]


def own_cases(catalog):
    found = cases(load_catalog(catalog))
    found += [case for _, path in valid_streams(catalog) for case in kept(path)]
    found.append(ConformanceCase("unusual values", f"{found[0].line[:-1]}, {UNUSUAL}", "kept"))
    return [*found, *damaged(load_catalog(catalog), [case.line for case in found])]


def random_cases(seed, folder):
    """Half of the schemas stand at the root, and half in a field."""
    dice = random.Random(seed)
    document = random_schemas.document(dice, dice.choice([4, 7, 2019, 2020]))
    if seed % 2:
        document["allOf"] = [{"type": "object", "properties": {"a": document["allOf"][0]}}]
    values = (random_schemas.value(dice, document, document, 5) for _ in range(60))
    lines = sorted(set(map(json.dumps, filter(of_schema(document), values))))
    return write_json(folder / f"s{seed}.json", document), [
        ConformanceCase(f"seed {seed}", line, "kept") for line in lines
    ]


def awkward_suites(folder):
    """These have names and roots that the verifier, reader and writer must compile beside."""
    found = {AWKWARD: own_cases(AWKWARD)} | constructs.suites(folder)
    for path in outside("schemas/names-that-shadow/schema.json"):
        found[path] = kept(path.with_name("good.jsonl")) + cases(load_catalog(path))
    return found


def other_suites(folder):
    found = dict(random_cases(seed, folder) for seed in range(16))
    for pointer in ("", "#/$defs/Plan"):
        catalog = f"{EXAMPLES / 'deploy.schema.json'}{pointer}"
        found[catalog] = cases(load_catalog(catalog))
    for path in outside("schemas/*/schema.json"):
        catalog = f"{path}{'#/components/schemas/Event' * (path.parent.name == 'openapi')}"
        found[catalog] = kept(path.with_name("good.jsonl")) + cases(load_catalog(catalog))
    for path in outside("outside/acp/schema-1.7.0.json"):
        found[f"{path}#/$defs/SessionUpdate"] = kept(path.with_name("good.jsonl"))
    return found


def failures(suites, commands):
    results = {
        name: runner.run(each["decoder"], suite, timeout=120)
        for (name, suite), each in zip(suites.items(), commands, strict=True)
    }
    return {name: result.failures[:3] for name, result in results.items() if result.failures}


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.slow
def test_the_contract_for_built_in_catalogs(tmp_path_factory, language):
    suites = once(tmp_path_factory, "cases", lambda _: {n: own_cases(n) for n in built_in_names()})
    built = sdks(tmp_path_factory, language)
    assert failures(suites, [built[name].commands for name in suites]) == {}


@pytest.mark.parametrize("make", [awkward_suites, other_suites])
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.slow
def test_the_contract(tmp_path_factory, tmp_path, language, make):
    suites = once(tmp_path_factory, make.__name__, make)
    commands = adapters(language, list(suites), tmp_path, only_decodes=make is other_suites)
    assert failures(suites, commands) == {}


def assert_round_trip(catalog, found):
    read = dynamic.event_reader(load_catalog(catalog))
    for case in found:
        back = json.loads(codec.dump(read(codec.parse(case.line))))
        assert runner.first_difference(json.loads(case.line), back) is None, case


@pytest.mark.filterwarnings("ignore::runwire.errors.CatalogWarning")
@pytest.mark.slow
def test_random_schemas_in_memory(tmp_path):
    found = [random_cases(seed, tmp_path) for seed in range(100, 300)]
    assert sum(len(lines) for _, lines in found) > 1000
    for each in found:
        assert_round_trip(*each)


@pytest.mark.parametrize(
    "path", outside("outside/schemastore/*/schema.json"), ids=lambda p: p.parent.name
)
def test_schemastore_in_memory(path):
    assert_round_trip(path, kept(path.with_name("good.jsonl")))


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.slow
def test_long_strings_and_exact_integers(tmp_path_factory, tmp_path, language):
    start = '{"type":"text_delta","content":%s,"turn":%s}'
    escapes = '"%s1234567890123456\\\\"' % ('\\n\\"' * 3_500_000)
    lines = [start % (escapes, '1,"big":9007199254740993'), start % ('""', "9007199254740993.0")]
    command = sdks(tmp_path_factory, language)["agent-code"].commands["decoder"]
    long, whole = run(*command, input="\n".join(lines) + "\n", cwd=tmp_path).splitlines()
    assert json.loads(long.removeprefix("ok ")) == json.loads(lines[0])
    assert '"turn":9007199254740993' in whole or (
        language != "python" and whole.startswith("error")
    )


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.slow
def test_the_error_is_that_of_the_likeliest_variant(tmp_path_factory, tmp_path, language):
    blamed = [
        ({"a": 1, "b": 1}, "/v/c"),  # A missing field outranks a wrong constant,
        ({"a": 1, "c": "x"}, "/v/c"),  # a wrong type outranks both,
        ({"c": "x", "d": {"e": 1}}, "/v/d/e"),  # and depth outranks any code.
    ]
    command = sdks(tmp_path_factory, language)["ranked"].commands["decoder"]
    lines = "".join(json.dumps({"v": value}) + "\n" for value, _ in blamed)
    answers = run(*command, input=lines, cwd=tmp_path).splitlines()
    assert [each.partition(":")[0] for each in answers] == [f"error {p}" for _, p in blamed]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("for line in sys.stdin: print(line, end='')", 'expected "ok JSON"'),
        ("for line in sys.stdin: print('ok', line, end='')", "accepted an invalid event"),
        ("for line in sys.stdin: print('error no')", "refused a valid event"),
        ("for line in sys.stdin: print('ok {}')", "came back changed"),
        ("sys.exit(3)", "crashed"),
        ("pass", "stopped"),
        ("import time; time.sleep(60)", "timed out"),
    ],
)
def test_bad_decoders_fail(script, words):
    command = [sys.executable, "-X", "utf8", "-c", f"import sys\n{script}"]
    result = runner.run(
        command, cases(load_catalog("codex")), timeout=1 if "sleep" in script else 60
    )
    assert words in result.failures[0].problem
