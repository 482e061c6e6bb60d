"""What gateways do to a reply, each with the findings that it deserves. These are model-labelled.

Findings are written as `rule@N` for an error in the event with index N, and `rule?N` for less.
"""

import json

from tests.model_apis.streams import (
    ARGUMENTS,
    CHAT,
    DONE,
    GONE,
    MESSAGES,
    RESPONSES,
    TEXT,
    call_chunk,
    changed,
    chunk,
    response_event,
    without,
)

M, C, R = MESSAGES, CHAT, RESPONSES
FAILURE = {"error": {"type": "api_error", "message": "upstream closed"}}
ERROR = {"type": "error", **FAILURE}
FLAT_ERROR = {"type": "error", "code": "server_error", "message": "upstream closed", "param": None}
COUNTS = changed(M, 9, "/delta/stop_reason", None)[9]
WHOLE_REPLY = {
    "content": [
        {"type": "text", "text": TEXT},
        M[5]["content_block"] | {"input": json.loads(ARGUMENTS)},
    ],
    "stop_reason": "tool_use",
}
CALL = "/choices/0/delta/tool_calls/0"
ANNOTATIONS = "/choices/0/delta/annotations"
CITATION = {"type": "url_citation", "url_citation": {"url": "/ferries"}}
FILTER = {"id": "", "object": "", "choices": [{"index": 0, "content_filter_results": {}}]}
SECOND_CHOICE = chunk({"role": "assistant", "content": "No."}, index=1)
SAME_MESSAGE = changed(R, range(1, 7), "/output_index", 2)[1:7]
SAME_CALL = changed(R, range(7, 11), "/output_index", 2)[7:11]
TEXT_IN_CALL = [R[n] | {"output_index": 1, "item_id": "fc_1"} for n in (2, 4, 5)]
THOUGHT = {"output_index": 2, "item": {"id": "rs_1", "type": "reasoning"}}
SUMMARY = {"output_index": 2, "item_id": "rs_1", "summary_index": 0}
SUMMARY["part"] = {"type": "summary_text", "text": ""}
BARE_REASONING = [
    {"type": "response.output_item.added", **THOUGHT},
    {"type": "response.reasoning_summary_part.added", **SUMMARY},
    {"type": "response.reasoning_summary_part.done", **SUMMARY},
    {"type": "response.output_item.done", **THOUGHT},
]

