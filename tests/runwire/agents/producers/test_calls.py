"""Each call's category, command, paths and exit code: as rows, and in the common envelope."""

import csv
import io
import json
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest

import runwire
from runwire.agents.facts import ToolCall
from runwire.agents.producers.calls import describe, without_shell
from runwire.agents.producers.gemini_cli_session import states_failure
from runwire.agents.project_paths import in_project
from tests.support import ROOT, cli, example, jsonl, require

pytestmark = pytest.mark.filterwarnings("ignore::runwire.StreamWarning")

TIME = "2026-04-01T10:00:00Z"
PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-x\n+y\n*** End Patch"
NOTHING = (None, None, None, None)


def shell(command, exit_code=None):
    return "shell", command, None, exit_code


def edit(*paths):
    return "edit", None, paths or None, None


def rows_of(source, catalog=None, **options):
    rows = runwire.summarize_rows("calls", source, catalog, content=True, **options)
    return [(row.category, row.command, row.paths, row.exit_code) for row in rows]


def converted(source, catalog=None):
    """The made-up events have only the fields that matter, so not all fit their schemas."""
    return list(map(json.loads, runwire.convert(source, catalog=catalog, on_error=[].append)))


def calls_of(events, catalog):
    """Return the rows of a stream, which converting keeps, with and without the origins."""
    rows, common = rows_of(jsonl(events), catalog), converted(jsonl(events), catalog)
    assert rows_of(jsonl(common)) == rows
    faults = [each for each in runwire.validate(jsonl(common)).findings if each.pointer]
    assert [each for each in faults if each.pointer.startswith("/payload")] == []
    for event in common:
        event["payload"].pop("origin", None)
    assert rows_of(jsonl(common)) == rows
    return rows


@pytest.mark.parametrize(
    ("path", "project", "expected"),
    [
        ("/app/src/a.py", "/app/", "src/a.py"),
        ("./src/../setup.py", "/app", "setup.py"),
        ("/app", "/app", "."),
        ("/app/src/../../etc/passwd", "/app", "/etc/passwd"),
        ("/application/a.py", "/app", "/application/a.py"),
        ("/App/a.py", "/app", "/App/a.py"),
        ("../app/a.py", "/app", "a.py"),
        ("~/a.py", "/app", "~/a.py"),
        ("/a.py", "/", "a.py"),
        ("/app/a.py", None, "/app/a.py"),
        ("src/../../a.py", None, "../a.py"),
        ("../src/a.py", "app", "../src/a.py"),
        ("c:\\App\\src\\A.py", "C:\\app", "src/A.py"),
        ("src\\..\\..\\a.py", "C:\\app", "C:/a.py"),
        ("D:\\app\\a.py", "C:\\app", "D:/app/a.py"),
    ],
)
def test_a_path_has_one_spelling(path, project, expected):
    assert in_project([path, None, "", path, 3], project) == (expected,)


@pytest.mark.parametrize("script", ["ls", "echo 'a' \"b\" $C \\n", "a\nb", "é;"])
def test_the_shell_around_a_command_is_taken_off(script):
    assert without_shell(shlex.join(["/bin/zsh", "-lc", script])) == script


@pytest.mark.parametrize(
    "line", ["bash -c ls;rm", "bash -c ls && rm", "python -c 1", "bash x.sh -c y", "bash -c 'ls"]
)
def test_any_other_command_stays_whole(line):
    assert without_shell(line) == line


