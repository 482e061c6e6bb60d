"""The fields that are read of Claude Code's events."""

from typing import Any

from msgspec import field

from runwire.agents.producers.base import Fields, Scalar
from runwire.agents.producers.claude_messages import Content


class Timed(Fields):
    written_at: Any = None


class Tokens(Fields):
    input_tokens: Any = None
    cache_read_input_tokens: Any = None
    cache_creation_input_tokens: Any = None
    output_tokens: Any = None


class ModelTokens(Tokens, rename="camel"):
    input_tokens: Any = None
    cache_read_input_tokens: Any = None
    cache_creation_input_tokens: Any = None
    output_tokens: Any = None
    cost: Any = field(default=None, name="costUSD")


class Reply(Fields):
    id: Any = None
    model: Any = None
    content: Content = None
    usage: Tokens | Scalar = None


class Prompt(Fields):
    content: Content = None


class Assistant(Timed, kw_only=True):
    message: Reply
    parent_tool_use_id: Any = None
    timestamp: Any = None
    error: Any = None
    supersedes: Any = None


class User(Timed, kw_only=True):
    message: Prompt
    parent_tool_use_id: Any = None
    timestamp: Any = None
    is_synthetic: Any = field(default=None, name="isSynthetic")


class Step(Fields):
    type: Any = None
    message: Reply | Scalar = None
    usage: Tokens | Scalar = None


class StreamEvent(Timed):
    event: Step | Scalar = None
    parent_tool_use_id: Any = None


class Denied(Fields):
    tool_name: Any = None
    tool_use_id: Any = None


class PermissionDenied(Timed):
    tool_name: Any = None
    tool_use_id: Any = None


class Result(Timed, kw_only=True):
    subtype: str
    is_error: bool
    terminal_reason: str | None = None
    stop_reason: str | None = None
    uuid: Any = None
    num_turns: Any = None
    result: Any = None
    errors: Any = None
    structured_output: Any = None
    api_error_status: Any = None
    startup_failure_reason: Any = None
    queued_turn_count: Any = None
    subagent_stats: Any = None
    duration_ms: Any = None
    total_cost_usd: Any = None
    total_cost: Any = None
    cost_usd: Any = None
    usage: Tokens | Scalar = None
    by_model: dict[str, ModelTokens | Scalar] | list[Any] | Scalar = field(
        default=None, name="modelUsage"
    )
    model_usage_since_last_result: dict[str, ModelTokens | Scalar] | list[Any] | Scalar = None
    permission_denials: list[Denied | Scalar] | dict[str, Any] | Scalar = None


class Init(Timed):
    model: Any = None
    cwd: Any = None


class Reset(Timed):
    pass


class Status(Timed):
    status: Any = None


class State(Timed):
    state: Any = None


class Activity(Timed):
    pass


class ControlRequest(Timed):
    request: Any = None


class HookStarted(Timed):
    hook_event: Any = None


class Sizes(Fields):
    pre_tokens: Any = None
    post_tokens: Any = None


class Compacted(Timed):
    compact_metadata: Sizes | Scalar = None


class Retry(Timed):
    error: Any = None


class Notice(Timed):
    content: Any = None
    level: Any = None


class Fallback(Timed):
    content: Any = None


class Limit(Fields):
    status: Any = None


class RateLimit(Timed):
    rate_limit_info: Limit | Scalar = None


class TaskStarted(Timed):
    task_id: Any = None
    tool_use_id: Any = None
    task_type: Any = None
    subagent_type: Any = None


class TaskEnded(Timed):
    task_id: Any = None
    status: Any = None


class TaskUpdated(Timed):
    task_id: Any = None
    patch: Any = None


EVENTS: dict[str, type[Fields]] = {
    "assistant": Assistant,
    "user": User,
    "result": Result,
    "stream_event": StreamEvent,
    "conversation_reset": Reset,
    "rate_limit_event": RateLimit,
    "control_request": ControlRequest,
    "system/session_state_changed": State,
    "system/thinking_tokens": Activity,
    "system/task_updated": TaskUpdated,
    "system/init": Init,
    "system/status": Status,
    "system/hook_started": HookStarted,
    "system/permission_denied": PermissionDenied,
    "system/compact_boundary": Compacted,
    "system/api_retry": Retry,
    "system/informational": Notice,
    "system/model_refusal_fallback": Fallback,
    "system/task_started": TaskStarted,
    "system/task_notification": TaskEnded,
}