_MESSAGES = {
    "whole": (M, ""),
    "pings": ([{"type": "ping"}, *M[:3], {"type": "ping"}, *M[3:]], ""),
    "an unnamed ping": ([*M[:3], 'data: {"type": "ping"}', *M[3:]], ""),
    "an unnamed new kind": ([*M[:3], 'data: {"type": "keepalive"}', *M[3:]], "unknown-kind?3"),
    "a ping with text": ([*M[:3], "event: ping\ndata: 12:00 alive", *M[3:]], ""),
    "empty keep-alives": ([*M[:3], "data: ", "data: {}", "event: keepalive\ndata: {}", *M[3:]], ""),
    "a heartbeat with text": (
        [*M[:3], "event: heartbeat\ndata: heartbeat", *M[3:]],
        "bad-keepalive@3",
    ),
    "text under the name of a ping": (
        [*M[:3], f"event: ping\ndata: {json.dumps(M[3])}", *M[4:]],
        "wrong-name@3",
    ),
    "unnamed sentinel": ([*M, DONE], ""),
    "all in the start": ([{**M[0], "message": M[0]["message"] | WHOLE_REPLY}, M[10]], ""),
    "a stop reason in the start": (changed(M, 0, "/message/stop_reason", "end_turn"), ""),
    "blocks overlap": ([*M[:4], M[5], M[4], *M[6:]], ""),
    "counts before the stop reason": ([*M[:9], COUNTS, *M[9:]], ""),
    "a call begins without input": (changed(M, 5, "/content_block/input", GONE), ""),
    "a new delta": (
        [*M[:2], changed(M, 2, "/delta", {"type": "mood_delta"})[2], *M[2:]],
        "unknown-value?2",
    ),
    "limit: inside the input": (without(changed(M, 9, "/delta/stop_reason", "max_tokens"), 7), ""),
    "model: half an input": (without(M, 7), "bad-join?9"),
    "error: alone": ([ERROR], ""),
    "error: inside a call": ([*M[:7], ERROR], ""),
    "error: without type": ([*M[:7], f"event: error\ndata: {json.dumps(FAILURE)}"], ""),
    "error: inside a block": ([*M[:3], ERROR], ""),
    "error: then the stop": ([*M[:3], ERROR, M[4], *M[9:]], ""),
    "no start": (M[1:], "missing-start@0"),
    "no end": (M[:7], "missing-end@6"),
    "no content": (changed(M, 0, "/message/content", GONE), "schema@0"),
    "no usage": (changed(M, 9, "/usage", GONE), "schema@9"),
    "no stop reason": (without(M, 9), "out-of-order@9"),
    "the stop reason is overwritten": ([*M[:10], COUNTS, M[10]], "out-of-order@11"),
    "an index is skipped": (changed(M, range(5, 9), "/index", 2), "sequence-gap@5"),
    "an index is used again": (changed(M, range(5, 9), "/index", 0), "sequence-order@5"),
    "a block is never started": (without(M, 5), "unopened@5"),
    "a block is never stopped": (without(M, 8), "unclosed@5"),
    "text in a call": ([*M[:3], *M[4:8], M[3] | {"index": 1}, *M[8:]], "mismatch@7"),
    "two inputs": ([*M[:8], *M[6:]], "bad-join@10"),
    "a call with end_turn": (changed(M, 9, "/delta/stop_reason", "end_turn"), "mismatch@9"),
    "a delta after the end": ([*M, M[3]], "after-end@11"),
    "a named sentinel": ([*M, "event: data\ndata: [DONE]"], "wrong-name@11"),
    "a chunk of another API": ([*M[:3], C[1], *M[4:]], "schema@3"),
}

