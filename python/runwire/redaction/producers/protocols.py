"""The model APIs, AG-UI and ACP."""

from typing import Any

from runwire.agents.producers.base import as_list, member
from runwire.documents.keywords import JsonSchema
from runwire.redaction.knowledge import Knowledge, Marker
from runwire.redaction.producers.common import failure, mark_failures, models_at, of_agent
from runwire.redaction.producers.models import model_name
from runwire.redaction.pseudonyms import Pseudonyms

_OPENAI_USAGE = """
    usage x_groq prompt_tokens completion_tokens total_tokens prompt_tokens_details
    completion_tokens_details input_tokens_details output_tokens_details cached_tokens
    reasoning_tokens cache_write_tokens prompt_cache_hit_tokens cost cost_in_usd_ticks is_byok
"""
_ANTHROPIC = """
    iterations compaction advisor_message server_timeout schema_enforcement_failed
    server_tool_use mcp_tool_use web_search web_fetch bash_code_execution view
    text_editor_code_execution str_replace_based_edit_tool str_replace_editor
    return_code error_code is_error tool_use_id
"""
_CHAT = """
    end_turn stop_sequence eos eos_token max_tokens model_length chat.completion
    chat.completion.done reasoning reasoning_content error code message
"""
_RESPONSES = """
    call_id commands outcome exit_code timeout max_tokens cancelled phase commentary
    shell_call local_shell_call apply_patch_call action operation
"""
_AG_UI = """
    usage inputTokens cachedInputTokens cacheWriteInputTokens outputTokens success cancelled
    subagentRunId parentToolCallId
"""
_ACP = """
    usage inputTokens outputTokens thoughtTokens cachedReadTokens cachedWriteTokens totalTokens
    used cost amount currency USD usage_update subagent_update config_option_update configOptions
    category model currentValue models currentModelId modelId session/set_model session/resume
    details rawOutput metadata exit exit_code terminal_exit name
"""


def anthropic_messages() -> Knowledge:
    demands = [
        *_ending_in("_tool_result", "/content_block/type", "/message/content/*/type"),
        *_ending_in("_error", "/content_block/content/type", "/message/content/*/content/type"),
        *models_at("/usage/iterations/*/model", "/message/usage/iterations/*/model"),
    ]
    return of_agent(_mark_api_error, _ANTHROPIC, demands)


def openai_chat() -> Knowledge:
    return of_agent(_mark_chat, f"{_OPENAI_USAGE} {_CHAT}", models_at("/model"))


def _mark_chat(event: dict[str, Any], marker: Marker) -> None:
    _mark_api_error(event, marker)
    if event.get("choices"):
        _mark_api_error(event, marker, "/choices/*/error")
        marker.rewrite(event, "/choices/*/finish_reason", _finish_reason)


def _finish_reason(text: str, pseudonyms: Pseudonyms) -> str:
    """Some servers write them in capitals."""
    known = f"stop length tool_calls function_call content_filter {_CHAT}".split()
    return text if text.lower() in known else pseudonyms.of(text)


def openai_responses() -> Knowledge:
    types = ("/item/type", "/response/output/*/type")
    demands = [*_ending_in("_call", *types), *_ending_in("_output", *types)]
    return of_agent(_mark_responses, f"{_OPENAI_USAGE} {_RESPONSES}", demands)


def _mark_responses(event: dict[str, Any], marker: Marker) -> None:
    _mark_api_error(event, marker)
    if "response" in event:
        _mark_api_error(event, marker, "/response/error")
    if event.get("type") == "error":
        _mark_api_error(event, marker, "")


def _mark_api_error(event: dict[str, Any], marker: Marker, pointer: str = "/error") -> None:
    if pointer == "/error" and "error" not in event:
        return
    mark_failures(event, marker, *filter(None, [pointer, f"{pointer}/message"]))
    for name in ("code", "type"):
        marker.rewrite(event, f"{pointer}/{name}", _error_code)


def _error_code(text: str, pseudonyms: Pseudonyms) -> str:
    return failure(text.replace("_", " "), pseudonyms)


def _ending_in(suffix: str, *pointers: str) -> list[tuple[str, JsonSchema]]:
    """A type that no catalog lists yet is known by its end."""
    return [(pointer, {"pattern": f"{suffix}$"}) for pointer in pointers]


def ag_ui() -> Knowledge:
    return of_agent(_mark_ag_ui, _AG_UI, models_at("/usage/*/model"))


def _mark_ag_ui(event: dict[str, Any], marker: Marker) -> None:
    match event.get("type"):
        case "RUN_ERROR":
            mark_failures(event, marker, "/message")
            marker.rewrite(event, "/code", _error_code)
        case "TOOL_CALL_ARGS" | "TOOL_CALL_CHUNK":
            marker.continue_json(event, "/delta", repr(event.get("toolCallId")))
        case "TOOL_CALL_END":
            marker.end_json(repr(event.get("toolCallId")))


def acp() -> Knowledge:
    models = models_at("/result/models/currentModelId", "/params/modelId")
    return of_agent(_mark_acp, _ACP, models)


def _mark_acp(event: dict[str, Any], marker: Marker) -> None:
    if "error" in event:
        mark_failures(event, marker, "/error/message", "/error/data/details")
    for holder in ("/result", "/params/update"):
        options = member(event, *holder.split("/")[1:], "configOptions")
        for index, option in enumerate(as_list(options)):
            if member(option, "category") == "model":
                marker.rewrite(event, f"{holder}/configOptions/{index}/currentValue", model_name)
