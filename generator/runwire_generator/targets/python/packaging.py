"""The project files of a Python package."""

import json
import keyword
import re
import sys

from runwire.errors import RunwireError
from runwire_generator.projects import Project, ProjectFacts, ProjectFile, readme, toml_setting

_NAME = re.compile(r"[A-Za-z](?:[A-Za-z0-9._-]*[A-Za-z0-9])?")
_PYPROJECT = """\
[build-system]
requires = ["hatchling>=1.27"]
build-backend = "hatchling.build"

[project]
name = "{facts.name}"
version = "{facts.version}"
description = {description}
readme = "README.md"
requires-python = ">=3.11"
dependencies = {dependencies}
classifiers = ["Typing :: Typed"]

[tool.hatch.build.targets.wheel]
packages = ["src/{module}"]
"""
_EXAMPLE = """
import sys

from {module}.sdk import Reader, Verifier

verifier = Verifier()
reader = Reader(sys.stdin.buffer)
for event in reader:
    print(event, verifier.push(event))
print(verifier.end(sentinel=reader.saw_sentinel))
"""


def project(facts: ProjectFacts) -> Project:
    return project_needing(facts, [] if facts.is_standalone else ["runwire"])


def project_needing(facts: ProjectFacts, dependencies: list[str]) -> Project:
    if not _NAME.fullmatch(facts.name):
        raise RunwireError(
            "the name of a Python package begins with a letter, ends with a letter or a digit, "
            'and has only those, "-", "_" and "."'
        )
    module = re.sub(r"[-_.]+", "_", facts.name).lower()
    if keyword.iskeyword(module) or module in sys.stdlib_module_names:
        raise RunwireError(f'"{module}" has a meaning in Python; give the package another name')
    pyproject = _PYPROJECT.format(
        facts=facts,
        module=module,
        description=json.dumps(facts.description, ensure_ascii=False),
        dependencies=json.dumps(dependencies),
    )
    example = _EXAMPLE.format(module=module)
    files = {
        "pyproject.toml": ProjectFile(pyproject, _stated_version),
        "README.md": readme(facts, f"pip install {facts.name}", "python", example),
        f"src/{module}/py.typed": ProjectFile(""),
    }
    return Project(f"src/{module}", files)


def _stated_version(text: str) -> object:
    return toml_setting(text, ("project", "version"), ("tool", "poetry", "version"))