def claude(*calls):
    yield {"type": "system", "subtype": "init", "session_id": "s", "cwd": "/app"}
    for number, (name, input, error) in enumerate(calls):
        use = {"type": "tool_use", "id": f"c{number}", "name": name, "input": input}
        result = {"type": "tool_result", "tool_use_id": use["id"], "is_error": error is not None}
        result["content"] = "Exit code 9" if error is None else error
        yield {"type": "assistant", "message": {"id": f"m{number}", "content": [use]}}
        yield {"type": "user", "message": {"content": [result]}}


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (("Bash", {"command": "make"}, "Exit code 2\nno rule"), shell("make", 2)),
        (("Bash", {"command": "make"}, None), shell("make")),
        (("Bash", {"command": "make"}, "Denied.\nExit code 2"), shell("make")),
        (("Bash", {"command": ["a", 1]}, "Exit code " + "9" * 5000), shell(None)),
        (("Read", {"file_path": "/app/a"}, "Exit code 2"), ("read", None, ("a",), None)),
        (("NotebookEdit", {"notebook_path": "/etc/n"}, None), edit("/etc/n")),
        (("Write", {"file_path": "a", "content": PATCH.replace("a.py", "z")}, None), edit("a")),
        (("Edit", None, None), edit()),
        (("Grep", {"pattern": "x", "path": "/app/src"}, None), ("search", None, ("src",), None)),
        (("WebFetch", {"url": "u"}, None), ("web", None, None, None)),
        (("Task", {"prompt": "p"}, None), ("agent", None, None, None)),
        (("mcp__db__run", {"command": "x", "path": "y"}, None), ("other", None, None, None)),
    ],
)
def test_claude_code(call, expected):
    assert calls_of([*claude(call)], "claude-code") == [expected]


def test_a_subagent_that_began_in_a_subfolder_has_the_project_of_its_run(tmp_path):
    session = "00000000-0000-4000-8000-000000000001"
    line = {"sessionId": session, "uuid": "u", "parentUuid": None, "timestamp": TIME}
    prompt = line | {"type": "user", "cwd": "/app", "message": {"content": "Go."}}
    _, *work = claude(("Edit", {"file_path": "/app/tests/src/a.py"}, None))
    aside = line | {"cwd": "/app/tests", "isSidechain": True, "agentId": "a1"}
    (tmp_path / f"{session}.jsonl").write_bytes(jsonl([prompt]))
    (tmp_path / "agent-a1.jsonl").write_bytes(jsonl(aside | each for each in work))
    assert rows_of(tmp_path) == [edit("tests/src/a.py")]
    [use] = filter(None, (each["payload"].get("tool_use") for each in converted(tmp_path)))
    assert use["paths"] == ["tests/src/a.py"]


def test_codex():
    ran = {"type": "command_execution", "command": "/bin/bash -lc 'make test'"}
    items = [
        ran | {"status": "failed", "exit_code": 2},
        ran | {"status": "declined", "exit_code": -1},
        {"type": "file_change", "changes": [{"path": "/app/a"}, {"path": "b"}]},
        {"type": "collab_tool_call", "tool": "wait"},
        {"type": "mcp_tool_call", "server": "fs", "tool": "write", "arguments": {"path": "a"}},
    ]
    events = [{"type": "item.completed", "item": i | {"id": str(n)}} for n, i in enumerate(items)]
    assert calls_of([*example("codex")[:2], *events], "codex") == [
        shell("make test", 2),
        shell("make test"),
        edit("/app/a", "b"),
        ("agent", None, None, None),
        ("other", None, None, None),
    ]


def rollout(*lines):
    head = [("session_meta", {"id": "t", "cwd": "/app"}), ("event_msg", {"type": "task_started"})]
    return [{"timestamp": TIME, "type": type, "payload": rest} for type, rest in [*head, *lines]]


def asked(tool, arguments, id="c"):
    stated = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return "response_item", {
        "type": "function_call",
        "call_id": id,
        "name": tool,
        "arguments": stated,
    }


def output(text="", id="c"):
    return "response_item", {"type": "function_call_output", "call_id": id, "output": text}


def patched(id, *paths, success=True, **change):
    changes = {path: {"type": "update", "unified_diff": "-x\n+y", **change} for path in paths}
    end = {"type": "patch_apply_end", "call_id": id, "success": success, "changes": changes}
    return "event_msg", end


def ran(command, exit_code, **more):
    item = {"type": "CommandExecution", "id": "exec-1", "command": ["bash", "-c", command]}
    return "event_msg", {"type": "item_completed", "item": item | {"exit_code": exit_code} | more}


