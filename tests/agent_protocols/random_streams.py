"""Random streams of AG-UI and the AI SDK: sound ones with few ids, then damaged in a few places.

They leave out the two faults that the catalogs cannot see, which the manual lists: an encrypted
value for another sub-agent's reasoning, and a `start` that returns to an earlier message.
"""

SUBAGENTS = ["s1", "s2", "s3"]


def ag_ui(random):
    events = [event for _ in range(random.choice([1, 1, 2])) for event in _run(random)]
    for event in events:
        if random.random() < 0.03 and not event["type"].startswith(("RUN_", "MESSAGES_")):
            event["subagentRunId"] = random.choice(SUBAGENTS)
    return _damaged(random, events)


def ai_sdk(random):
    chunks = []
    for number in range(random.choice([1, 1, 2])):
        chunks.append({"type": "start", **random.choice([{}, {"messageId": f"m{number}"}])})
        for _ in range(random.randint(1, 2)):
            parts = [_part(random) for _ in range(random.randint(0, 4))]
            chunks += [{"type": "start-step"}, *_merged(random, parts), {"type": "finish-step"}]
        chunks.append({"type": random.choice(["finish", "finish", "abort"])})
    chunks = _damaged(random, chunks)
    ids = [chunk["messageId"] for chunk in chunks if "messageId" in chunk]
    return chunks if ids in (sorted(ids), sorted(ids, reverse=True)) else ai_sdk(random)


def _run(random):
    ids = {"threadId": "t", "runId": "r"}
    start = {"type": "RUN_STARTED", **ids}
    if random.random() < 0.3:
        start["input"] = {**ids, "messages": _messages(random)}
    things = [_thing(random) for _ in range(random.randint(0, 4))]
    finish, error = {"type": "RUN_FINISHED", **ids}, {"type": "RUN_ERROR", "message": "No."}
    return [start, *_merged(random, things), *random.choice([[finish]] * 4 + [[error]])]


def _thing(random):
    """Return the events of one message, call, step or the like."""
    n, delta = random.randint(1, 4), {"delta": "x"}
    message, call = {"messageId": f"m{n}"}, {"toolCallId": f"c{n}"}
    reasoning, activity = {"messageId": f"r{n}"}, {"messageId": f"a{n}", "activityType": "plan"}
    subagent = {"subagentRunId": random.choice(SUBAGENTS)}
    parent = random.choice([{}, {}, {"parentSubagentRunId": random.choice(SUBAGENTS)}])
    in_message = random.choice([{}, {"parentMessageId": f"m{random.randint(1, 4)}"}])
    sealed = random.choice([("message", f"m{n}"), ("tool-call", f"c{n}")])
    shared, kinds = random.choice(
        [
            (
                message,
                {"TEXT_MESSAGE_START": {}, "TEXT_MESSAGE_CONTENT": delta, "TEXT_MESSAGE_END": {}},
            ),
            (
                call,
                {
                    "TOOL_CALL_START": {"toolCallName": "f", **in_message},
                    "TOOL_CALL_ARGS": delta,
                    "TOOL_CALL_END": {},
                    "TOOL_CALL_RESULT": {**message, "content": "x"},
                },
            ),
            (reasoning, {"REASONING_START": {}, "REASONING_END": {}}),
            (
                reasoning,
                {
                    "REASONING_MESSAGE_START": {"role": "reasoning"},
                    "REASONING_MESSAGE_CONTENT": delta,
                    "REASONING_MESSAGE_END": {},
                },
            ),
            ({"stepName": f"step{n}"}, {"STEP_STARTED": {}, "STEP_FINISHED": {}}),
            (subagent, {"SUBAGENT_STARTED": {"name": "a", **parent}, "SUBAGENT_FINISHED": {}}),
            (subagent, {"SUBAGENT_STARTED": {"name": "a"}, "SUBAGENT_ERROR": {"message": "No."}}),
            (
                activity,
                {
                    "ACTIVITY_SNAPSHOT": {"content": {}, "replace": random.random() < 0.5},
                    "ACTIVITY_DELTA": {"patch": []},
                },
            ),
            (
                {"subtype": sealed[0], "entityId": sealed[1]},
                {"REASONING_ENCRYPTED_VALUE": {"encryptedValue": "x"}},
            ),
            ({}, {"MESSAGES_SNAPSHOT": {"messages": _messages(random)}}),
            ({}, {"STATE_SNAPSHOT": {"snapshot": {}}, "TEXT_MESSAGE_CHUNK": message}),
        ]
    )
    owner = _owner(random)
    return [{"type": kind, **owner, **shared, **fields} for kind, fields in kinds.items()]


def _messages(random):
    n = random.randint(1, 4)
    call = {"id": f"c{n}", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    messages = [
        {"id": f"m{n}", "role": "assistant", "toolCalls": [call]},
        {"id": f"r{n}", "role": "reasoning", "content": "x"},
        {"id": f"a{n}", "role": "activity", "activityType": "plan", "content": {}},
    ]
    return [message | _owner(random) for message in random.sample(messages, random.randint(0, 3))]


def _owner(random):
    return {"subagentRunId": random.choice(SUBAGENTS)} if random.random() < 0.3 else {}


def _part(random):
    """Return the chunks of one text, call or piece of data."""
    n = random.randint(1, 4)
    sort = random.choice(["text", "reasoning", "tool", "tool", "data"])
    if sort == "data":
        return [{"type": "data-note", "data": n}]
    if sort != "tool":
        stages = {"start": {}, "delta": {"delta": "x"}, "end": {}}
        return [{"type": f"{sort}-{stage}", "id": str(n), **f} for stage, f in stages.items()]
    tool = {"toolName": "f", "dynamic": random.random() < 0.2}
    streamed = [("input-start", tool), ("input-delta", {"inputTextDelta": "{"})]
    inputs = [
        ("input-available", {**tool, "input": {}}),
        ("input-error", {**tool, "input": "{", "errorText": "No."}),
    ]
    outcomes = [
        ("approval-request", {"approvalId": "a"}),
        ("output-available", {"output": 1}),
        ("output-error", {"errorText": "No."}),
        ("output-denied", {}),
    ]
    stages = [*streamed[: random.randint(0, 2)], random.choice(inputs), *random.sample(outcomes, 2)]
    return [{"type": f"tool-{stage}", "toolCallId": f"c{n}", **f} for stage, f in stages]


def _merged(random, sequences):
    """Interleave some lists, each in its own order."""
    turns = [iterator for each in sequences for iterator in [iter(each)] * len(each)]
    random.shuffle(turns)
    return list(map(next, turns))


def _damaged(random, events):
    """Drop, repeat or move up to two events."""
    for _ in range(min(random.randint(0, 2), len(events) - 1)):
        event = events[index := random.randrange(len(events))]
        fault = random.choice(["drop", "repeat", "move"])
        if fault != "repeat":
            del events[index]
        if fault != "drop":
            events.insert(random.randint(0, len(events)), event)
    return events
