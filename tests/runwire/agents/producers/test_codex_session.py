"""Made-up rollouts, whose true figures can be read off the helpers' arguments."""

import json
from datetime import datetime

import genai_prices
import pytest

import runwire
from runwire.agents.producers.base import Detail
from runwire.agents.reading.streams import StreamReader
from tests.support import cli, jsonl

SCRIPT = "Wall time 0.1 seconds\nOutput:\n"


def event(type, **fields):
    return "event_msg", {"type": type, **fields}


def item(type, **fields):
    return "response_item", {"type": type, **fields}


def call(output, tool="exec_command", *between):
    asked = item("function_call", call_id="c", name=tool, arguments="{}")
    return [asked, *between, item("function_call_output", call_id="c", output=output)]


def counted(total, last, **more):
    usages = {"total_token_usage": total, "last_token_usage": last}
    info = {name: {"input_tokens": n, "output_tokens": 1, **more} for name, n in usages.items()}
    return event("token_count", info=info)


def turn(name, *lines, model="gpt-5"):
    return [
        event("task_started", turn_id=name),
        ("turn_context", {"model": model, "cwd": "/w"}),
        *lines,
        event("task_complete", turn_id=name, last_agent_message="Done."),
    ]


def rollout(folder, thread, lines, day=1, **meta):
    time = f"2026-12-{day:02}T10:00:00Z"
    head = {"id": thread, "timestamp": time, "cwd": "/w", "originator": "x", "cli_version": "1"}
    lines = [("session_meta", head | meta), *lines]
    path = folder / f"rollout-{thread}.jsonl"
    path.write_bytes(jsonl({"timestamp": time, "type": t, "payload": p} for t, p in lines))
    return path


def summary(folder, *lines, **options):
    (run,) = runwire.summarize(rollout(folder, "p", turn("t", *lines, **options)))
    return run


def inputs(source):
    return {run.run_id: run.input_tokens for run in runwire.summarize(source)}


def inputs_by_day(source):
    groups = runwire.summarize_by("day", source, timezone="UTC").groups
    return {int(group.key[-2:]): (group.input_tokens, group.tool_calls) for group in groups}


@pytest.mark.parametrize(
    "output",
    [
        "apply_patch verification failed: no such lines in a.py",
        "write_stdin failed: Unknown process id 7",
        'exec_command failed for `echo Rejected("x")`: CreateProcess { message: "No such file" }',
        "execution error: Io(Os { code: 2 })",
        "failed to parse function arguments: missing field `cmd`",
        "unsupported call: grep",
        "Agent depth limit reached. Solve the task yourself.",
        "agent with id 0199 not found",
        "request_user_input is unavailable in Default mode",
        "unsupported custom tool call: apply_patch",
        "collab spawn failed: agent thread limit reached",
        "lookup failed: no such table",
        "aborted",
        "Wall time: 2.0 seconds\naborted by user",
        "Exit code: 2\nWall time: 1 seconds\nOutput:\npatch rejected by user",
        '{"output":"","metadata":{"exit_code":1}}',
        f"Script completed\n{SCRIPT}Exit code: 1\nWall time: 1 seconds\nOutput:\n",
        f"Script failed\n{SCRIPT}Script error:\nReferenceError: x is not defined",
        f'Script completed\n{SCRIPT}{"." * 500}{{"wall_time_seconds":0.5,"exit_code":2}}',
    ],
)
def test_a_call_fails_in_the_words_of_its_output(tmp_path, output):
    run = summary(tmp_path, *call(output, "lookup" if output.startswith("lookup") else "shell"))
    assert (run.tool_calls, run.tool_failures, run.denials) == (1, 1, 0)


