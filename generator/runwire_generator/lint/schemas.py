"""Checks schemas as they are written, so that one broken place hides no other."""

from collections.abc import Iterable, Iterator

from runwire.catalog import drafts
from runwire.catalog.documents import Documents
from runwire.catalog.linker import ignored_keywords
from runwire.catalog.origins import BrokenCatalog, Origin
from runwire.wording import suggestion
from runwire_generator.lint.problems import Problem

_KEYWORDS = (drafts.KEYWORDS - {"id"}) | {
    *("description", "examples", "$defs", "x-extensible", "x-extensible-enum", "x-name"),
}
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
            if hint := suggestion(keyword, _KEYWORDS):
                yield Problem(origin.child(keyword), "misspelt-keyword", f"unknown keyword{hint}")
