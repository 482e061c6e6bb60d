"""Finds a model in the table that comes with genai-prices, by any name that a host gives it."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from functools import cache
from typing import Any

from msgspec import Struct

_ON_BEDROCK = r"(^|[/.])[a-z]+\.[a-z]"
"""Its names have the maker before a dot, as in `us.anthropic.claude-opus-5`."""
_LOCAL_PROVIDERS = ("ollama", "lmstudio")
_ON_OLLAMA = r"^[^/]*:(latest|(\d+x)?[\d.]+[bB]\b)"
"""Its names have a tag, as in `deepseek-r1:8b`. The table would take that for the maker's API."""
_ROUTES = r"^(litellm_proxy/|models/)+|(?<=/)responses/"
"""Parts of a name that say how a model is called, and not who serves it."""


class PriceListing(Struct):
    """Where the table has a model."""

    name: str
    provider: str
    changes: list[time]
    """The times of day, in UTC, at which its prices change."""

    def prices(self, when: datetime, context: dict[str, str]) -> Any:
        return _look_up(self.name, self.provider, when, context).model_price


def _look_up(
    model: str,
    provider: str | None,
    when: datetime | None = None,
    context: dict[str, str] | None = None,
) -> Any:
    import genai_prices  # It takes longer to import than most summaries take.

    return genai_prices.calc_price(
        genai_prices.Usage(),
        model,
        provider_id=provider,
        genai_request_timestamp=when,
        price_context=context,
    )


@cache
def listing_of(model: str, stated_provider: str) -> PriceListing | None:
    for name, provider in _readings(model, stated_provider):
        try:
            found = _look_up(name, provider)
        except LookupError:
            continue
        return PriceListing(name, found.provider.id, _changes(found.model))
    return None


def listed_provider(stated: str) -> str | None:
    """Return the table's name for a provider, which has the same prices as the stated one."""
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider(None, stated, None).id
    except LookupError:
        return None


def _readings(model: str, stated_provider: str) -> Iterator[tuple[str, str | None]]:
    """Yield the names and providers under which the table may have a model, the likeliest first."""
    if stated_provider.lower() in _LOCAL_PROVIDERS or re.search(_ON_OLLAMA, model):
        return
    model = re.sub(_ROUTES, "", model)
    prefix, _, rest = model.partition("/")
    last = model.rpartition("/")[2]
    if stated_provider:
        yield model, stated_provider
    if rest:
        yield model, "openrouter"
        yield rest, prefix  # As gateways write it: `bedrock/...`, `openrouter/openai/...`.
    if re.search(_ON_BEDROCK, model):
        yield last, "aws"
    if "@20" in model or "publishers/" in model:
        yield last, "google"
    yield model, None
    if named := re.fullmatch(r"([\w-]+):(.+)", model):  # As libraries write it: `openai:gpt-5`.
        yield named[2], named[1]


def _changes(model: Any) -> list[time]:
    dated = model.prices if isinstance(model.prices, list) else []
    moments = set()
    for each in [*dated, *(model.price_variants or ())]:
        if hasattr(each.constraint, "start_time"):
            for edge in (each.constraint.start_time, each.constraint.end_time):
                moment = datetime.combine(date(2000, 1, 1), edge, edge.tzinfo or UTC)
                moments.add(moment.astimezone(UTC).time())
    return sorted(moments)