@pytest.mark.parametrize(
    "output",
    [
        "exec command rejected by user",
        "patch rejected: writing outside of the project",
        "user rejected MCP tool call",
        'exec_command failed: SandboxDenied { message: "read-only" }',
        'exec_command failed for `a\nb`: CreateProcess { message: "Rejected(\\"no\\")" }',
        'exec_command failed: CreateProcess { message: "Codex(Sandbox(Denied { output: 1 }))" }',
        "failed in sandbox LinuxSeccomp with execution error: sandbox denied exec error",
        "approval policy is Never; reject command",
        [
            {"type": "input_text", "text": f"Script failed\n{SCRIPT}"},
            {"type": "input_text", "text": "Script error:\npatch rejected by user"},
        ],
    ],
)
def test_a_call_is_denied_in_the_words_of_its_output(tmp_path, output):
    run = summary(tmp_path, *call(output))
    assert (run.tool_calls, run.tool_failures, run.denials) == (1, 1, 1)


@pytest.mark.parametrize(
    "output",
    [
        "Exit code: 0\nWall time: 1 seconds\nOutput:\napply_patch verification failed: x",
        "Process running with session ID 4\nOutput:\nExit code: 1\n",
        f"Script completed\n{SCRIPT}Script failed\nexec command rejected by user",
        f'Script completed\n{SCRIPT}{{"wall_time_seconds":0.5,"exit_code":0}}',
        f"Script running with cell ID 3\n{SCRIPT}",
        f"Script completed\n{SCRIPT}Exit code: 1\nis what the log says",
        "aborted builds: 3",
        "tests failed: 0",
    ],
)
def test_what_a_tool_only_prints_is_no_failure(tmp_path, output):
    run = summary(tmp_path, *call(output))
    assert (run.tool_calls, run.tool_failures, run.denials) == (1, 0, 0)


@pytest.mark.parametrize("output", ["patch rejected by user", ""])
def test_a_denial_is_told_once(tmp_path, output):
    declined = event("patch_apply_end", call_id="c", success=False, status="declined")
    run = summary(tmp_path, *call(output, "apply_patch", declined))
    assert (run.tool_failures, run.denials) == (1, 1)
    converted = b"\n".join(runwire.convert(tmp_path, "runtime-events"))
    assert converted.count(b'"kind":"agent.permission_denied"') == 1


@pytest.mark.parametrize(("status", "failures"), [("completed", 0), ("failed", 1)])
def test_an_image_is_one_call_whose_price_is_unknown(tmp_path, status, failures):
    ended = event("image_generation_end", call_id="i", status=status)
    made = item("image_generation_call", id="i", status=status)
    run = summary(tmp_path, ended, made, counted(5, 5))
    assert (run.tool_calls, run.tool_failures) == (1, failures)
    assert ("cost_usd" in run.lower_bound) == (not failures)


@pytest.mark.parametrize(
    "started",
    [
        event("sub_agent_activity", event_id="c", agent_thread_id="s"),
        event("collab_agent_spawn_end", call_id="c", new_thread_id="s"),
    ],
)
def test_legacy_history_tells_of_a_missing_sub_agent(tmp_path, started):
    assert "input_tokens" in summary(tmp_path, started, counted(5, 5)).lower_bound
    rollout(tmp_path, "s", turn("u", counted(7, 7)), parent_thread_id="p")
    (run,) = runwire.summarize(tmp_path)
    assert (run.input_tokens, run.lower_bound) == (12, ())


def price(model, **usage):
    when = datetime.fromisoformat("2026-12-01T10:00:00Z")
    found = genai_prices.calc_price(
        genai_prices.Usage(**usage), model, genai_request_timestamp=when
    )
    return float(found.total_price)


@pytest.mark.parametrize("has_records", [False, True])
def test_cache_writes_have_their_own_price(tmp_path, has_records):
    line = counted(9000, 9000, cache_write_input_tokens=8000)
    usage = line[1]["info"]["last_token_usage"]
    record = [("token_usage_record", {"response_id": "r", "usage": usage})] * has_records
    run = summary(tmp_path, *record, line, model="gpt-6-astra")
    tokens = {"input_tokens": 9000, "output_tokens": 1}
    assert run.cost_usd == pytest.approx(price("gpt-6-astra", **tokens, cache_write_tokens=8000))
    assert run.cost_usd > price("gpt-6-astra", **tokens)


