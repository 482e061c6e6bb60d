"""Small made-up replies of the three model APIs, and the means to damage them."""

import json
from copy import deepcopy

from runwire import pointers

TEXT, ARGUMENTS = "It sails at noon.", '{"port": "Oban"}'
DONE = "[DONE]"
GONE = object()
"""As a value for `changed`, this removes the field."""


def server_sent(events):
    """Name each event by its `type`, if it has one. Text is sent as it is."""
    return "".join(map(_frame, events)).encode()


def _frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n" if event == DONE else f"{event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def changed(events, indexes, pointer, value):
    """Return the events with a new value in one of them, or in a range."""
    events = deepcopy(events)
    *path, name = pointers.split(pointer)
    for index in [indexes] if isinstance(indexes, int) else indexes:
        holder = pointers.lookup(events[index], pointers.join(path))
        if value is GONE:
            del holder[name]
        else:
            holder[name] = value
    return events


def without(events, *indexes):
    return [event for index, event in enumerate(events) if index not in indexes]


def _messages():
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": []}
    message["usage"] = {"input_tokens": 9, "output_tokens": 1}
    call = {"type": "tool_use", "id": "toolu_1", "name": "ferry", "input": {}}

    def block(index, content, type, field, text):
        yield {"type": "content_block_start", "index": index, "content_block": content}
        for part in (text[:9], text[9:]):
            delta = {"type": type, field: part}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}

    stop = {"delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 9}}
    return [
        {"type": "message_start", "message": message},
        *block(0, {"type": "text", "text": ""}, "text_delta", "text", TEXT),
        *block(1, call, "input_json_delta", "partial_json", ARGUMENTS),
        {"type": "message_delta", **stop},
        {"type": "message_stop"},
    ]


MESSAGES = _messages()
"""0: the start. 1 to 4: text. 5 to 8: a call. 9: the stop reason. 10: the end."""


def chunk(delta, finish_reason=None, index=0):
    choice = {"index": index, "delta": delta, "finish_reason": finish_reason}
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return head | {"choices": [choice]}


def call_chunk(index, arguments, id=None):
    call = {"index": index, "function": {"arguments": arguments}}
    if id:
        call |= {"id": id, "type": "function"}
        call["function"]["name"] = "ferry"
    return chunk({"tool_calls": [call]})


CHAT = [
    chunk({"role": "assistant", "content": TEXT[:9]}),
    chunk({"content": TEXT[9:]}),
    call_chunk(0, ARGUMENTS[:9], "call_1"),
    call_chunk(0, ARGUMENTS[9:]),
    chunk({}, "tool_calls"),
    chunk({}) | {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 9}},
    DONE,
]
"""0 and 1: text. 2 and 3: a call. 4: the finish. 5: the usage. 6: the sentinel."""


def response_event(status, output=()):
    state = "in_progress" if status == "created" else status
    response = {"id": "resp_1", "object": "response", "status": state, "output": list(output)}
    return {"type": f"response.{status}", "response": response}


def _responses():
    part = {"type": "output_text", "text": TEXT, "annotations": []}
    message = {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}
    call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "ferry"}
    call["arguments"] = ARGUMENTS
    in_part = {"output_index": 0, "item_id": "msg_1", "content_index": 0}
    in_call = {"output_index": 1, "item_id": "fc_1"}
    middle = [
        ("output_item.added", {"output_index": 0, "item": message | {"content": []}}),
        ("content_part.added", in_part | {"part": part | {"text": ""}}),
        ("output_text.delta", in_part | {"delta": TEXT}),
        ("output_text.done", in_part | {"text": TEXT}),
        ("content_part.done", in_part | {"part": part}),
        ("output_item.done", {"output_index": 0, "item": message}),
        ("output_item.added", {"output_index": 1, "item": call | {"arguments": ""}}),
        ("function_call_arguments.delta", in_call | {"delta": ARGUMENTS}),
        ("function_call_arguments.done", in_call | {"arguments": ARGUMENTS}),
        ("output_item.done", {"output_index": 1, "item": call}),
    ]
    events = [
        response_event("created"),
        *({"type": f"response.{kind}", **fields} for kind, fields in middle),
        response_event("completed", [message, call]),
    ]
    return json.loads(json.dumps(events))  # No two events may share an object.


RESPONSES = _responses()
"""0: the start. 1 to 6: a message. 7 to 10: a call. 11: the end."""
