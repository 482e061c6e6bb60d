"""The fields that are read of the lines of a Codex rollout."""

from typing import Any

from runwire.agents.producers.base import EventFields, Fields


class CodexLogPayload(Fields):
    """The fields that are read, of whichever kind has them."""

    type: Any = None
    id: Any = None
    cwd: Any = None
    model: Any = None
    turn_id: Any = None
    source: Any = None
    forked_from_id: Any = None
    model_provider: Any = None
    service_tier: Any = None
    thread_settings: Any = None
    parent_thread_id: Any = None
    history_base: Any = None
    subagent_history_start_ordinal: Any = None
    response_id: Any = None
    usage: Any = None
    info: Any = None
    error: Any = None
    item: Any = None
    role: Any = None
    content: Any = None
    call_id: Any = None
    name: Any = None
    arguments: Any = None
    input: Any = None
    output: Any = None
    success: Any = None
    exit_code: Any = None
    command: Any = None
    result: Any = None
    message: Any = None
    last_agent_message: Any = None
    summary: Any = None
    changes: Any = None
    action: Any = None
    agent_nickname: Any = None
    status: Any = None
    revised_prompt: Any = None
    event_id: Any = None
    agent_thread_id: Any = None
    new_thread_id: Any = None
    kind: Any = None


class CodexLogLine(EventFields):
    payload: CodexLogPayload
    ordinal: Any = None
    timestamp: Any = None