def test_a_search_is_paid_for_once(tmp_path):
    calls = [item("web_search_call", action={"type": type}) for type in ("search", "open_page")]
    run = summary(tmp_path, *calls, counted(100, 100), counted(300, 200))
    tokens = {"input_tokens": 300, "output_tokens": 2}
    assert run.cost_usd == pytest.approx(price("gpt-5", **tokens, web_searches=1))
    assert run.cost_usd > price("gpt-5", **tokens)


PARENT = turn("t", counted(100, 100), *call("ok"), item("web_search_call"), counted(300, 200))
SPAWNED = {"source": {"subagent": {"thread_spawn": {"parent_thread_id": "p"}}}}
FORKED = {"forked_from_id": "p"}


@pytest.mark.parametrize(
    ("head", "meta"),
    [([], FORKED), ([], SPAWNED), ([], SPAWNED | FORKED), ([("session_meta", {"id": "p"})], {})],
)
@pytest.mark.parametrize("child", ["a", "z"])
def test_a_replay_leaves_usage_and_calls_on_their_own_day(tmp_path, child, head, meta):
    rollout(tmp_path, "p", PARENT)
    rollout(tmp_path, child, [*head, *PARENT, *turn("u", counted(340, 40))], day=2, **meta)
    assert inputs_by_day(tmp_path) == {1: (300, 2), 2: (40, 0)}


def test_so_does_one_of_requests_with_ids(tmp_path):
    usage = {"input_tokens": 50, "output_tokens": 1}
    lines = turn("t", ("token_usage_record", {"response_id": "r", "usage": usage}))
    rollout(tmp_path, "p", lines)
    rollout(tmp_path, "z", [*lines, *turn("u", counted(57, 7))], day=2, **SPAWNED, **FORKED)
    assert inputs_by_day(tmp_path)[1] == (50, 0)


@pytest.mark.parametrize("has_parent", [True, False])
def test_sub_agents_with_equal_counts_each_count(tmp_path, has_parent):
    if has_parent:
        rollout(tmp_path, "p", turn("t", counted(70, 70)))
    for thread in "ab":
        rollout(tmp_path, thread, turn("u", counted(70, 70)), **SPAWNED)
    assert inputs(tmp_path) == {"p": 210 if has_parent else 140}


@pytest.mark.parametrize("has_parent", [True, False])
def test_so_do_those_that_replay_their_parent_first(tmp_path, has_parent):
    if has_parent:
        rollout(tmp_path, "p", PARENT)
    for thread in "ab":
        rollout(tmp_path, thread, [*PARENT, *turn(thread, counted(340, 40))], **SPAWNED, **FORKED)
    (run,) = runwire.summarize(tmp_path)
    assert (run.input_tokens, "input_tokens" in run.estimated) == (380, not has_parent)


def test_a_replay_ends_where_own_work_begins(tmp_path):
    rollout(tmp_path, "p", turn("t", counted(100, 100), counted(300, 200), counted(350, 50)))
    rollout(
        tmp_path, "s", turn("t", counted(200, 200), counted(300, 100), counted(350, 50)), **SPAWNED
    )
    assert inputs(tmp_path) == {"p": 700}


def test_forks_of_forks_come_to_the_same_in_any_order(tmp_path):
    second = [*PARENT, *turn("u", counted(340, 40))]
    paths = [
        rollout(tmp_path, "p", PARENT),
        rollout(tmp_path, "b", second, **FORKED),
        rollout(tmp_path, "a", [*second, *turn("v", counted(345, 5))], forked_from_id="b"),
    ]
    for order in (paths, paths[::-1]):
        runs = json.loads(cli("summary", "--format", "json", *order).stdout)["runs"]
        assert {run["run_id"]: run["input_tokens"] for run in runs} == {"p": 300, "b": 40, "a": 5}


def test_threads_that_name_each_other_lose_nothing(tmp_path):
    rollout(tmp_path, "p", PARENT, forked_from_id="q")
    rollout(tmp_path, "q", PARENT, **FORKED)
    assert sum(filter(None, inputs(tmp_path).values())) == 300


