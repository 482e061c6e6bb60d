import gzip
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from markdown_it import MarkdownIt

from runwire.workers import PARALLEL_BYTES
from tests.support import EXAMPLES, RUNWIRE, cli, copy_catalog, edit_json, example, jsonl

FAULTY, CLEAN = EXAMPLES / "faulty.jsonl", EXAMPLES / "streams/productize.jsonl"


@contextmanager
def start(*arguments):
    with subprocess.Popen(
        [RUNWIRE, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # As at a terminal, even if the tests run in the background.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
            process.wait(timeout=60)
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ([CLEAN], 0),
        ([FAULTY], 1),
        ([FAULTY, "--ignore", "schema", "--ignore", "not-json"], 0),
        ([FAULTY, "--ignore", "schema", "--ignore", "not-json", "--fail-on", "note"], 1),
        ([CLEAN, "--require", "run.failed"], 1),
        ([CLEAN, "--max-line-bytes", "200"], 1),
        ([CLEAN, "--catalog", "codex"], 1),
        ([CLEAN, "--catalog", "codx"], 2),
        ([CLEAN, "missing.jsonl"], 2),
        ([EXAMPLES / "deploy.jsonl"], 2),
        ([EXAMPLES / "conformance"], 2),
        ([sys.executable, "--format", "nice"], 2),
    ],
)
def test_exit_codes(arguments, code):
    assert cli("validate", *arguments).returncode == code


def test_json_report_from_a_pipe():
    [stream] = json.loads(cli("validate", "--format", "json", input=FAULTY.read_text()).stdout)[
        "streams"
    ]
    assert (stream["path"], stream["catalog"], stream["events"]) == ("<stdin>", "productize", 10)
    assert stream["findings"][1] == {
        "rule": "schema",
        "severity": "error",
        "line": 8,
        "kind": "session.update",
        "pointer": "/payload/update/blocks/0/text",
        "message": "expected a string, got an integer",
        "count": 1,
    }


def test_odd_file_names_stay_text(tmp_path):
    (tmp_path / "a,b:\n::error::\x1b[2J%.jsonl.gz").write_bytes(gzip.compress(FAULTY.read_bytes()))
    github = cli("validate", ".", "--format", "github", cwd=tmp_path).stdout.splitlines()
    assert github[0].startswith(
        "::error file=./a%2Cb%3A%0A%3A%3Aerror%3A%3A\\x1b[2J%25.jsonl.gz,line=4,"
    )
    text = cli("validate", ".", cwd=tmp_path).stdout
    assert (len(github), text.count("\n"), "\x1b" in text) == (4, 4, False)


def test_notes_do_not_bury_an_error():
    first = example("productize")[0]
    events = [*({**first, f"field{n}": 1} for n in range(200)), {**first, "ts": 1}]
    lines = cli("validate", "--events-only", input=jsonl(events).decode()).stdout.splitlines()
    assert lines[0].startswith("<stdin>:201: error schema /ts")
    assert len(lines) < 15


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("validate", {"runwire.agents", "runwire.bindings"}),
        ("summary", {"runwire.validation.findings", "genai_prices", "zoneinfo"}),
        ("answer", {"runwire.validation.findings", "genai_prices", "zoneinfo"}),
    ],
)
def test_a_command_imports_only_what_it_needs(command, unwanted):
    # Unlike `-X importtime`, this also tells of what `import_module` loads.
    done = cli(command, CLEAN, env={**os.environ, "PYTHONVERBOSE": "1"})
    imported = set(re.findall(r"^import '(.*?)'", done.stderr, re.MULTILINE))
    heavy = {"jsonschema", "runwire_generator", "runwire.events", "rich", "pydantic"}
    assert "jsonschema_rs" in imported
    assert not imported & (heavy | unwanted)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_follow_reports_as_it_goes_and_sums_up_when_stopped(tmp_path, stop):
    path = tmp_path / "live.jsonl"
    path.write_bytes(CLEAN.read_bytes() + b'{"half": ')
    with start("validate", "--follow", path) as follower:
        with path.open("ab") as file:
            file.write(b"oops\n")
        assert follower.stdout.readline().startswith(f"{path}:11: error not-json")
        follower.send_signal(stop)
        output, errors = follower.communicate(timeout=30)
    assert (follower.returncode, errors) == (1, "")
    assert "1 error" in output


