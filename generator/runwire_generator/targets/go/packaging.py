"""The project files of a Go module."""

import re

from runwire.errors import RunwireError
from runwire_generator.projects import Project, ProjectFacts, ProjectFile, readme

_ELEMENT = r"[A-Za-z0-9_](?:[A-Za-z0-9._~-]*[A-Za-z0-9_-])?"
_MODULE_PATH = re.compile(rf"{_ELEMENT}(?:/{_ELEMENT})*")
_MAJOR_SUFFIX = re.compile(r"[/.]v([0-9]+)$")
_DIRECTIVE = re.compile(r"[a-z]+(?=[\s(])")
_RESERVED_MODULES = ("all", "cmd", "go", "main", "std", "tool", "toolchain", "work", "C")
_RESERVED_PACKAGES = frozenset(
    {"break", "case", "chan", "const", "continue", "default", "defer", "else", "fallthrough"}
    | {"for", "func", "go", "goto", "if", "import", "init", "interface", "main", "map", "package"}
    | {"range", "return", "select", "struct", "switch", "type", "var"}
)
_GO_MOD = """\
// Version: v{version}
// Go takes a module's version from a tag, so publish this one under that tag.{advice}

module {name}

go 1.18
"""
_EXAMPLE = """
package main

import (
	"fmt"
	"io"
	"log"
	"os"

	events "{name}"
)

func main() {{
	var verifier events.Verifier
	reader := events.NewReader(os.Stdin)
	for {{
		event, err := reader.Read()
		if err == io.EOF {{
			break
		}} else if err != nil {{
			log.Fatal(err)
		}}
		fmt.Println(events.KindOf(event), verifier.Push(event))
	}}
	fmt.Println(verifier.End(reader.SawSentinel()))
}}
"""


def project(facts: ProjectFacts) -> Project:
    if not _MODULE_PATH.fullmatch(facts.name) or facts.name in _RESERVED_MODULES:
        raise RunwireError(
            'the name of a Go module is a path such as "example.com/acme/events", whose parts have '
            'only letters, digits, "-", "_", "." and "~"'
        )
    go_mod = _GO_MOD.format(name=facts.name, version=facts.version, advice=_major_advice(facts))
    files = {
        "go.mod": ProjectFile(go_mod, _stated_version),
        "README.md": readme(facts, f"go get {facts.name}", "go", _EXAMPLE.format(name=facts.name)),
    }
    return Project("", files)


def package_name(folder_name: str, module_path: str | None) -> str:
    """In a module of its own, a package is named as importers expect: after the module's path."""
    if module_path is not None:
        folder_name = _MAJOR_SUFFIX.sub("", module_path).rpartition("/")[2]
    name = re.sub(r"[^a-z0-9_]", "", folder_name.lower())
    return name if name[:1].isalpha() and name not in _RESERVED_PACKAGES else f"events{name}"


def _major_advice(facts: ProjectFacts) -> str:
    major = facts.version.partition(".")[0]
    suffix = _MAJOR_SUFFIX.search(facts.name)
    if int(major) < 2 or (suffix and suffix[1] == major):
        return ""
    return f"\n// For that, the path below has to end in /v{major}."


def _stated_version(text: str) -> object:
    _check_syntax(text)
    found = re.search(r"^// Version: v(\S+)", text, re.MULTILINE)
    return found and found[1]


def _check_syntax(text: str) -> None:
    """Any word passes as a directive, since Go keeps adding them."""
    directives, block_start = set(), 0
    for number, line in enumerate(text.split("\n"), 1):
        code = line.partition("//")[0].strip()
        if block_start:
            block_start = 0 if code == ")" else block_start
        elif found := _DIRECTIVE.match(code):
            directives.add(found[0])
            block_start = number if code.endswith("(") else 0
        elif code:
            raise ValueError(f"not a valid go.mod: line {number} is no directive")
    if block_start:
        raise ValueError(f'not a valid go.mod: the "(" in line {block_start} is never closed')
    if "module" not in directives:
        raise ValueError('not a valid go.mod: it has no "module" line')
