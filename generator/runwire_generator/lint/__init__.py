"""Finds what is wrong with a catalog, and what is missing from it."""

import os

from runwire.catalog.folders import envelope_file
from runwire.catalog.loader import load
from runwire.catalog.manifest import read_manifest
from runwire.documents.files import Files, Location, locate
from runwire.documents.origins import BrokenCatalog
from runwire.documents.resolver import Documents, is_standard
from runwire_generator.lint import content, schemas
from runwire_generator.lint.facts import bad_facts
from runwire_generator.lint.problems import LINTS, OMISSIONS, Problem
from runwire_generator.lint.stream_rules import bad_rules

__all__ = ["LINTS", "OMISSIONS", "Problem", "lint"]

_CHECKS = (
    content.bad_examples,
    content.missing_descriptions,
    content.unused_types,
    content.binding_remarks,
    bad_rules,
    bad_facts,
)


def lint(name: str | os.PathLike[str]) -> list[Problem]:
    location = locate(name)
    files = Files(location.folder)
    if location.is_manifest:
        files = Files(location.folder, manifest=location.file)
    try:
        problems = _faults_in_folder(location, files)
        if not problems:
            catalog, linker = load(location)
            files = catalog.files
            problems += schemas.idle_keywords(linker.documents, linker.origins)
            problems += (problem for check in _CHECKS for problem in check(catalog))
    except BrokenCatalog as broken:
        return [Problem.of(broken)]
    own = (
        p for p in problems if not files.is_borrowed(p.origin.file) and not is_standard(p.origin)
    )
    return sorted(set(own))


def _faults_in_folder(location: Location, files: Files) -> list[Problem]:
    if not location.is_manifest or "source" in (manifest := read_manifest(files)):
        return []
    names = [*map(envelope_file, manifest["envelopes"].values())]
    names += [file for folder in ("kinds", "types") for _, file in files.under(folder)]
    return list(schemas.faults_in_files(Documents(files), names))
