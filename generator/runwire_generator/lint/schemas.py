"""Checks schemas as they are written, so that one broken place hides no other."""

import re
from collections.abc import Iterable, Iterator

from runwire.documents import drafts
from runwire.documents.linker import ignored_keywords
from runwire.documents.origins import BrokenCatalog, Origin
from runwire.documents.resolver import Documents
from runwire.text.wording import suggestion
from runwire_generator.lint.problems import Problem

_KEYWORDS = (drafts.KEYWORDS - {"id"}) | {
    *("description", "examples", "$defs", "x-extensible", "x-extensible-enum", "x-name"),
}
_OFTEN_MEANT = {"items", "properties"}
_HARMLESS = {"id", "default", "definitions", "deprecated", "example", "title", "$comment"}


def faults_in_files(documents: Documents, files: Iterable[str]) -> Iterator[Problem]:
    for file in files:
        try:
            root = documents.open(file)
            documents.check(root)
        except BrokenCatalog as broken:
            yield Problem.of(broken)
            continue
        for origin, schema in documents.schemas_in(root):
            try:
                if isinstance(schema.get("$ref"), str):
                    documents.target(origin.child("$ref"), schema["$ref"])
            except BrokenCatalog as broken:
                yield Problem.of(broken)


def idle_keywords(documents: Documents, origins: Iterable[Origin]) -> Iterator[Problem]:
    for origin in origins:
        schema = documents.schema(origin)
        if not isinstance(schema, dict):
            continue
        for place, message in ignored_keywords(origin, schema, documents.resource(origin)).items():
            yield Problem(place, "ignored-keyword", message)
        for keyword in schema.keys() - _KEYWORDS - _HARMLESS:
            if not _is_a_tools_own(keyword) and (hint := suggestion(keyword, _KEYWORDS)):
                yield Problem(origin.child(keyword), "misspelt-keyword", f"unknown keyword{hint}")


def _is_a_tools_own(keyword: str) -> bool:
    """Tools make keywords by putting a word before a known one, as in `markdownDescription`."""
    word, rest = re.split("(?=[A-Z])|$", keyword, maxsplit=1)
    is_bound = word in ("min", "max", "exclusive")
    return bool(word) and not is_bound and rest[:1].lower() + rest[1:] in _KEYWORDS - _OFTEN_MEANT
