"""The project files of a Rust crate."""

import json
import re

from runwire.errors import RunwireError
from runwire_generator.projects import Project, ProjectFacts, ProjectFile, readme, toml_setting
from runwire_generator.targets.rust.spellings import KEYWORDS

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
_TAKEN = KEYWORDS | {"crate", "self", "super", "alloc", "core", "proc_macro", "std", "test"}
_DEPENDENCIES = ("serde", "serde_core", "serde_json")
_MANIFEST = """\
[package]
name = "{facts.name}"
version = "{facts.version}"
description = {description}
readme = "README.md"
edition = "2021"
rust-version = "1.75"
# A public registry also wants a `license`.
{library}
[dependencies]
serde = "1"
serde_json = {{ version = "1", features = ["raw_value"] }}
"""
_EXAMPLE = """
use {library}::sdk::{{ReadError, Reader, Verifier}};

fn main() -> Result<(), ReadError> {{
    let mut verifier = Verifier::new();
    let mut reader = Reader::new(std::io::stdin().lock());
    for event in &mut reader {{
        let event = event?;
        println!("{{event:?}} {{:?}}", verifier.push(&event));
    }}
    println!("{{:?}}", verifier.end_with_sentinel(reader.saw_sentinel()));
    Ok(())
}}
"""


def project(facts: ProjectFacts) -> Project:
    if not _NAME.fullmatch(facts.name):
        raise RunwireError(
            "the name of a Rust crate begins with a letter, and has at most 64 letters, digits, "
            '"-" and "_"'
        )
    library = re.sub(r"[-_]+", "_", facts.name).lower()
    if library in _TAKEN or library in _DEPENDENCIES:
        raise RunwireError(f'"{library}" has a meaning in Rust; give the package another name')
    # Cargo would name the library as the package, and Rust warns unless that is in snake case.
    is_implied = library == facts.name.replace("-", "_")
    manifest = _MANIFEST.format(
        facts=facts,
        description=json.dumps(facts.description, ensure_ascii=False),
        library="" if is_implied else f'\n[lib]\nname = "{library}"\n',
    )
    example = _EXAMPLE.format(library=library)
    files = {
        "Cargo.toml": ProjectFile(manifest, _stated_version),
        "README.md": readme(facts, f"cargo add {facts.name}", "rust", example),
    }
    return Project("src", files)


def _stated_version(text: str) -> object:
    return toml_setting(text, ("package", "version"))
