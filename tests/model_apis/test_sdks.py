"""Holds the labels of the cases to what the vendors' Python SDKs make of the same bytes."""

import json
from importlib import import_module

import pytest

import runwire
from tests.model_apis.cases import CASES
from tests.model_apis.streams import ARGUMENTS, TEXT, server_sent

pytestmark = pytest.mark.slow

REQUEST = {"model": "m", "max_tokens": 9, "messages": []}
BEYOND_PYTHON = {
    "anthropic-messages: a block is never stopped",
    "anthropic-messages: two inputs",
    "openai-chat: no role",
    "openai-chat: a choice never finishes",
    "openai-chat: a call without type",
    "openai-chat: an error in a field of its own",
    "openai-chat: a ping with an object",
    "openai-chat: another API's role",
    "openai-chat: another API's type of call",
    "openai-responses: a summary for an item without one",
    "openai-responses: two endings",
    "openai-responses: no final output",
    "openai-responses: items from 1",
}
"""Errors after which Python still returns the reply. TypeScript fails, or other data is lost."""


def client_of(package, name, stream):
    httpx2, headers = import_module("httpx2"), {"content-type": "text/event-stream"}
    transport = httpx2.MockTransport(
        lambda _: httpx2.Response(200, headers=headers, content=stream)
    )
    client = getattr(import_module(package), name)
    return client(api_key="none", http_client=httpx2.Client(transport=transport))


def read_messages(stream):
    with client_of("anthropic", "Anthropic", stream).messages.stream(**REQUEST) as events:
        message = events.get_final_message()
    text, call = message.content
    is_stopped = message.stop_reason == "tool_use"
    return text.text, call.id == "toolu_1", call.name, json.dumps(call.input), is_stopped


def read_chat(stream):
    with client_of("openai", "OpenAI", stream).chat.completions.stream(**REQUEST) as events:
        choice = events.get_final_completion().choices[0]
    (call,) = choice.message.tool_calls
    function, is_stopped = call.function, choice.finish_reason == "tool_calls"
    return (
        choice.message.content,
        call.id == "call_1",
        function.name,
        function.arguments,
        is_stopped,
    )


def read_response(stream):
    with client_of("openai", "OpenAI", stream).responses.stream(model="m", input="") as events:
        response = events.get_final_response()
    _, call = response.output
    is_stopped = response.status == "completed"
    return response.output_text, call.call_id == "call_1", call.name, call.arguments, is_stopped


READERS = {
    "anthropic-messages": read_messages,
    "openai-chat": read_chat,
    "openai-responses": read_response,
}
WHOLE = [name for name in CASES if name.split(": ")[1] not in ("error", "limit", "model")]
"""The others are valid, but are not meant to give the whole reply."""


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize("name", WHOLE)
def test_the_sdk_gets_the_reply_unless_there_is_an_error(name):
    catalog, events, findings = CASES[name]
    try:
        reply = READERS[catalog](server_sent(events))
    except ImportError:
        raise
    except Exception:  # The SDKs fail with whatever their code runs into.
        reply = None
    is_whole = reply == (TEXT, True, "ferry", ARGUMENTS, True)
    assert is_whole == ("@" not in findings or name in BEYOND_PYTHON)


def samples(catalog):
    """Yield made-up streams, each with its events."""
    for seed in range(20):
        stream = runwire.sample(catalog, seed=seed)
        lines = [line[6:] for line in stream.split(b"\n") if line.startswith(b"data: {")]
        yield stream, list(map(json.loads, lines))


def read_all(stream, events, final):
    """Return the SDK's final object, or None if the stream reports an error and the SDK raises."""
    is_error = any("error" in event or event.get("type") == "error" for event in events)
    try:
        with stream as reader:
            reader.until_done()
            return None if is_error else final(reader)
    except (import_module("anthropic").APIError, import_module("openai").APIError):
        assert is_error
        return None


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_the_sdk_assembles_our_samples_of_messages():
    replies = 0
    for stream, events in samples("anthropic-messages"):
        request = client_of("anthropic", "Anthropic", stream).messages.stream(**REQUEST)
        if message := read_all(request, events, lambda reader: reader.get_final_message()):
            replies += 1
            starts = [e["content_block"] for e in events if e["type"] == "content_block_start"]
            assert [block.type for block in message.content] == [each["type"] for each in starts]
            for index, block in enumerate(message.content):
                deltas = [e["delta"] for e in events if e.get("index") == index and "delta" in e]
                if text := "".join(delta.get("text", "") for delta in deltas):
                    assert block.text == text
                text = "".join(delta.get("partial_json", "") for delta in deltas)
                if text and starts[index]["type"] != "mcp_tool_use":  # A beta feature.
                    assert block.input == json.loads(text)
    assert replies >= 5


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_the_sdk_assembles_our_samples_of_chat_completions():
    calls = 0
    for stream, events in samples("openai-chat"):
        request = client_of("openai", "OpenAI", stream).chat.completions.stream(**REQUEST)
        if reply := read_all(request, events, lambda reader: reader.current_completion_snapshot):
            for choice in reply.choices:
                assert choice.finish_reason and choice.message.role == "assistant"
                for call in choice.message.tool_calls or ():
                    calls += 1
                    assert call.id and call.function.name and json.loads(call.function.arguments)
    assert calls >= 5


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
def test_the_sdk_reads_our_samples_of_responses():
    endings = set()
    for stream, events in samples("openai-responses"):
        request = client_of("openai", "OpenAI", stream).responses.stream(model="m", input="")
        ending = events[-1].get("type")
        if ending == "response.completed":
            reply = read_all(request, events, lambda reader: reader.get_final_response())
            assert reply.id == events[0]["response"]["id"] and reply.output
        else:
            read_all(request, events, lambda reader: None)
        endings.add(ending)
    assert endings >= {"response.completed", "response.failed", "response.incomplete"}