_CHAT = {
    "whole": (C, ""),
    "no sentinel": (C[:-1], ""),
    "two sentinels": ([*C, DONE], ""),
    "usage after the sentinel": ([*C[:5], DONE, C[5]], ""),
    "text after the finish": ([C[0], *C[2:5], C[1], *C[5:]], ""),
    "two finishes": ([*C[:5], *C[4:]], ""),
    "a late role": (
        changed(
            changed(C, 0, "/choices/0/delta/role", None), 4, "/choices/0/delta/role", "assistant"
        ),
        "",
    ),
    "the id changes": (changed(C, 1, "/id", "chatcmpl-2"), ""),
    "another API's role": (changed(C, 0, "/choices/0/delta/role", "model"), "schema@0"),
    "another API's type of call": (changed(C, 2, f"{CALL}/type", "tool_use"), "schema@2"),
    "an empty id in a later fragment": (changed(C, 3, f"{CALL}/id", ""), ""),
    "a filter's verdicts": ([*C[:2], FILTER, *C[2:]], "unknown-kind?2"),
    "a first chunk without object": ([{"choices": []}, *C], ""),
    "two choices": ([C[0], SECOND_CHOICE, chunk({}, "stop", 1), *C[1:]], ""),
    "limit: inside the arguments": ([*C[:3], chunk({}, "length"), DONE], ""),
    "model: arguments that are not JSON": (
        changed(C, 3, f"{CALL}/function/arguments", "Oban}"),
        "bad-join?6",
    ),
    "error: alone": ([FAILURE], ""),
    "error: inside a call": ([*C[:3], FAILURE, DONE], ""),
    "error: in a chunk, and more follows": ([C[0], C[1] | FAILURE, C[1], C[3], DONE], ""),
    "no role": (changed(C, 0, "/choices/0/delta/role", GONE), "unclosed@0"),
    "no finish": (without(C, 4), "out-of-order@5"),
    "no end": (C[:2], "missing-end@1"),
    "a choice never finishes": ([C[0], SECOND_CHOICE, *C[1:]], "unclosed@1"),
    "choices from 1": (changed(C, range(5), "/choices/0/index", 1), "sequence-gap@0"),
    "a wrong object": (changed(C, 1, "/object", "chat.completion"), "schema@1"),
    "no object": (changed(C, 1, "/object", GONE), "schema@1"),
    "no choices": (changed(C, 5, "/choices", GONE), "schema@5"),
    "no delta": (changed(C, 4, "/choices/0/delta", GONE), "schema@4"),
    "content is a list": (
        changed(C, 1, "/choices/0/delta/content", [{"text": "noon"}]),
        "schema@1",
    ),
    "a call without type": (changed(C, 2, f"{CALL}/type", GONE), "unclosed@2"),
    "the type comes after the id": (
        changed(changed(C, 2, f"{CALL}/type", GONE), 3, f"{CALL}/type", "function"),
        "",
    ),
    "the id comes after the type": (
        changed(changed(C, 2, f"{CALL}/id", GONE), 3, f"{CALL}/id", "call_1"),
        "",
    ),
    "an empty keep-alive": ([*C[:2], "data: ", *C[2:]], "bad-keepalive@2"),
    "a ping with text": ([*C[:2], "event: ping\ndata: ping", *C[2:]], "bad-keepalive@2"),
    "a ping with an object": ([*C[:2], "event: ping\ndata: {}", *C[2:]], "bad-keepalive@2"),
    "a ping after the sentinel": ([*C, "event: ping\ndata: ping"], ""),
    "a comment": ([*C[:2], ": ping", *C[2:]], ""),
    "an early sentinel": ([*C[:4], DONE, *C[4:]], "out-of-order@4"),
    "text after the sentinel": ([C[0], *C[2:], C[1]], "out-of-order@6"),
    "annotations in one chunk": (changed(C, 1, ANNOTATIONS, [CITATION] * 2), ""),
    "empty annotations": (changed(C, range(5), ANNOTATIONS, []), ""),
    "model: annotations in two chunks": (changed(C, (0, 1), ANNOTATIONS, [CITATION]), "reused?1"),
    "a message beside the delta": (
        changed(C, 1, "/choices/0/message", {"content": TEXT}),
        "mismatch?1",
    ),
    "an error in a field of its own, and no finish": (
        [*C[:2], 'error: {"code": 500}', DONE],
        "stray-line@2",
    ),
    "a fragment without function": (changed(C, 3, f"{CALL}/function", GONE), "schema@3"),
    "a null type": (changed(C, 3, f"{CALL}/type", None), "schema@3"),
    "a call without id": (changed(C, 2, f"{CALL}/id", GONE), "unclosed@2"),
    "a call without name": (changed(C, 2, f"{CALL}/function/name", GONE), "unclosed@2"),
    "a call without index": (changed(C, 3, f"{CALL}/index", GONE), "schema@3"),
    "calls from 1": (changed(C, (2, 3), f"{CALL}/index", 1), "sequence-gap@2"),
    "the name is repeated": (changed(C, 3, f"{CALL}/function/name", "ferry"), "out-of-order@3"),
    "two calls at one index": (
        [*C[:4], call_chunk(0, ARGUMENTS, "call_2"), *C[4:]],
        "out-of-order@4",
    ),
    "two calls with one id": ([*C[:4], call_chunk(1, ARGUMENTS, "call_1"), *C[4:]], "mismatch@4"),
    "an error in a field of its own": ([*C[:5], 'error: {"code": 500}', DONE], "stray-line@5"),
}

