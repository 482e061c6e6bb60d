"""Claude Code logs, written line by line, so that the true figures are those given to `reply`."""

import itertools

import pytest

import runwire
from runwire.input.blocks import MAX_LINE_BYTES
from runwire_cli import redact
from tests.runwire.redaction.recorded import redacted
from tests.support import cli, jsonl

RANDOM_ID = "msg_01Qk7TzR4bVn8WcYe2HsLd5J"
_numbers = itertools.count()


def line(type, **fields):
    n = next(_numbers)
    time = f"2026-03-01T{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}Z"
    common = {"uuid": f"u{n}", "parentUuid": None, "cwd": "/shop", "version": "2.1.300"}
    return {"type": type, "timestamp": time, **common, **fields}


def user(content="Go.", **fields):
    return line("user", message={"role": "user", "content": content}, **fields)


def result(call, **fields):
    return user([{"type": "tool_result", "tool_use_id": call, "content": "ok"}], **fields)


def reply(id, tokens=100, said="Done.", *, call=None, stop="", **fields):
    block = {"type": "text", "text": said}
    if call:
        block = {"type": "tool_use", "id": call, "name": "Agent", "input": {}}
    message = {"id": id, "model": "claude-sonnet-4-5", "role": "assistant", "content": [block]}
    message["usage"] = {"input_tokens": tokens, "output_tokens": 1}
    message["stop_reason"] = ("tool_use" if call else "end_turn") if stop == "" else stop
    return line("assistant", message=message, **fields)


def log(home, events, session="a", agent=None):
    id = f"{session * 8}-0000-4000-8000-000000000000"
    path = home / "projects/-shop" / (f"{id}/subagents/agent-{agent}" if agent else id)
    path.parent.mkdir(parents=True, exist_ok=True)
    own = {"sessionId": id} | ({"isSidechain": True, "agentId": agent} if agent else {})
    path.with_suffix(".jsonl").write_bytes(jsonl(event | own for event in events))
    return home


def inputs(home):
    return [run.input_tokens for run in runwire.summarize(home)]


@pytest.mark.parametrize("id", ["relay", "", "msg_" + "0" * 24, RANDOM_ID])
@pytest.mark.parametrize("fields", [{}, {"requestId": "req"}])
def test_replies_with_one_id_each_count_and_their_copies_do_not(tmp_path, id, fields):
    def exchange(tokens):
        return [
            user(),
            reply(id, tokens, stop="tool_use", **fields),
            reply(id, tokens, call=f"c{tokens}", **fields),
            result(f"c{tokens}"),
            reply(id, tokens, call=f"d{tokens}", **fields),
            result(f"d{tokens}"),
            reply(id, tokens + 1, **fields),
        ]

    first = exchange(10) + exchange(200)
    log(tmp_path, first + first[-3:])
    log(tmp_path, first, agent="aside")
    log(tmp_path, first + exchange(3000), "b")
    log(tmp_path, exchange(40_000), "c")
    assert inputs(tmp_path) == [21 + 401, 6001, 80_001]
    assert {run.outcome for run in runwire.summarize(tmp_path)} == {"succeeded"}


def test_equal_counts_are_no_evidence_of_a_copy(tmp_path):
    for session, agent in [("a", None), ("a", "x"), ("a", "y"), ("b", None)]:
        log(tmp_path, [user(), reply("relay"), user(), reply("relay")], session, agent)
    assert inputs(tmp_path) == [600, 200]


@pytest.mark.parametrize(("id", "fields"), [(RANDOM_ID, {}), ("m1", {"requestId": "req_1"})])
def test_a_copy_can_have_a_uuid_of_its_own(tmp_path, id, fields):
    log(tmp_path, [user(), reply(id, **fields)])
    log(tmp_path, [user(), reply(id, **fields), user(), reply("m2", 7)], "b")
    assert inputs(tmp_path) == [100, 7]


@pytest.mark.parametrize(("id", "early"), [("relay", 0), (RANDOM_ID, 0), (RANDOM_ID, 90)])
def test_an_early_count_is_of_the_same_reply(tmp_path, id, early):
    events = [user(), reply(id, early, call="c", stop=None), result("c"), reply(id, call="d")]
    assert inputs(log(tmp_path, events)) == [100]


def test_progress_can_repeat_only_the_last_line_of_a_reply(tmp_path):
    own = [user(), reply(RANDOM_ID, stop=None), reply(RANDOM_ID, call="c")]
    log(tmp_path, own, agent="x")
    log(tmp_path, [user(), line("progress", data={"agentId": "x", "message": own[-1]})])
    assert inputs(tmp_path) == [100]


def test_a_trace_has_the_id_that_the_log_states(tmp_path):
    log(tmp_path, [user(), reply("relay"), user(), reply("relay")])
    assert b"".join(runwire.convert(tmp_path, "otlp")).count(b'"relay"') == 2


def launch():
    about = {"status": "async_launched", "isAsync": True, "agentId": "x"}
    return [user(), reply("m1", call="c"), result("c", toolUseResult=about), reply("m2")]


