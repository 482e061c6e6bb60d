"""The fields that are read of Claude Code's events."""

from typing import Any

from msgspec import field

from runwire.agents.producers.base import EventFields, Fields, Scalar
from runwire.agents.producers.claude_messages import ClaudeChange, Content


class ClaudeTimed(EventFields):
    written_at: Any = None


class ClaudeTokens(Fields):
    input_tokens: Any = None
    cache_read_input_tokens: Any = None
    cache_creation_input_tokens: Any = None
    output_tokens: Any = None
    cache_creation: Any = None
    server_tool_use: Any = None
    speed: Any = None
    service_tier: Any = None
    inference_geo: Any = None


class ClaudeModelTokens(ClaudeTokens, rename="camel"):
    input_tokens: Any = None
    cache_read_input_tokens: Any = None
    cache_creation_input_tokens: Any = None
    output_tokens: Any = None
    cost: Any = field(default=None, name="costUSD")
    written_for_an_hour: Any = field(default=None, name="cacheCreationEphemeral1hInputTokens")
    web_search_requests: Any = None
    provider: Any = None


class ClaudeReply(Fields):
    id: Any = None
    model: Any = None
    content: Content = None
    stop_reason: Any = None
    usage: ClaudeTokens | Scalar = None


class ClaudePrompt(Fields):
    content: Content = None


class ClaudeAssistant(ClaudeTimed, kw_only=True):
    message: ClaudeReply
    parent_tool_use_id: Any = None
    timestamp: Any = None
    error: Any = None
    supersedes: Any = None
    request_id: Any = None
    uuid: Any = None


class ClaudeUser(ClaudeTimed, kw_only=True):
    message: ClaudePrompt
    parent_tool_use_id: Any = None
    timestamp: Any = None
    is_synthetic: Any = field(default=None, name="isSynthetic")
    tool_use_result: ClaudeChange | list[Any] | Scalar = None


class ClaudeDelta(Fields):
    stop_reason: Any = None


class ClaudeStep(Fields):
    type: Any = None
    delta: ClaudeDelta | list[Any] | Scalar = None
    message: ClaudeReply | Scalar = None
    usage: ClaudeTokens | Scalar = None


class ClaudeStreamEvent(ClaudeTimed):
    event: ClaudeStep | Scalar = None
    parent_tool_use_id: Any = None
    uuid: Any = None


class ClaudeDenied(Fields):
    tool_name: Any = None
    tool_use_id: Any = None


class ClaudePermissionDenied(ClaudeTimed):
    tool_name: Any = None
    tool_use_id: Any = None


class ClaudeResult(ClaudeTimed, kw_only=True):
    subtype: str
    is_error: bool
    terminal_reason: str | None = None
    stop_reason: str | None = None
    uuid: Any = None
    num_turns: Any = None
    local_command: Any = None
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
    usage: ClaudeTokens | Scalar = None
    by_model: dict[str, ClaudeModelTokens | Scalar] | list[Any] | Scalar = field(
        default=None, name="modelUsage"
    )
    model_usage_since_last_result: dict[str, ClaudeModelTokens | Scalar] | list[Any] | Scalar = None
    permission_denials: list[ClaudeDenied | Scalar] | dict[str, Any] | Scalar = None


class ClaudeInit(ClaudeTimed):
    model: Any = None
    cwd: Any = None


class ClaudeReset(ClaudeTimed):
    pass


class ClaudeStatus(ClaudeTimed):
    status: Any = None


class ClaudeState(ClaudeTimed):
    state: Any = None


class ClaudeActivity(ClaudeTimed):
    pass


class ClaudeControlRequest(ClaudeTimed):
    request: Any = None


class ClaudeHookStarted(ClaudeTimed):
    hook_event: Any = None


class ClaudeSizes(Fields):
    pre_tokens: Any = None
    post_tokens: Any = None


class ClaudeCompacted(ClaudeTimed):
    compact_metadata: ClaudeSizes | Scalar = None
    uuid: Any = None


class ClaudeRetry(ClaudeTimed):
    error: Any = None


class ClaudeNotice(ClaudeTimed):
    content: Any = None
    level: Any = None


class ClaudeFallback(ClaudeTimed):
    content: Any = None


class ClaudeLimit(Fields):
    status: Any = None


class ClaudeRateLimit(ClaudeTimed):
    rate_limit_info: ClaudeLimit | Scalar = None


class ClaudeTaskStarted(ClaudeTimed):
    task_id: Any = None
    tool_use_id: Any = None
    task_type: Any = None
    subagent_type: Any = None


class ClaudeTaskEnded(ClaudeTimed):
    task_id: Any = None
    status: Any = None


class ClaudeTaskUpdated(ClaudeTimed):
    task_id: Any = None
    patch: Any = None


EVENTS: dict[str, type[EventFields]] = {
    "assistant": ClaudeAssistant,
    "user": ClaudeUser,
    "result": ClaudeResult,
    "stream_event": ClaudeStreamEvent,
    "conversation_reset": ClaudeReset,
    "rate_limit_event": ClaudeRateLimit,
    "control_request": ClaudeControlRequest,
    "system/session_state_changed": ClaudeState,
    "system/thinking_tokens": ClaudeActivity,
    "system/task_updated": ClaudeTaskUpdated,
    "system/init": ClaudeInit,
    "system/status": ClaudeStatus,
    "system/hook_started": ClaudeHookStarted,
    "system/permission_denied": ClaudePermissionDenied,
    "system/compact_boundary": ClaudeCompacted,
    "system/api_retry": ClaudeRetry,
    "system/informational": ClaudeNotice,
    "system/model_refusal_fallback": ClaudeFallback,
    "system/task_started": ClaudeTaskStarted,
    "system/task_notification": ClaudeTaskEnded,
}
