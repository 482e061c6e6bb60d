"""Drafts a catalog from streams, or extends one. Only kinds, tags and field names are kept."""

from runwire_generator.infer.draft import draft
from runwire_generator.infer.extend import extend

__all__ = ["draft", "extend"]