_RESPONSES = {
    "whole": (R, ""),
    "a sentinel": ([*R, DONE], ""),
    "items overlap": ([*R[:4], R[7], *R[4:7], *R[8:]], ""),
    "arguments without deltas": (without(R, 8, 9), ""),
    "text without its end": (without(R, 4), ""),
    "an item is only in the final output": (without(R, 7, 8, 9, 10), ""),
    "an item is never done": (without(R, 10), "unclosed?7"),
    "deltas differ from the text": (changed(R, 3, "/delta", "Never."), "bad-join?4"),
    "limit: inside a call": ([*R[:9], response_event("incomplete", [R[6]["item"]])], "unclosed?7"),
    "error: alone": ([FLAT_ERROR], ""),
    "error: alone and nested": (changed([ERROR], 0, "/error/param", None), ""),
    "error: without type": ([*R[:4], FAILURE], ""),
    "error: then the failure": ([*R[:4], ERROR, response_event("failed")], ""),
    "error: a failure inside an item": ([*R[:4], response_event("failed")], "unclosed?1"),
    "no start": (R[1:], "missing-start@0"),
    "no end": (R[:-1], "missing-end@10"),
    "two endings": ([*R[:11], response_event("failed"), R[11]], "after-end@12"),
    "the id changes": (changed(R, 11, "/response/id", "resp_2"), "mismatch@11"),
    "the ending has no id": (changed(R, 11, "/response/id", GONE), "mismatch@11"),
    "an item loses its id": (changed(R, 6, "/item/id", GONE), "mismatch@6"),
    "a summary for an item without one": ([*R[:11], *BARE_REASONING, R[11]], "out-of-order@12"),
    "an item is never added": (without(R, 7), "unopened@7"),
    "a part is never added": (without(R, 2), "unopened@2"),
    "items from 1": ([R[0], *R[7:]], "sequence-gap@1"),
    "an index is used again": (changed(R, range(7, 11), "/output_index", 0), "sequence-order@7"),
    "parts from 1": (changed(R, range(2, 6), "/content_index", 1), "sequence-gap@2"),
    "no content_index": (changed(R, 3, "/content_index", GONE), "schema@3"),
    "an item's id changes": (changed(R, 6, "/item/id", "msg_2"), "mismatch@6"),
    "a call's id changes": (changed(R, 10, "/item/call_id", "call_2"), "mismatch@10"),
    "two calls with one id": ([*R[:11], *SAME_CALL, R[11]], "mismatch@11"),
    "whole text in a call": ([*R[:8], *TEXT_IN_CALL, *R[8:]], "mismatch?8 mismatch@9"),
    "text in a refusal": (
        changed(R, 2, "/part", {"type": "refusal", "refusal": ""}),
        "mismatch@3 mismatch?5",
    ),
    "no final output": (changed(R, 11, "/response/output", GONE), "schema@11"),
    "an empty final output": (changed(R, 11, "/response/output", []), "out-of-order@11"),
    "an empty output at a limit": (
        [*R[:9], response_event("incomplete")],
        "unclosed?7 out-of-order@9",
    ),
    "an empty keep-alive": ([*R[:2], "data: ", *R[2:]], "bad-keepalive@2"),
    "other item ids in the final output": (changed(R, 11, "/response/output/0/id", "msg_2"), ""),
    "no final content": (changed(R, 11, "/response/output/0/content", []), "unclosed@6"),
    "no content once done": (
        changed(changed(R, 6, "/item/content", []), 11, "/response/output/0/content", []),
        "out-of-order@11",
    ),
    "no final arguments": (changed(R, 11, "/response/output/1/arguments", ""), "out-of-order@11"),
    "the message is not in the final output": (
        changed(R, 11, "/response/output", [R[10]["item"]]),
        "unclosed@6",
    ),
    "one of two messages is not in the final output": (
        [*R[:11], *SAME_MESSAGE, R[11]],
        "unclosed@6",
    ),
    "a call is not in the final output": (
        changed(R, 11, "/response/output", [R[6]["item"]]),
        "unclosed@7",
    ),
}

BY_CATALOG = {"anthropic-messages": _MESSAGES, "openai-chat": _CHAT, "openai-responses": _RESPONSES}
CASES = {
    f"{catalog}: {name}": (catalog, events, findings)
    for catalog, cases in BY_CATALOG.items()
    for name, (events, findings) in cases.items()
}
