"""The wheel works by itself: with only what it declares, and far from the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import EXAMPLES, ROOT, example, jsonl

pytestmark = pytest.mark.slow


def run(*command, cwd, exit_code=0):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == exit_code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """Return the `bin` of a new environment. pip finds packages as it is set up to."""
    folder = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    pip = folder / "venv/bin/pip"
    run(pip, "wheel", "--no-deps", ROOT, cwd=folder)
    [wheel] = folder.glob("*.whl")
    run(pip, "install", wheel, cwd=folder)
    return pip.parent


@pytest.fixture
def runwire(programs, tmp_path):
    shutil.copytree(EXAMPLES / "streams", tmp_path / "streams")
    shutil.copy(EXAMPLES / "deploy.jsonl", tmp_path)
    shutil.copy(EXAMPLES / "faulty.jsonl", tmp_path)
    return lambda line, **options: run(programs / "runwire", *line.split(), cwd=tmp_path, **options)


def test_commands_for_streams(runwire, tmp_path):
    runwire("validate streams")
    assert "faulty.jsonl:8: error schema" in runwire("validate faulty.jsonl", exit_code=1)

    *events, result = example("gemini-cli")
    result["stats"]["models"] = {"gemini-2.5-pro": dict(result["stats"])}
    (tmp_path / "priced.jsonl").write_bytes(jsonl([*events, result]))
    [priced] = json.loads(runwire("summary priced.jsonl --format json"))["runs"]
    assert (priced["outcome"], priced["cost_usd"] > 0) == ("succeeded", True)
    answer = runwire("answer streams/codex.jsonl").strip()
    assert answer and answer in (tmp_path / "streams/codex.jsonl").read_text()

    runwire("convert streams/codex.jsonl --out common.jsonl")
    assert "(runtime-events): no findings" in runwire("validate common.jsonl")
    runwire("view streams/codex.jsonl --out run.html")
    assert "<script" in (tmp_path / "run.html").read_text()


def test_commands_for_catalogs(runwire, tmp_path):
    runwire("infer deploy.jsonl --out drafted")
    assert "no findings" in runwire("validate deploy.jsonl --catalog drafted")
    assert "no problems" in runwire("lint codex drafted")
    runwire("diff drafted drafted")
    runwire("diff codex drafted", exit_code=1)
    runwire("docs drafted --out reference")
    assert list(tmp_path.glob("reference/**/*.md"))


@pytest.mark.parametrize(
    ("language", "suffix"), [("typescript", "ts"), ("go", "go"), ("rust", "rs")]
)
def test_each_target_has_its_templates(runwire, tmp_path, language, suffix):
    runwire(f"generate codex --lang {language} --out events")
    assert list(tmp_path.glob(f"events/*.{suffix}"))


def test_generated_python_runs(runwire, programs, tmp_path):
    runwire("generate codex --lang python --out events")
    program = "import events; print(events.decode(next(open('streams/codex.jsonl'))).type)"
    assert run(programs / "python", "-c", program, cwd=tmp_path) == "thread.started\n"
