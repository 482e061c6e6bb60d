"""Holds the labels of the cases to what the vendors' Python SDKs make of the same bytes."""

import json
from importlib import import_module

import pytest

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
