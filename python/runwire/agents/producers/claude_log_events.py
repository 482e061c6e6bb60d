"""The fields that are read of the lines of a Claude Code log."""

from typing import Any

from msgspec import field

from runwire.agents.producers.base import EventFields, Fields, Scalar
from runwire.agents.producers.claude_log_usage import ClaudeLogUsage
from runwire.agents.producers.claude_messages import ClaudeChange, Content


class ClaudeLogMessage(Fields):
    id: Any = None
    model: Any = None
    content: Content = None
    stop_reason: str | None = None
    usage: ClaudeLogUsage | list[Any] | Scalar = None


class ClaudeLogResult(ClaudeChange, rename="camel"):
    agent_id: Any = None
    agent_type: Any = None
    status: Any = None
    is_async: Any = None
    task: Any = None
    stopped_task: Any = field(default=None, name="task_id")


class ClaudeLogLine(EventFields, rename="camel", kw_only=True):
    uuid: Any = None
    parent_uuid: Any = None
    session_id: Any = None
    request_session_id: Any = None
    forked_from: Any = None
    is_sidechain: Any = None
    is_meta: Any = None
    agent_id: Any = None
    cwd: Any = None
    version: Any = None


class ClaudeLogUser(ClaudeLogLine):
    message: ClaudeLogMessage
    is_compact_summary: Any = None
    permission_decision: Any = None
    tool_denial_kind: Any = None
    tool_call_ended: Any = None
    tool_use_result: ClaudeLogResult | list[Any] | Scalar = None


class ClaudeLogAssistant(
    ClaudeLogLine,
    rename={
        "request_id": "requestId",
        "block_index": "apiBlockIndex",
        "cost": "costUSD",
        "is_error": "isApiErrorMessage",
        "status": "apiErrorStatus",
    },
):
    message: ClaudeLogMessage
    request_id: Any = None
    block_index: Any = None
    cost: Any = None
    is_error: Any = None
    status: Any = None
    error: Any = None


class ClaudeLogDetails(Fields):
    type: Any = None
    sent: Any = None
    came: Any = None
    total: Any = None
    prompt: Any = None
    is_meta: Any = field(default=None, name="isMeta")


class ClaudeLogAttachment(ClaudeLogLine):
    attachment: ClaudeLogDetails | Scalar = None


class ClaudeLogProgress(ClaudeLogLine):
    data: Any = None


class ClaudeLogQueue(ClaudeLogLine):
    operation: Any = None
    reason: Any = None
    content: Any = None


class ClaudeLogCostState(ClaudeLogLine, rename={"cost": "totalCostUSD"}):
    cost: Any = None
