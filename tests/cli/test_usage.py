import json
import re
import shlex
import shutil
from importlib import import_module

import pytest

from runwire_cli import COMMANDS
from runwire_cli.parsing import Parser
from tests.support import EXAMPLES, cli

CLEAN = EXAMPLES / "streams/productize.jsonl"


def parsed(name, words):
    parser = Parser(name, "", "", "")
    import_module(f"runwire_cli.{name}").add_arguments(parser)
    return parser.parse(words)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("validate a --all b --jobs 2 c", {"paths": ["a", "b", "c"], "jobs": 2}),
        ("validate --ignore x a --ignore=y -", {"paths": ["a", "-"], "ignore": ["x", "y"]}),
        ("validate --format json --format=github", {"paths": [], "format": "github"}),
        ("validate -- --all -h", {"paths": ["--all", "-h"], "every_occurrence": False}),
        ("validate a --all -- -b -- c", {"paths": ["a", "-b", "--", "c"]}),
        ("validate --all --", {"paths": []}),
        ("validate @file --require=-x=y", {"paths": ["@file"], "require": ["-x=y"]}),
        ("infer --payload-field '' --out o", {"payload_field": ""}),
        ("infer --payload-field= --out o", {"payload_field": ""}),
        ("watch --follow -- -a", {"path": "-a"}),
        ("generate --lang go c --out o", {"catalog": "c"}),
        ("generate --check", {"catalog": None}),
        ("diff old --format json new", {"catalogs": ["old", "new"]}),
        (
            "conformance c --timeout 5 -- cargo run -- --all",
            {"catalog": "c", "command": ["cargo", "run", "--", "--all"], "every_failure": False},
        ),
        ("conformance -- c decoder -x", {"catalog": "c", "command": ["decoder", "-x"]}),
        ("conformance c python decoder.py", {"command": ["python", "decoder.py"]}),
    ],
)
def test_options_go_anywhere_until_two_dashes(line, expected):
    name, *words = shlex.split(line)
    assert parsed(name, words).items() >= expected.items()


def test_a_file_may_be_named_like_an_option(tmp_path):
    shutil.copy(CLEAN, tmp_path / "--all")
    done = cli("validate", "-", "--format=json", "--", "--all", cwd=tmp_path, input="")
    assert [stream["path"] for stream in json.loads(done.stdout)["streams"]] == ["<stdin>", "--all"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "check a stream:"),
        ("valdate", 'no command "valdate"; did you mean "validate"?'),
        ("parsing", 'no command "parsing"'),
        ("-", 'one argument too many: "-"'),
        ("--vers", 'no option "--vers"; did you mean "--version"?'),
        ("validate a --form=json b", 'no option "--form"; did you mean "--format"?'),
        ("validate --format nice", 'no choice "nice"; expected text, json or github'),
        ("summary --by modle", 'no choice "modle"; did you mean "model"?'),
        ("help valdate", 'no command "valdate"; did you mean "validate"?'),
        ("validate --catalog", "--catalog: expected one argument"),
        ("validate --catalog -- a", "--catalog: expected one argument"),
        ("validate --catalog=--", "--catalog: expected one argument"),
        ("validate --jobs 0", '--jobs: expected a whole number from 1 up, got "0"'),
        ("summary --max-cost -1", '--max-cost: expected a number from 0 up, got "-1"'),
        ("summary --max-cost much", '--max-cost: expected a number from 0 up, got "much"'),
        ("view a", "required: --out"),
        ("conformance codex --", "required: COMMAND"),
        ("schema a -- -b", 'one argument too many: "-b"'),
    ],
)
def test_a_usage_error_says_what_is_wrong(line, words):
    done = cli(*shlex.split(line))
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("usage: runwire") and words in done.stderr


@pytest.mark.parametrize(
    "line", ["{}", "validate --{}", "validate --format {}", "validate --jobs {}", "catalogs {}"]
)
def test_a_usage_error_keeps_what_was_typed_as_text(line):
    done = cli(*(word.format("\x1b[2J\n::error::##[x]%s\u202e") for word in line.split()))
    lines = done.stderr.split("\n")
    assert (done.returncode, len(lines), "##[" in done.stderr) == (2, 4, False)
    assert all(map(str.isprintable, lines))


@pytest.mark.parametrize("name", COMMANDS)
def test_help_fits_a_terminal_and_its_examples_parse(name):
    done = cli(name, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert max(map(len, done.stdout.splitlines())) <= 80
    for example in re.findall(rf"^  .*runwire {name}([^>\n]*)", done.stdout, re.MULTILINE):
        parsed(name, shlex.split(example))


def test_help_and_version():
    assert re.findall(r"^  (\w+)  ", cli("-h").stdout, re.MULTILINE) == list(COMMANDS)
    assert re.fullmatch(r"runwire \d+\.\d+\S*\n", cli("--version").stdout)


def test_help_takes_a_command():
    done = cli("help", "convert")
    assert (done.returncode, done.stdout.split()[:3]) == (0, ["usage:", "runwire", "convert"])


def test_content_is_refused_where_it_would_mean_nothing():
    done = cli("convert", CLEAN, "--content")
    assert (done.returncode, done.stdout) == (2, "")
    assert "--content is for --to otlp" in done.stderr


def test_help_lists_the_choices():
    assert "python, pydantic" in " ".join(cli("generate", "--help").stdout.split())