SCRIPT = asked("exec", "await tools.apply_patch(patch);")
ROLLOUTS = {
    "code in the heading": (
        [
            asked("shell_command", {"command": "make"}),
            output("Exit code: 0\nOutput:\nExit code: 4"),
        ],
        [shell("make", 0)],
    ),
    "code in JSON": (
        [asked("shell", {"command": ["rg", "a b"]}), output('{"metadata":{"exit_code":1}}')],
        [shell("rg 'a b'", 1)],
    ),
    "a patch has no code": (
        [asked("apply_patch", PATCH), output('{"metadata":{"exit_code":0}}')],
        [edit("a.py", "b.py")],
    ),
    "a turn in another folder": (
        [("turn_context", {"cwd": "/app/src"}), asked("apply_patch", {"input": PATCH})],
        [edit("src/a.py", "src/b.py")],
    ),
    "a patch as a command": (
        [asked("shell", {"command": f"cd x && apply_patch <<E\n{PATCH}\nE", "workdir": "/app/w"})],
        [("edit", f"cd x && apply_patch <<E\n{PATCH}\nE", ("w/x/a.py", "w/x/b.py"), None)],
    ),
    "the patches of a script": (
        [
            SCRIPT,
            patched("exec-1", "/app/a"),
            patched("exec-2", "/app/b", move_path="/c"),
            output(),
        ],
        [edit("a", "b", "/c")],
    ),
    "a patch after the result": ([SCRIPT, output(), patched("exec-1", "/app/a")], [edit("a")]),
    "a patch without a call": ([patched("exec-1", "/app/a")], [edit("a")]),
    "a script that does several things": (
        [SCRIPT, ran("a", 0), patched("exec-2", "/app/p"), ran("b", 2), ran("c", 0), output()],
        [("edit", "a\nb\nc", ("p",), 2)],
    ),
    "a script that outlasts the wait for it": (
        [SCRIPT, *(patched(f"exec-{n}", f"/app/{n}") for n in range(205))],
        [edit(*map(str, range(205)))],
    ),
    "a script that shows nothing": ([SCRIPT, output("Script completed")], [NOTHING]),
    "the user's own command": ([SCRIPT, output(), ran("ls", 1, source="user_shell")], [NOTHING]),
    "a slow command": (
        [
            asked("exec_command", {"cmd": "make"}),
            output("Process running with session ID 7\nOutput:\n"),
            asked("write_stdin", {"session_id": 7}, "d"),
            output("Process exited with code 2\nOutput:\n", "d"),
        ],
        [shell("make", 2), shell(None, 2)],
    ),
}


@pytest.mark.parametrize(("lines", "expected"), ROLLOUTS.values(), ids=ROLLOUTS)
def test_codex_session(lines, expected):
    assert calls_of(rollout(*lines), "codex-session") == expected


def test_the_event_of_a_script_says_what_it_did():
    events = rollout(SCRIPT, patched("exec-1", "/app/a", success=False), ran("make", 0), output())
    common = converted(jsonl(events), "codex-session")
    payloads = {event["kind"]: event["payload"] for event in common}
    use, result = (
        payloads["agent.tool_use"]["tool_use"],
        payloads["agent.tool_result"]["tool_result"],
    )
    assert (use["category"], use["command"], use["paths"]) == ("edit", "make", ["a"])
    assert (result["exit_code"], result["is_error"]) == (0, True)
    assert [event["sequence"] for event in common] == list(range(1, len(common) + 1))
    assert "runwire.call_detail" not in payloads


def test_gemini_cli_session():
    def call(id, name, args, output=""):
        result = [{"functionResponse": {"response": {"output": output}}}]
        return {"id": id, "name": name, "args": args, "status": "success", "result": result}

    calls = [
        call("a", "write_file", {"file_path": "/other/a"}),
        call("b", "replace", {"file_path": "/home/app/src/b"}),
        call("c", "run_shell_command", {"command": "x"}, "Exit Code: 2\nProcess Group PGID: 1"),
        call("d", "run_shell_command", {"command": "y"}, "Output: .\nExit Code: 3\nand more"),
    ]
    head = {"sessionId": "s", "projectHash": sha256(b"/home/app").hexdigest(), "startTime": TIME}
    reply = {"type": "gemini", "id": "m", "timestamp": TIME, "content": "", "toolCalls": calls}
    expected = [edit("/other/a"), edit("src/b"), shell("x", 2), shell("y")]
    assert calls_of([head | {"lastUpdated": TIME}, reply], "gemini-cli-session") == expected


