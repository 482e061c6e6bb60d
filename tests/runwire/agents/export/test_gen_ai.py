import json

import pytest

import runwire
from runwire.emit import MemorySink, RuntimeEmitter
from tests.made_up import Run
from tests.support import example, jsonl

pytestmark = pytest.mark.filterwarnings("ignore::runwire.StreamWarning")

TIME = "2026-12-01T10:00:00Z"
FINISH = "gen_ai.response.finish_reasons"
PROVIDER = "gen_ai.provider.name"
WRITES = [f"gen_ai.usage.cache_{name}.input_tokens" for name in ("write", "creation")]


def plain(value):
    [(type, member)] = value.items()
    if type == "arrayValue":
        return list(map(plain, member["values"]))
    return int(member) if type == "intValue" else member


def traced(events, catalog=None, content=False):
    """Return the attributes of the root, and those of each chat span."""
    data = events if isinstance(events, bytes) else jsonl(events)
    [line] = runwire.convert(data, "otlp", catalog, on_error=[].append, content=content)
    [trace] = json.loads(line)["resourceSpans"]
    root, *others = (
        {each["key"]: plain(each["value"]) for each in span["attributes"]}
        for span in trace["scopeSpans"][0]["spans"]
    )
    return root, [span for span in others if span["gen_ai.operation.name"] == "chat"]


def claude_log(stop="end_turn", model="claude-sonnet-4-5", id="msg_1"):
    usage = {"input_tokens": 10, "output_tokens": 2, "cache_creation_input_tokens": 5}
    message = {"id": id, "model": model, "stop_reason": stop, "usage": usage}
    message |= {"role": "assistant", "content": [{"type": "text", "text": "ok"}]}
    line = {"type": "assistant", "uuid": "a", "parentUuid": None, "sessionId": "s"}
    return [line | {"timestamp": TIME, "version": "2.1.300", "message": message}]


def claude_stream(stop="end_turn", **used):
    run = Run()
    run.say("ok")
    run.end("ok", stop_reason=stop)
    run.events[-1]["modelUsage"]["claude-sonnet-4-5"] |= {"cacheCreationInputTokens": 5, **used}
    return run.events


def claude_partial_messages(stop):
    run = Run()
    usage = {"input_tokens": 10, "output_tokens": 2}
    start = {"type": "message_start", "message": {"id": "msg_001", "usage": usage}}
    run.add("stream_event", event=start).say("ok")
    end = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    return run.add("stream_event", event=end).events


def opencode(stop="stop"):
    tokens = {"input": 10, "output": 2, "reasoning": 0, "cache": {"read": 0, "write": 5}}
    parts = {
        "step_start": {"id": "a"},
        "text": {"id": "b", "text": "ok"},
        "step_finish": {"id": "c", "reason": stop, "tokens": tokens},
    }
    line = {"timestamp": 1_796_119_200_000, "sessionID": "s"}
    return [line | {"type": kind, "part": part} for kind, part in parts.items()]


def pi(stop="stop", provider="anthropic"):
    message = {"role": "assistant", "timestamp": 1_796_119_200_000, "stopReason": stop}
    message |= {"provider": provider, "model": "claude-sonnet-4-5"}
    message |= {"usage": {"input": 10, "output": 2, "cacheRead": 0, "cacheWrite": 5}}
    message |= {"content": [{"type": "text", "text": "ok"}]}
    return [{"type": "agent_start"}, {"type": "message_end", "message": message}]


def common(stop="end_turn"):
    emitter = RuntimeEmitter(sink := MemorySink())
    usage = {"InputTokens": 10, "OutputTokens": 2, "CacheCreationTokens": 5}
    emitter.emit("turn.started", {})
    emitter.emit("agent.delta", {"content": "ok"})
    emitter.emit("turn.completed", {"stop_reason": stop, "usage": usage})
    emitter.emit("process.exited", {"exit_code": 0})
    return sink.content