def notification(status, task="x"):
    fields = f"<task-id>{task}</task-id>\n<status>{status}</status>"
    return f"<task-notification>\n{fields}\n</task-notification>"


def queue(operation, content=None, **fields):
    return line("queue-operation", operation=operation, content=content, **fields)


def attached(prompt):
    return line("attachment", attachment={"type": "queued_command", "prompt": prompt})


def message_to(agent):
    """The parent hears that `x` has ended, and then writes to an agent."""
    asking = reply("m3", call="e")
    asking["message"]["content"][0] |= {"name": "SendMessage", "input": {"to": agent}}
    return [user(notification("completed")), asking, result("e"), reply("m4")]


RUNNING, STOPPED = "sub-agent still running", "sub-agent stopped"
AT_WORK = [user(), reply("s1", call="d")]
POLLED = {"task": {"task_id": "x", "status": "completed"}}


@pytest.mark.parametrize(
    ("later", "own", "reason"),
    [
        ([], AT_WORK, RUNNING),
        ([], [], RUNNING),
        ([user(), reply("m3")], AT_WORK, RUNNING),
        ([user(notification("completed", "other")), reply("m3")], AT_WORK, RUNNING),
        ([line("cost-state", totalCostUSD=1)], AT_WORK, RUNNING),
        ([queue("enqueue", notification("killed"))], AT_WORK, STOPPED),
        ([], [*AT_WORK, user("[Request interrupted by user]")], STOPPED),
        ([], [*AT_WORK, result("d"), reply("s2")], None),
        ([user(notification("completed")), reply("m3")], [], None),
        ([user(notification("failed")), reply("m3")], AT_WORK, None),
        ([user(), attached(notification("completed")), reply("m3")], [], None),
        ([reply("m3", call="e"), result("e", toolUseResult=POLLED), reply("m4")], [], None),
        ([line("cost-state", totalCostUSD=1), user(), reply("m3")], AT_WORK, None),
        (message_to("x"), AT_WORK, RUNNING),
        (message_to("x"), [*AT_WORK, result("d"), reply("s2")], None),
        (message_to("someone"), AT_WORK, None),
    ],
)
def test_a_session_waits_for_its_background_sub_agent(tmp_path, later, own, reason):
    log(tmp_path, launch() + later)
    if own:
        log(tmp_path, own, agent="x")
    converted = b"\n".join(runwire.convert(tmp_path, "runtime-events"))
    redact.run([str(tmp_path / "projects")], f"{tmp_path}/safe/", False, None, MAX_LINE_BYTES)
    for source in (tmp_path / "projects", converted, tmp_path / "safe"):
        (run,) = runwire.summarize(source)
        assert (run.outcome, run.reason) == ("incomplete" if reason else "succeeded", reason)


@pytest.mark.parametrize(
    ("last", "outcome"),
    [
        (user("<command-message>review</command-message>"), "incomplete"),
        (user("Stop hook feedback:\nThe tests fail.", isMeta=True), "incomplete"),
        (user("<command-name>/exit</command-name>"), "succeeded"),
        (user("<local-command-stdout>Bye</local-command-stdout>"), "succeeded"),
    ],
)
def test_only_what_the_model_has_to_answer_opens_a_turn(tmp_path, last, outcome):
    [path] = log(tmp_path, [user(), reply("m1"), last]).rglob("*.jsonl")
    for source in (path, redacted(path.read_bytes(), None)):
        assert [run.outcome for run in runwire.summarize(source)] == [outcome]


@pytest.mark.parametrize(
    ("first", "is_cut"),
    [
        (reply("m0", parentUuid="gone"), True),
        (result("c", parentUuid="gone"), True),
        (user(parentUuid="in the session that this one resumes"), False),
    ],
)
def test_a_log_that_has_lost_its_head_has_lower_bounds(tmp_path, first, is_cut):
    (run,) = runwire.summarize(log(tmp_path, [first, reply("m1")]))
    assert ("input_tokens" in run.lower_bound) == is_cut


def test_the_head_can_be_in_another_file(tmp_path):
    events = [user(), reply("m0", parentUuid="u"), reply("m1", parentUuid="v")]
    log(tmp_path / "whole", events)
    (run,) = runwire.summarize(log(tmp_path / "tail", events[1:]).parent)
    assert (run.input_tokens, run.lower_bound) == (200, ())


def test_a_gateway_that_states_no_input_shows_its_replies_by_their_output(tmp_path):
    second = reply("m", 0, call="d")
    second["message"]["usage"]["output_tokens"] = 7
    (run,) = runwire.summarize(
        log(tmp_path, [user(), reply("m", 0, call="c"), result("c"), second])
    )
    assert run.output_tokens == 8


TYPED = "Mind the tests too."