def test_ctrl_c_does_not_pass_a_stream_that_was_never_detected(tmp_path):
    os.mkfifo(path := tmp_path / "live.jsonl")
    with start("validate", "--follow", path) as follower, path.open("wb", buffering=0) as pipe:
        pipe.write(b'{"unheard": "of"}\n')
        time.sleep(1)
        follower.send_signal(signal.SIGINT)
        assert "cannot tell" in follower.communicate(timeout=30)[1]
    assert follower.returncode == 2


@pytest.mark.parametrize("options", [[], ["--events-only"]])
def test_until_end_fails_when_it_is_stopped_first(tmp_path, options):
    path = tmp_path / "live.jsonl"
    first, *rest = example("codex")
    path.write_bytes(jsonl([first, {**rest[0], "new": 1}]))
    with start("validate", "--until-end", *options, path) as follower:
        assert "unknown-field" in follower.stdout.readline()
        follower.terminate()
        assert follower.stdout.readline().startswith(f"{path}:2: error missing-end")
    assert follower.returncode == 1


@pytest.mark.slow
def test_until_end_says_that_it_waits_for_the_format(tmp_path):
    (path := tmp_path / "live.jsonl").touch()
    with start("validate", "--until-end", path) as follower:
        assert "waiting for an event that shows the format" in follower.stderr.readline()
        follower.terminate()
        assert "missing-end" in follower.stdout.readline()
    assert follower.returncode == 1


def test_until_end_waits_for_a_resumed_run(tmp_path):
    events = example("productize")
    path = tmp_path / "live.jsonl"
    path.write_bytes(jsonl([*events, {**events[0], "seq": 11}]))
    with start("validate", "--follow", "--until-end", path) as follower:
        with pytest.raises(subprocess.TimeoutExpired):
            follower.wait(timeout=1.5)
        with path.open("ab") as file:
            file.write(jsonl([{**events[-1], "seq": 12}]))
        assert "12 events" in follower.communicate(timeout=30)[0]
    assert follower.returncode == 0


@pytest.fixture(scope="module")
def large_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    for index in range(5):
        data = FAULTY.read_bytes() + CLEAN.read_bytes() * (
            PARALLEL_BYTES // 4 // CLEAN.stat().st_size
        )
        (folder / f"{index}.jsonl").write_bytes(data)
    return folder


def test_jobs_change_no_finding(large_folder):
    one, two = (
        cli("validate", large_folder, "--format", "json", "--jobs", n).stdout for n in (1, 2)
    )
    assert one == two
    assert len(json.loads(one)["streams"]) == 5


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_workers_end_with_the_parent(large_folder, stop):
    with start("validate", *[large_folder] * 200, "--jobs", 2) as parent:
        children = f"/proc/{parent.pid}/task/{parent.pid}/children"
        while len(open(children).read().split()) < 2:  # noqa: PTH123, SIM115
            time.sleep(0.01)
        time.sleep(0.2)
        parent.send_signal(stop)
        # The workers hold the pipes too, so this returns only once they are gone.
        assert parent.communicate(timeout=20) == ("", "")


@pytest.mark.parametrize("command", [["validate", "--all"], ["convert"]])
def test_closed_pipe_ends_quietly(large_folder, command):
    with start(*command, large_folder / "0.jsonl", "--catalog", "productize") as process:
        process.stdout.readline()
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert process.returncode == 141