def rollout(provider):
    lines = {
        "session_meta": {"id": "t", "model_provider": provider},
        "turn_context": {"model": "gpt-5"},
        "token_usage_record": {"response_id": "r", "usage": {"input_tokens": 5}},
    }
    return [{"timestamp": TIME, "type": kind, "payload": each} for kind, each in lines.items()]


def codex():
    """The second turn's counts include the first's."""
    *start, end = example("codex")
    counts = {"cached_input_tokens": 0, "output_tokens": 2}
    first = end | {"usage": counts | {"input_tokens": 10, "cache_write_input_tokens": 3}}
    second = end | {"usage": counts | {"input_tokens": 30, "cache_write_input_tokens": 5}}
    return [*start, first, *start, second]


def productize():
    first = example("productize")[0]
    usages = [{"input_tokens": 10, "output_tokens": 2, "cache_writes": n} for n in (2, 3)]
    updates = [{"kind": "usage.updated", "payload": {"index": 0, "usage": u}} for u in usages]
    return [first, *(first | update for update in updates)]


def productize_exec():
    usage = {"input_tokens": 10, "output_tokens": 2, "cache_writes": 5}
    return [{"type": "session.update", "time": TIME, "run_id": "r", "update": {}, "usage": usage}]


@pytest.mark.parametrize(
    ("make", "stated", "reason"),
    [
        (claude_log, "end_turn", "stop"),
        (claude_log, "max_tokens", "length"),
        (claude_log, "refusal", "content_filter"),
        (claude_log, "tool_use", "tool_call"),
        (claude_log, None, None),
        (claude_log, "private words", None),
        (claude_stream, "max_tokens", "length"),
        (claude_partial_messages, "max_tokens", "length"),
        (opencode, "length", "length"),
        (opencode, "content-filter", "content_filter"),
        (pi, "toolUse", "tool_call"),
        (pi, "error", "error"),
        (common, "max_tokens", "length"),
    ],
)
def test_the_finish_reason_is_the_stated_one(make, stated, reason):
    assert traced(make(stated))[1][0].get(FINISH) == (reason and [reason])
    root, [chat, *_] = traced(make(stated), content=True)
    for span in (root, chat):
        for message in json.loads(span.get("gen_ai.output.messages", "[]")):
            assert message.get("finish_reason") == reason
    assert "gen_ai.output.messages" in chat


def test_an_api_error_does_not_end_a_reply_normally():
    run = Run()
    run.say("Half")
    run.end("API Error: 529", is_error=True, stop_reason="stop_sequence")
    assert FINISH not in traced(run.events)[1][0]


@pytest.mark.parametrize(
    ("events", "provider"),
    [
        (claude_log(), "anthropic"),
        (claude_log(model="eu.anthropic.claude-sonnet-4-5-20250929-v1:0"), "aws.bedrock"),
        (claude_log(model="arn:aws:bedrock:us-east-1:1:inference-profile/a"), "aws.bedrock"),
        (claude_log(id="msg_bdrk_1"), "aws.bedrock"),
        (claude_log(model="claude-sonnet-4-5@20250929"), "gcp.vertex_ai"),
        (claude_log(model="openrouter/openai/gpt-5"), "openrouter"),
        (claude_stream(provider="vertex"), "gcp.vertex_ai"),
        (claude_stream(provider="firstParty"), "anthropic"),
        (claude_stream(provider="customEndpoint"), "anthropic"),
        (rollout("azure"), "azure.ai.openai"),
        (rollout("lmstudio"), "lmstudio"),
        (rollout("some private words"), "openai"),
        (pi(provider="amazon-bedrock"), "aws.bedrock"),
        (pi(provider="github-copilot"), "github-copilot"),
    ],
)
def test_the_provider_is_who_served_the_model(events, provider):
    root, chats = traced(events)
    assert chats and {span[PROVIDER] for span in (root, *chats)} == {provider}


@pytest.mark.parametrize(
    "make", [claude_log, claude_stream, opencode, pi, common, codex, productize, productize_exec]
)
def test_cache_writes_are_on_the_root_and_on_chat_spans(make):
    root, chats = traced(make())
    for name in WRITES:
        assert root[name] == sum(chat.get(name, 0) for chat in chats) == 5