@pytest.mark.parametrize(
    ("lines", "times"),
    [
        ([queue("remove", TYPED, reason="absorbed_mid_turn")], 1),
        ([queue("remove")], 1),
        ([queue("remove"), attached(TYPED)], 1),
        ([attached([{"type": "text", "text": TYPED}]), queue("remove", TYPED)], 1),
        ([queue("dequeue"), user(TYPED)], 1),
        ([queue("remove"), user(TYPED)], 1),
        ([queue("enqueue", TYPED), queue("remove"), queue("remove"), attached(TYPED)], 2),
        ([queue("popAll", TYPED)], 0),
    ],
)
def test_a_prompt_typed_in_mid_turn_is_shown_once(tmp_path, lines, times):
    events = [user(), reply("m1", call="c"), queue("enqueue", TYPED), result("c"), *lines]
    log(tmp_path, [*events, reply("m2")])
    cli("view", tmp_path / "projects", "--out", tmp_path / "run.html")
    transcript = (tmp_path / "run.html").read_text().partition("<h2>Prompts</h2>")[0]
    assert transcript.count(TYPED) == times


def cut(id, said, stop="max_tokens"):
    return [reply(id, said=said, stop=stop), user("Output token limit hit. Go on.", isMeta=True)]


LIMIT_ERROR = reply("e", said="Too long.", isApiErrorMessage=True, error="max_output_tokens")


@pytest.mark.parametrize(
    ("before", "answer"),
    [
        (cut("m1", "Sum"), "Summary."),
        (cut("m1", "Sum", stop=None), "Summary."),
        ([*cut("m1", "Su"), *cut("m2", "m")], "Summary."),
        ([*cut("m1", "Sum"), *cut("m2", "")], "Summary."),
        ([cut("m1", "Sum")[0], LIMIT_ERROR], "Summary."),
        ([*cut("m1", "Sum"), reply("last", said="", stop=None)], "Summary."),
        ([reply("m1", said="A", stop="max_tokens"), *cut("m1", "Sum")], "A\n\nSummary."),
        ([*cut("m1", "Sum"), user("Something else.")], "mary."),
        ([*cut("m1", "Sum"), reply("m2", call="c"), result("c")], "mary."),
        ([reply("m0", said="Early."), *cut("m1", "")], "mary."),
    ],
)
def test_an_answer_goes_on_after_the_output_limit(tmp_path, before, answer):
    assert runwire.answer(log(tmp_path, [user(), *before, reply("last", said="mary.")])) == answer


@pytest.mark.parametrize(
    ("typed", "later", "outcome"),
    [
        ("And the tax?", lambda: [], "incomplete"),
        ("And the tax?", lambda: [user("Be brief.", isMeta=True)], "incomplete"),
        ("And the tax?", lambda: [user("And the tax?"), reply("m2")], "succeeded"),
        ("/src/tax.py is wrong", lambda: [], "incomplete"),
        ("<task-notification></task-notification>", lambda: [], "incomplete"),
        (None, lambda: [], "incomplete"),
        (None, lambda: [user("<command-name>/model</command-name>")], "succeeded"),
        ("/clear", lambda: [], "succeeded"),
    ],
)
def test_a_prompt_that_has_left_the_queue_is_under_way(tmp_path, typed, later, outcome):
    lines = [user(), line("queue-operation", operation="enqueue", content=typed), reply("m1")]
    lines += [line("queue-operation", operation="dequeue"), *later()]
    [run] = runwire.summarize(log(tmp_path, lines))
    assert run.outcome == outcome


def after_call(tool, output, **fields):
    asked, answered = reply("m1", call="c"), result("c", **fields)
    asked["message"]["content"][0]["name"] = tool
    answered["message"]["content"][0] |= {"content": output, "is_error": output != "ok"}
    return jsonl([line | {"sessionId": "s"} for line in (user(), asked, answered, reply("m2"))])


REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


@pytest.mark.parametrize(
    ("output", "fields", "denials", "lower_bound"),
    [
        ("Claude requested permissions to write to /a, but you haven't granted it yet.", {}, 1, ()),
        ("Permission to use Bash with command git push has been denied.", {}, 1, ()),
        ("Exit code 1\nPermission to use the port was denied", {}, 0, ()),
        ("This command requires approval", {}, 1, ()),
        ("This Bash command contains multiple operations. The following part: rm", {}, 1, ()),
        ("In any other words", {"toolDenialKind": "permission-rule"}, 1, ()),
        ("ls in '/tmp' was blocked. For security, Claude Code may only list files", {}, 1, ()),
        ("PreToolUse:Bash hook error: no", {}, 0, ("denials",)),
        (REJECTED, {}, 0, ("denials",)),
        (REJECTED, {"toolCallEnded": "stopped_during_run"}, 0, ()),
        (REJECTED, {"permissionDecision": {"decision": "reject"}}, 1, ()),
    ],
)
def test_a_denial_may_show_only_in_words(output, fields, denials, lower_bound, tmp_path):
    content = after_call("Bash", output, **fields)
    (tmp_path / "log.jsonl").write_bytes(content)
    for source in (content, cli("redact", tmp_path / "log.jsonl").stdout.encode()):
        [run] = runwire.summarize(source)
        assert (run.denials, run.lower_bound) == (denials, lower_bound)


@pytest.mark.parametrize("tool", ["WebSearch", "WebFetch"])
def test_a_log_lacks_the_request_that_a_tool_made(tool):
    [run] = runwire.summarize(after_call(tool, "ok"))
    assert run.lower_bound == ("input_tokens", "cached_tokens", "output_tokens", "cost_usd")