def test_opencode():
    def use(tool, input, exit):
        state = {"status": "completed", "input": input, "metadata": {"exit": exit}}
        part = {"id": tool, "tool": tool, "state": state}
        return {"type": "tool_use", "sessionID": "s", "part": part}

    events = [use("bash", {"command": "ls"}, 0), use("apply_patch", {"patchText": PATCH}, 1)]
    assert calls_of(events, "opencode") == [shell("ls", 0), edit("a.py", "b.py")]


@pytest.mark.parametrize(
    ("is_error", "more", "exit_code"),
    [(True, {}, 3), (False, {}, None), (False, {"structuredContent": {"exit_code": 0}}, 0)],
)
def test_pi(is_error, more, exit_code):
    call = {"toolCallId": "c", "toolName": "bash"}
    result = {"content": [{"text": "no\n\nCommand exited with code 3"}], **more}
    events = [
        {"type": "session", "id": "s", "cwd": "/app", "timestamp": TIME},
        call | {"type": "tool_execution_start", "args": {"command": "ls"}},
        call | {"type": "tool_execution_end", "result": result, "isError": is_error},
        {"type": "tool_execution_start", "toolName": "edit", "args": {"path": "/app/a"}},
    ]
    assert calls_of(events, "pi") == [shell("ls", exit_code), edit("a")]


def test_agent_code():
    start = example("agent-code")[0] | {"cwd": "/app"}
    call = {"type": "tool_call", "tool": "FileWrite", "input": {"file_path": "/app/a"}, "turn": 1}
    assert calls_of([start, call], "agent-code") == [edit("a")]


def test_productize_tells_arguments_late_and_no_true_exit_code():
    start = example("productize")[0]

    def update(kind, id, state, **block):
        update = {"kind": kind, "tool_call_id": id, "tool_call_state": state, "blocks": [block]}
        return start | {"kind": "session.update", "payload": {"index": 0, "update": update}}

    events = [
        start | {"payload": {"workspace_root": "/app"}},
        update("tool_call_started", "a", "pending", type="tool_use", name="Edit"),
        update("tool_call_updated", "a", "completed", type="diff", file_path="/app/a"),
        update("tool_call_started", "b", "pending", type="tool_use", name="Bash"),
        *[update("tool_call_updated", "b", "pending", type="tool_use", input={"command": "ls"})]
        * 2,
        update("tool_call_updated", "b", "failed", type="terminal_output", exit_code=0),
    ]
    assert calls_of(events, "productize") == [edit("a"), shell("ls")]


def test_a_stream_that_was_converted_without_these_fields_still_has_them():
    common = converted(jsonl(example("codex")))
    for event in common:
        for name in ("category", "command", "paths"):
            event["payload"].get("tool_use", {}).pop(name, None)
    assert rows_of(jsonl(common)) == [edit("invoice.py"), shell("make test", 0)]


def test_the_kind_of_an_acp_call_is_its_category():
    payload = {"tool_call_id": "c", "kind": "execute", "raw_input": {"command": "ls"}}
    event = converted(jsonl(example("codex")))[0] | {"app": "other", "kind": "agent.tool_use"}
    assert rows_of(jsonl([event | {"payload": payload}])) == [shell("ls")]


def test_only_content_gives_text_and_never_to_the_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    logs = tmp_path / ".codex/sessions"
    logs.mkdir(parents=True)
    events = rollout(SCRIPT, ran("s3cret", 0), patched("exec-2", "/app/s3cret"), output())
    events[0]["payload"] |= {"timestamp": TIME, "originator": "x", "cli_version": "1"}
    (logs / "rollout-t.jsonl").write_bytes(jsonl(events))
    expected = [("edit", "s3cret", ("s3cret",), 0)]
    with ThreadPoolExecutor(1) as executor:
        for _ in ("cold", "warm"):
            assert rows_of(logs) == rows_of(logs, executor=executor) == expected
            [row] = runwire.summarize_rows("calls", logs)
            assert type(row) is runwire.CallRow
    [cache] = (tmp_path / "cache").rglob("*.sqlite3")
    trace = b"".join(runwire.convert(logs, "otlp", on_error=[].append))
    assert b"s3cret" not in cache.read_bytes() + trace