def test_convert_reports_bad_lines_and_guards_its_files(tmp_path):
    out = tmp_path / "out.jsonl"
    done = cli("convert", FAULTY, "--to", "cloudevents", "--out", out)
    assert (done.returncode, out.read_text().count("\n"), out.stat().st_mode & 0o777) == (
        1,
        10,
        0o600,
    )
    fault, noise = done.stderr.splitlines()
    assert (f"{FAULTY}:8:" in fault, f"{FAULTY}:4;" in noise) == (True, True)

    source = tmp_path / "in.jsonl"
    source.write_bytes(CLEAN.read_bytes())
    (tmp_path / "link").symlink_to(source)
    assert cli("convert", source, "--out", tmp_path / "link").returncode == 2
    assert cli("convert", "--out", source, stdin=source.open()).returncode == 2
    assert cli("convert", EXAMPLES / "deploy.jsonl", "--out", source).returncode == 2
    assert source.read_bytes() == CLEAN.read_bytes()


def test_summary_is_a_gate():
    capped = EXAMPLES / "streams/agent-code.jsonl"
    assert cli("summary", capped).returncode == 0
    assert cli("summary", CLEAN, "--fail-unless-succeeded").returncode == 0
    assert cli("summary", "--fail-unless-succeeded", input="").returncode == 1
    done = cli("summary", CLEAN, capped, "--fail-unless-succeeded", "--format", "json")
    assert done.returncode == 1
    assert [run["outcome"] for run in json.loads(done.stdout)["runs"]] == ["succeeded", "failed"]


@pytest.mark.parametrize(
    ("name", "limits", "code", "words"),
    [
        ("claude-code", ["--max-cost", "0.0231", "--max-denials", "0"], 0, ""),
        ("claude-code", ["--max-cost", "0.02"], 1, "the total is ~$0.0231"),
        ("agent-code", ["--max-denials", "0"], 1, "the total is 1"),
        ("agent-code", ["--max-denials", "1"], 0, ""),
        ("codex", ["--max-cost", "100"], 1, "does not state"),
        ("productize", ["--max-denials", "100"], 1, "does not state"),
        ("claude-code", ["--max-cost", "nan"], 1, "the total is"),
    ],
)
def test_limits_of_the_gate(name, limits, code, words):
    done = cli("summary", EXAMPLES / f"streams/{name}.jsonl", *limits)
    assert (done.returncode, words in done.stderr) == (code, True)


def test_noise_is_mentioned_once_and_only_damage_fails_the_gate():
    clean = CLEAN.read_text()
    noisy = cli("summary", "--fail-unless-succeeded", input=f"starting\n{clean}done\n")
    assert (noisy.returncode, noisy.stderr.count("\n"), "2 lines" in noisy.stderr) == (0, 1, True)
    assert cli("convert", input=f"starting\n{clean}").returncode == 0
    assert cli("summary", "--fail-unless-succeeded", input=clean + clean[:50]).returncode == 1


@pytest.mark.parametrize("command", ["summary", "convert"])
def test_a_catalog_of_ones_own_is_the_one_that_is_used(tmp_path, command):
    catalog = copy_catalog("codex", tmp_path / "codex")
    events = EXAMPLES / "streams/codex.jsonl"
    assert cli(command, events, "--catalog", catalog).returncode == 0
    edit_json(
        catalog / "kinds/turn.started.json",
        lambda kind: kind.update(properties={"by": {"type": "string"}}, required=["by"]),
    )
    done = cli(command, events, "--catalog", catalog)
    assert (done.returncode, "codex.jsonl:2" in done.stderr) == (1, True)


def test_summary_as_markdown_keeps_a_name_as_text(tmp_path):
    name = "a|`b` <img src=x> @c.jsonl"
    (tmp_path / name).write_bytes((EXAMPLES / "failed-run.jsonl").read_bytes())
    printed = cli("summary", "--format", "markdown", name, cwd=tmp_path).stdout
    html = MarkdownIt("commonmark").enable("table").render(printed)
    assert "<td><code>a|`b` &lt;img src=x&gt; @c.jsonl</code></td>" in html
    assert "<strong>failed</strong>: <code>overloaded</code>" in html and ">~$0.1873<" in html
