"""Reads how a reply was served, from a `usage` in Claude Code's streams or logs."""

from functools import lru_cache
from typing import Any

from runwire.agents.facts import SOME_BEDROCK_REGION, Terms
from runwire.agents.ids import BEDROCK_REPLY
from runwire.agents.producers.base import text

_ORDINARY = (None, "standard", "not_available", "")


def terms_of(usage: Any, reply: str = "") -> Terms | None:
    """Return None for ordinary service. `reply` is the id, which a total lacks."""
    speed, tier = usage.speed, usage.service_tier
    region = SOME_BEDROCK_REGION if reply.startswith(BEDROCK_REPLY) else usage.inference_geo
    if speed in _ORDINARY and tier in _ORDINARY and region in _ORDINARY:
        return None
    return _terms(text(speed), text(tier), text(region))


@lru_cache(maxsize=16)
def _terms(speed: str, service_tier: str, inference_geo: str) -> Terms:
    return Terms(speed=speed, service_tier=service_tier, inference_geo=inference_geo)