def test_content_is_only_for_calls():
    with pytest.raises(runwire.RunwireError, match="for the rows of calls"):
        runwire.summarize_rows("runs", b"", content=True)


@pytest.mark.slow
def test_commands_and_paths_stay_text_in_every_format(tmp_path):
    text = '=HYPERLINK("x")\n::error::\x1b[2J | `a`'
    calls = ("Bash", {"command": text}, "Exit code -1"), ("Edit", {"file_path": text}, None)
    (path := tmp_path / "run.jsonl").write_bytes(jsonl(claude(*calls)))

    def printed(format):
        options = ("--rows", "calls", "--content", "--catalog", "claude-code", "--format", format)
        out = cli("summary", *options, path).stdout
        assert "\x1b" not in out and "\n::" not in out
        return out

    first, second = csv.DictReader(io.StringIO(printed("csv")))
    assert (first["command"][:3], first["exit_code"], first["paths"]) == ("'=H", "-1", "")
    assert json.loads(second["paths"]) == [text]
    assert json.loads(printed("json"))["rows"][0]["command"] == text
    assert len(printed("text").splitlines()) == 3
    assert {len(re.findall(r"(?<!\\)\|", row)) for row in printed("markdown").split("\n")} == {9, 0}
    assert "--content is for --rows calls" in cli("summary", "--content", path).stderr


@pytest.mark.parametrize(
    ("policy", "call", "passes"),
    [
        ("edits-in-src", ("Edit", {"file_path": "/app/src/a.py"}, None), True),
        ("edits-in-src", ("Edit", {"file_path": f"{ROOT}/src/a.py"}, None), True),
        ("edits-in-src", ("Read", {"file_path": "/app/a.py"}, None), True),
        ("edits-in-src", ("Edit", {"file_path": "/app/src/../a.py"}, None), False),
        ("edits-in-src", ("Edit", {"file_path": "/app/src2/a.py"}, "failed"), False),
        ("edits-in-src", ("Edit", {}, None), False),
        ("tests-were-run", ("Bash", {"command": "cd a && pytest -q"}, None), True),
        ("tests-were-run", ("Bash", {"command": "ls\nmake test"}, "Exit code 2"), True),
        ("tests-were-run", ("Bash", {"command": "make test"}, "Denied"), False),
        ("tests-were-run", ("Bash", {"command": "cat pytest.ini; make tests"}, None), False),
        ("tests-were-run", ("Edit", {}, None), False),
    ],
)
def test_the_policies_of_the_guide(policy, call, passes):
    require("jq")
    guide = (ROOT / "docs/ci.md").read_text()
    program = re.search(rf'(?s)title="{policy}.jq"\n(.*?)```', guide)[1]
    rows = runwire.summarize_rows("calls", jsonl(claude(call)), "claude-code", content=True)
    document = json.dumps({"rows": list(map(vars, rows))}).encode()
    command = ["env", f"PWD={ROOT}", "jq", "-e", program]
    done = subprocess.run(command, input=document, capture_output=True)
    assert done.returncode == (0 if passes else 1)


@pytest.mark.parametrize(
    ("tool", "arguments", "paths"),
    [
        ("shell", {"command": ["apply_patch", "*** Add File: ann's.md\n+x"]}, ("ann's.md",)),
        ("read_many_files", {"paths": [".env"], "include": ["src/*.py"]}, (".env", "src/*.py")),
    ],
)
def test_paths_in_lists(tool, arguments, paths):
    assert describe(ToolCall("c", tool, arguments), "/app").paths == paths


@pytest.mark.parametrize(
    ("output", "has_failed"),
    [
        ("Output: an old log:\nExit Code: 1\nall fine now\nProcess Group PGID: 7", False),
        ("Output: no\nExit Code: 1\nProcess Group PGID: 7\n\nA hook's remark", True),
        ("Output: Exit\nExit Code: 2\nSignal: (none)\nfine\nExit Code: 0", False),
    ],
)
def test_only_gemini_clis_own_lines_tell_a_failure(output, has_failed):
    assert states_failure(output) == has_failed