@pytest.mark.parametrize("start", [0, 4])
def test_a_file_saved_twice_counts_once(tmp_path, start):
    lines = rollout(tmp_path, "p", PARENT).read_bytes().splitlines(keepends=True)
    (tmp_path / "copy.jsonl").write_bytes(b"".join(lines[start:]))
    found = inputs(tmp_path)
    assert found["p"] == sum(filter(None, found.values())) == 300


def test_a_compaction_that_a_fork_replays_counts_once(tmp_path):
    work = turn("t", counted(100, 100), ("compacted", {"message": ""}), counted(150, 50))
    rollout(tmp_path, "p", work)
    rollout(tmp_path, "f", work, day=2, forked_from_id="p")
    assert {run.run_id: run.compactions for run in runwire.summarize(tmp_path)} == {"p": 1, "f": 0}


@pytest.mark.parametrize("output", ['{"job":"lint","exit_code":1}', "Exit code: 3\nmeans missing"])
@pytest.mark.parametrize("tool", ["mcp__ci__get_job", "read_file"])
def test_an_exit_code_is_only_data_where_no_command_ran(tmp_path, output, tool):
    assert summary(tmp_path, *call(output, tool)).tool_failures == 0


def test_convert_holds_a_script_back_no_longer_than_its_turn(tmp_path):
    script = item("custom_tool_call", call_id="c", name="exec", input="await sleep()")
    lines = [event("task_started", turn_id="t"), script, event("turn_aborted"), *turn("u")]
    asked = []

    def live():
        for line in rollout(tmp_path, "p", lines).read_bytes().splitlines(keepends=True):
            asked.append(line)
            yield line

    next(line for line in runwire.convert(live()) if b'"agent.tool_use"' in line)
    assert b"turn_aborted" in asked[-1]


def activity(kind):
    told = {"type": "SubAgentActivity", "id": kind, "kind": kind, "agent_thread_id": "s"}
    return event("item_completed", item=told)


@pytest.mark.parametrize(
    ("heard", "lines", "reason", "is_whole"),
    [
        ([], 4, None, True),
        ([], 3, "sub-agent still running", False),
        ([activity("completed")], 3, None, False),
        ([activity("completed"), activity("interacted")], 3, "sub-agent still running", False),
    ],
)
def test_a_sub_agent_whose_file_ends_in_mid_turn(tmp_path, heard, lines, reason, is_whole):
    rollout(tmp_path, "p", turn("t", activity("started"), *heard, counted(100, 100)))
    rollout(tmp_path, "s", turn("u", counted(7, 7))[:lines], parent_thread_id="p")
    (run,) = runwire.summarize(tmp_path)
    assert (run.reason, run.input_tokens) == (reason, 107)
    assert ("input_tokens" not in run.lower_bound) == is_whole


def numbered(path):
    lines = map(json.loads, path.read_bytes().splitlines())
    path.write_bytes(jsonl(line | {"ordinal": n} for n, line in enumerate(lines)))
    return path


@pytest.mark.parametrize("form", ["numbered", "numbered, sub-agent first", "legacy"])
def test_a_session_and_its_sub_agent_can_be_joined_in_one_file(tmp_path, form):
    own = turn("t", *call("ok"), counted(100, 100))
    own[-1] = event("turn_aborted")
    parent = rollout(tmp_path, "p", own)
    inherited = [("session_meta", {"id": "p"}), *own[:-1]]
    meta = {"parent_thread_id": "p"}
    if form != "legacy":
        meta["subagent_history_start_ordinal"] = len(inherited) + 1
    files = [parent, rollout(tmp_path, "s", [*inherited, *turn("u", counted(107, 7))], **meta)]
    if form != "legacy":
        files = list(map(numbered, files[::-1] if "first" in form else files))
    joined = b"".join(file.read_bytes() for file in files)
    for source in (joined, b"".join(runwire.convert(joined, on_error=lambda error: None))):
        [run] = runwire.summarize(source)
        assert (run.outcome, run.input_tokens, run.tool_calls) == ("cancelled", 107, 1)


