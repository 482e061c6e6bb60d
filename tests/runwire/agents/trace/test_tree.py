import json
import shutil

from runwire.agents.trace.spans import Agent, Call, Reply, Words
from runwire.agents.trace.traced_runs import RunTracer
from runwire.agents.usage.prices import Prices
from tests.made_up import Run
from tests.support import EXAMPLES, example, jsonl

[LOG] = EXAMPLES.glob("claude-home/**/*.jsonl")


def roots(*sources):
    tracer = RunTracer(None, None, 1 << 26, Prices())
    for source in sources:
        tracer.add(source)
    return [traced.tree.root for traced in tracer.traced_runs()]


def outline(root):
    def name(span):
        return span.text if isinstance(span, Words) else getattr(span, "name", "notice")

    return [(agent.depth, name(span)) for agent, span in root.walk() if not isinstance(span, Reply)]


def test_subagents_at_work_together_go_under_their_calls():
    run = Run()
    a, b = run.say(("Agent", {"subagent_type": "A"}), ("Agent", {"subagent_type": "B"}))
    [inner] = run.say(("Agent", {"subagent_type": "C"}), agent=b)
    for said, agent in (("a", a), ("c", inner), ("b", b)):
        run.say(said, agent=agent)
    assert outline(*roots(bytes(run))) == [
        *[(0, "Agent"), (0, "A"), (1, "a")],
        *[(0, "Agent"), (0, "B"), (1, "Agent"), (1, "C"), (2, "c"), (1, "b")],
    ]


def test_subagents_of_any_depth_are_all_there():
    run, agent = Run(), None
    for _ in range(1500):
        [agent] = run.say(("Agent", {}), agent=agent)
    [root] = roots(bytes(run))
    assert sum(isinstance(span, Agent) for _, span in root.walk()) == 1499
    assert max(agent.depth for agent, _ in root.walk()) == 12


def test_a_call_that_never_returned_is_known_by_its_prompt():
    prompt, reply, *_ = (e for e in map(json.loads, LOG.open("rb")) if "message" in e)
    call = {"type": "tool_use", "id": "t", "name": "Task", "input": {"prompt": "Dig."}}
    reply["message"]["content"] = [call]
    inner = prompt | {"isSidechain": True, "agentId": "x", "timestamp": reply["timestamp"]}
    inner["message"] = {"role": "user", "content": "Dig."}
    [root] = roots(jsonl([prompt, reply]), jsonl([inner]))
    [task] = [step for step in root.steps if isinstance(step, Call)]
    assert (task.status, outline(*task.agents)) == ("open", [(1, "Dig.")])


def test_a_file_given_twice_is_told_once(tmp_path):
    for source in (LOG, EXAMPLES / "failed-run.jsonl"):
        assert outline(*roots(source, shutil.copy(source, tmp_path))) == outline(*roots(source))


def test_a_result_that_may_be_of_either_call_says_so():
    calls = [{"type": "tool_call", "tool": t, "input": {}, "turn": 1} for t in ("Read", "Sh", "Sh")]
    veto = {"type": "tool_result", "tool": "Sh", "output": "Blocked by pre-tool-use hook"}
    events = [example("agent-code")[0], *calls, veto | {"is_error": True, "turn": 1}]
    [root] = roots(jsonl(events))
    found = [(step.status, step.is_unsure) for step in root.steps if isinstance(step, Call)]
    assert found == [("open", False), ("failed", True), ("open", False)]


def test_edits_as_each_agent_spells_them():
    patch = "*** Begin Patch\n*** Update File: a\n@@\n-x\n+y\n*** Add File: b\n+z\n*** End Patch\n"
    run = Run()
    run.say(
        ("edit", {"filePath": "a", "oldString": "x", "newString": "y"}),
        ("edit", {"path": "a", "edits": [{"oldText": "x", "newText": "y"}]}),
        ("write", {"path": "b", "content": "z"}),
        ("apply_patch", {"patchText": patch}),
    )
    [root] = roots(bytes(run))
    edits = [e for step in root.steps if isinstance(step, Call) for e in step.edits]
    assert [(e.path, e.diff or (e.old, e.new)) for e in edits] == [
        *[("a", ("x", "y"))] * 2,
        ("b", ("", "z")),
        ("a", "@@\n-x\n+y\n"),
        ("b", "+z\n"),
    ]


def test_an_answer_is_a_step_once():
    said, stated = Run(), Run()
    said.say("Done.")
    for run in (said, stated):
        assert outline(*roots(bytes(run.end("Done.")))) == [(0, "Done.")]


def test_the_blocks_of_a_result_stay_apart():
    run = Run()
    [call] = run.say(("Query", {}))
    texts = [{"type": "text", "text": said} for said in ("rows: 1", "2 errors")]
    run.answer(call, [*texts, {"type": "image"}])
    [root] = roots(bytes(run))
    assert root.steps[-1].output == "rows: 1\n2 errors\n[image]"


def gemini_log(*said):
    time = "2026-03-14T09:26:10.000Z"
    head = {"sessionId": "s", "projectHash": "0" * 64, "startTime": time, "lastUpdated": time}
    lines = [{"id": text, "timestamp": time, "type": "user", "content": text} for text in said]
    return jsonl([head, *lines])


def test_a_failure_that_only_the_stream_tells_ends_the_tree_of_its_log():
    time = {"timestamp": "2026-03-14T09:26:11.000Z"}
    error = {"type": "unknown", "message": "No such key"}
    stream = [
        {"type": "init", "session_id": "s", "model": "auto", **time},
        {"type": "result", "status": "error", "error": error, **time},
    ]
    [root] = roots(jsonl(stream), gemini_log("Hello"))
    assert [step.text for step in root.steps] == ["Hello", "No such key"]


def test_what_a_program_says_in_the_users_name_is_no_prompt():
    [root] = roots(gemini_log("Hello", "System: Potential loop detected. Step back."))
    assert outline(root) == [(0, "Hello"), (0, "notice")]


def test_no_request_spans_two_clocks():
    run = Run()
    run.hear("Go")
    for _ in range(4):  # The clock of the replies is five hours ahead.
        [call] = run.say("First,", ("Bash", {"command": "ls"}), after=18_002)
        run.events[-1]["timestamp"] = run.events[-1]["timestamp"].replace(".000", ".500")
        run.answer(call, "", after=-17_999)
    [root] = roots(bytes(run.end("Done.")))
    assert all((span.duration_ms or 0) < 10_000 for span in root.steps)
