import json
import os
import shutil

import pytest

import runwire
from tests.made_up import Run
from tests.support import EXAMPLES, cli, example, jsonl, outside

ANSWERS = {
    name: (file.parent / case.get("paths", [name])[0], case["answer"])
    for file in outside("recordings/expected.json")
    for name, case in json.loads(file.read_bytes()).items()
    if "answer" in case
}


def saying(answer, session="s"):
    run = Run(session)
    run.say(answer)
    return run.end(answer)


@pytest.mark.parametrize("name", ANSWERS)
def test_recordings(name):
    path, expected = ANSWERS[name]
    assert runwire.answer(path).strip() == expected


def test_a_subagents_words_are_no_answer():
    run = Run()
    [call] = run.say("I will ask.", ("Agent", {"prompt": "Look"}))
    run.answer(call, "started")
    run.say("Inner words.", agent=call)
    with pytest.raises(runwire.NoAnswer, match="it ended without one"):
        runwire.answer(bytes(run.end("")))


def test_structured_output_is_the_answer():
    run = Run()
    run.say("Here it is.")
    assert runwire.answer(bytes(run.end("", structured_output={"é": [1]}))) == '{"é": [1]}'


def test_fragments_after_the_last_call_are_joined():
    *before, result = example("gemini-cli")
    chunk = {"type": "message", "timestamp": result["timestamp"], "role": "assistant"}
    before = [event for event in before if event.get("role") != "assistant"]
    early, *late = (chunk | {"content": said} for said in ("Looking.", "Two li", "nes\n", " ok"))
    events = [before[0], early, *before[1:], *late, result]
    assert runwire.answer(jsonl(events)) == "Two lines\n ok"


def test_an_answer_that_goes_on_past_the_output_limit_is_whole():
    turns = [{"type": "text_delta", "content": c, "turn": n} for n, c in enumerate(["on", "e"], 1)]
    done = {
        "type": "turn_complete",
        "turn": 2,
        "input_tokens": 9,
        "output_tokens": 9,
        "cost_usd": 1,
    }
    end = {"type": "session_end", "turns": 2, "total_cost_usd": 1, "exit_code": 0}
    assert runwire.answer(jsonl([example("agent-code")[0], *turns, done, end])) == "one"


def test_only_the_last_run_counts(tmp_path):
    first, cut = saying("Early.", "a"), saying("Late.", "b")
    del cut.events[-1]
    (tmp_path / "a.jsonl").write_bytes(bytes(first))
    (tmp_path / "b.jsonl").write_bytes(bytes(cut))
    done = cli("answer", "a.jsonl", "b.jsonl", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == "runwire: b.jsonl:2: the last run has no answer (incomplete: cut off)\n"
    assert cli("answer", "b.jsonl", "a.jsonl", cwd=tmp_path).stdout == "Early.\n"
    assert runwire.answer(bytes(cut) + bytes(first)) == "Early."


def test_in_a_folder_time_decides(tmp_path):
    for name, day in (("a", "15"), ("b", "14")):
        content = bytes(saying(day, name)).replace(b"-03-14T", f"-03-{day}T".encode())
        (tmp_path / f"{name}.jsonl").write_bytes(content)
    assert runwire.answer(tmp_path) == "15"


def test_the_newest_session(tmp_path):
    home = shutil.copytree(EXAMPLES / "claude-home", tmp_path / ".claude")
    [old] = home.rglob("*.jsonl")
    *events, last = map(json.loads, old.open("rb"))
    last["message"]["content"] = [{"type": "text", "text": "Newer."}]
    content = jsonl([*events, last]).replace(old.stem[:8].encode(), b"00000000")
    old.with_stem("00000000" + old.stem[8:]).write_bytes(content)
    os.utime(old, (1, 1))
    assert cli("answer", "--local", env={"HOME": str(tmp_path)}).stdout == "Newer.\n"


def test_the_text_is_exact_unless_a_runner_would_obey_it():
    said = "::error::é\n\tsecond \x1b[2J"
    stream = bytes(saying(said)).decode()
    assert cli("answer", input=stream, env={}).stdout == said + "\n"
    in_ci = {"env": {"GITHUB_ACTIONS": "true"}, "input": stream}
    assert cli("answer", **in_ci).stdout == "\\u003a:error::é\n\tsecond \\u001b[2J\n"
    assert cli("answer", "--raw", **in_ci).stdout == said + "\n"


def test_json_stays_json_in_a_ci_log():
    value = {"said": "a\u00a0b ##[c] \U0001f469\u200d\U0001f4bb"}
    stream = bytes(Run().end("", structured_output=value)).decode()
    printed = cli("answer", input=stream, env={"GITHUB_ACTIONS": "true"}).stdout
    assert json.loads(printed) == value and "##[" not in printed and "\u200d" in printed


def test_blocks_are_paragraphs_unless_they_split_a_sentence():
    run = Run()
    run.say("It says ", "blue", ".", "Next.")
    assert runwire.answer(bytes(run.end(""))) == "It says blue.\n\nNext."


def test_a_result_that_states_only_the_last_part_is_made_whole():
    run = Run()
    run.say("Sum")
    message = {"role": "user", "content": "Output token limit hit. Go on."}
    run.add("user", message=message, isSynthetic=True)
    run.say("mary.")
    assert runwire.answer(bytes(run.end("mary."))) == "Summary."