def test_a_sub_agent_of_a_sub_agent_needs_no_file_name(tmp_path):
    inherited = [("session_meta", {"id": "s", "parent_thread_id": "p"}), *call("ok")]
    meta = {"parent_thread_id": "s", "subagent_history_start_ordinal": len(inherited) + 1}
    path = numbered(rollout(tmp_path, "n", [*inherited, *turn("u", counted(7, 7))], **meta))
    [run] = runwire.summarize(path.read_bytes())
    assert (run.run_id, run.input_tokens, run.tool_calls) == ("s", 7, 0)


@pytest.mark.parametrize("order", ["pf", "fp", "ppf", "spf"])
def test_older_rollouts_can_be_joined_in_any_order(tmp_path, order):
    own = turn("t", counted(200, 200), counted(500, 300))
    parent = rollout(tmp_path, "p", own)
    replay = [("session_meta", {"id": "p"}), *own]
    stopped = [*turn("u", counted(540, 40))[:-1], event("turn_aborted")]
    files = {
        "p": parent.read_bytes().replace(b"10:00:00", b"09:00:00", 1),
        "f": rollout(tmp_path, "f", replay + stopped, 3, forked_from_id="p").read_bytes(),
        "s": rollout(tmp_path, "s", turn("v", counted(7, 7)), 2, parent_thread_id="p").read_bytes(),
    }
    runs = runwire.summarize(b"".join(map(files.get, order)))
    assert {run.run_id: (run.outcome, run.input_tokens) for run in runs} == {
        "p": ("succeeded", 507 if "s" in order else 500),
        "f": ("cancelled", 40),
    }


def test_a_session_has_ended_though_its_sub_agent_is_last_in_the_file(tmp_path):
    files = [
        rollout(tmp_path, "p", turn("t")),
        rollout(tmp_path, "s", turn("u"), parent_thread_id="p"),
    ]
    reader = StreamReader(None, None, Detail.TRACE)
    steps = reader.steps_of(b"".join(numbered(file).read_bytes() for file in files))
    assert [reader.all_ended for step in steps if step.text] == [False] * 3 + [True] * 5


def test_a_replayed_compaction_counts_once_after_the_last_request_too(tmp_path):
    first = turn("t1", counted(100, 100), ("compacted", {"message": "so far"}))
    rollout(tmp_path, "p", first)
    fork = rollout(tmp_path, "f", [*first, *turn("t2", counted(130, 30))], 2, forked_from_id="p")
    fork.write_text(
        fork.read_text().replace('00Z", "type": "compacted', '09Z", "type": "compacted')
    )
    assert sum(run.compactions for run in runwire.summarize(tmp_path)) == 1


def test_a_replay_with_old_times_is_no_original(tmp_path):
    first = turn("t1", *call("ok"), counted(100, 100))
    rollout(tmp_path, "f", first, forked_from_id="p")
    parent = rollout(tmp_path, "p", first)
    later = {"timestamp": "2026-12-09T10:00:00Z", "type": "event_msg", "payload": {"type": "x"}}
    parent.write_bytes(parent.read_bytes() + jsonl([later]))
    assert {run.run_id: run.tool_calls for run in runwire.summarize(tmp_path)} == {"p": 1, "f": 0}


@pytest.mark.parametrize("step", [1, -1])
def test_a_fork_does_not_take_the_nested_sub_agent_of_its_parent(tmp_path, step):
    first = turn("t1", event("collab_agent_spawn_end", new_thread_id="s"), counted(100, 100))
    files = [
        rollout(tmp_path, "p", first),
        rollout(tmp_path, "s", turn("t2", counted(20, 20)), parent_thread_id="p"),
        rollout(tmp_path, "n", turn("t3", counted(3, 3)), parent_thread_id="s"),
        rollout(tmp_path, "f", [*first, *turn("t4", counted(107, 7))], 2, forked_from_id="p"),
    ]
    assert inputs(files[::step]) == {"p": 123, "f": 7}
