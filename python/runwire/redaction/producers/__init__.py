"""What the producers read of an event beyond its catalog's fields and values.

Each module here mirrors some in `agents/producers/`. When one of those begins to read a new word,
or looks into a text, this has to keep it. The tests compare the summaries of every recording.
"""

from importlib import import_module

from runwire.agents.producers import producer_name
from runwire.catalog import Catalog
from runwire.redaction.knowledge import Knowledge
from runwire.redaction.producers.declared import declared

_MODULES = {
    **dict.fromkeys(["claude-code", "claude-code-session"], "claude"),
    **dict.fromkeys(["codex", "codex-session"], "codex"),
    **dict.fromkeys(["gemini-cli", "gemini-cli-session"], "gemini"),
    **dict.fromkeys(["agent-code", "opencode", "pi", "productize", "productize-exec"], "others"),
    **dict.fromkeys(["anthropic-messages", "openai-chat", "openai-responses"], "protocols"),
    **dict.fromkeys(["acp", "ag-ui"], "protocols"),
    "runtime-events": "converted",
}


def knowledge_of(catalog: Catalog) -> Knowledge:
    """For `claude-code`, call `claude.claude_code`."""
    if catalog.facts:
        return declared(catalog)
    name = producer_name(catalog)
    if name not in _MODULES:
        return Knowledge()
    module = import_module(f"{__name__}.{_MODULES[name]}")
    found: Knowledge = getattr(module, name.replace("-", "_"))()
    return found
