"""Names providers and finish reasons as the GenAI conventions do."""

import re
from functools import lru_cache

from runwire.agents.ids import BEDROCK_REPLY, VERTEX_REPLY
from runwire.agents.producers import producer_of

_FINISHES = {
    "stop": ("stop", "end_turn", "stop_sequence"),
    "tool_call": ("tool_use", "toolUse", "tool-calls", "tool_calls"),
    "length": ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"),
    "content_filter": ("content-filter", "content_filter", "refusal"),
    "error": ("error", "aborted", "cancelled"),
    "compaction": ("compaction",),
    "pause_turn": ("pause_turn",),
}
FINISH_REASONS = {stated: name for name, words in _FINISHES.items() for stated in words}
"""By a producer's word. Any other may be data, and is left out."""

_SPELLINGS = {
    "anthropic": ("firstparty",),
    "openai": ("openai-codex",),
    "aws.bedrock": ("bedrock", "amazon-bedrock", "mantle"),
    "azure.ai.openai": ("azure", "azure-openai", "azure-openai-responses"),
    "azure.ai.inference": ("foundry", "azure_ai"),
    "gcp.gemini": ("google", "gemini"),
    "gcp.gen_ai": ("google-gemini-cli", "google-antigravity"),
    "gcp.vertex_ai": ("vertex", "vertex_ai", "google-vertex"),
    "mistral_ai": ("mistral",),
    "moonshot_ai": ("moonshot", "moonshotai"),
    "x_ai": ("xai",),
    "deepseek": (),
    "groq": (),
    "lmstudio": (),
    "ollama": (),
    "openrouter": (),
}
_PROVIDERS = {each: name for name, others in _SPELLINGS.items() for each in (name, *others)}
_HOSTED = {
    "aws.bedrock": re.compile(
        r"^arn:aws[\w-]*:bedrock:"
        r"|^([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|openai|deepseek|qwen)\.[a-z]"
    ),
    "gcp.vertex_ai": re.compile(r"@20[0-9]{6}|(^|/)publishers/"),
}
"""Clouds that give a model an id of their own."""
_REPLY_IDS = {BEDROCK_REPLY: "aws.bedrock", VERTEX_REPLY: "gcp.vertex_ai"}
_MAKERS = {"claude": "anthropic", "gpt": "openai", "gemini": "gcp.gemini"}


def is_known_provider(stated: str) -> bool:
    return stated.lower() in _PROVIDERS


def provider_of(catalog: str | None, stated: str | None, model: str | None, reply: object) -> str:
    """Name who served a model: as stated, else by its id or its reply's, else the usual one."""
    if stated:
        return _PROVIDERS.get(stated.lower(), stated)
    if type(reply) is str and (host := _REPLY_IDS.get(reply[:9])):
        return host
    return _provider_by_model(catalog, model or "")


@lru_cache(maxsize=64)
def _provider_by_model(catalog: str | None, model: str) -> str:
    route, slash, _ = model.partition("/")
    found = [
        *(host for host, id in _HOSTED.items() if id.search(model)),
        _PROVIDERS.get(route.lower()) if slash else None,
        *(maker for family, maker in _MAKERS.items() if family in model),
        catalog and producer_of(catalog).PROVIDER,
    ]
    return next(filter(None, found), "unknown")
