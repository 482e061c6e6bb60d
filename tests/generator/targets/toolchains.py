"""Generates bindings, holds them to each language's checkers, and builds programs on them.

Several catalogs go into one project, as starting a compiler costs more than a catalog does.
"""

import shutil
import subprocess
import sys
import uuid

import pytest

from runwire_generator import jobs, output
from tests.support import EXAMPLES, ROOT, require

LANGUAGES = [
    "python",
    *(
        pytest.param(name, marks=pytest.mark.slow)
        for name in ("pydantic", "typescript", "go", "rust")
    ),
]
SDK_LANGUAGES = ["python", "pydantic", "typescript", "go", "rust"]
"""Those that have a verifier and a reader."""
ADAPTERS = EXAMPLES / "conformance"
CARGO_TOML = """
[package]
name = "example"
version = "0.0.0"
edition = "2021"

[dependencies]
serde = "1"
serde_json = { version = "1", features = ["raw_value"] }

[profile.dev]
debug = false
incremental = false
"""


def run(*command, cwd, input=None):
    done = subprocess.run(command, cwd=cwd, input=input, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[:6000]
    return done.stdout


def generate(language, catalogs, folder):
    """Write the catalogs to the packages p0, p1 and so on, or a lone one to `events`."""
    names = [f"p{n}" for n in range(len(catalogs))] if len(catalogs) > 1 else ["events"]
    base = folder / "src" if language == "rust" else folder
    targets = (jobs.Target(language, n, str(c)) for n, c in zip(names, catalogs, strict=True))
    output.write([jobs.render(target, base) for target in targets])
    return names


def adapters(language, catalogs, folder):
    """Return, for each catalog, a command that answers `runwire conformance`."""
    names = generate(language, catalogs, folder)
    if language in ("python", "pydantic"):
        return [
            [*_python(language, folder, ADAPTERS / "adapter.py"), name]
            for name in _checked(language, names, folder)
        ]
    if language == "typescript":
        _tsc(folder, *(f"{name}/index.ts" for name in names))
        return [
            [require("node"), ADAPTERS / "adapter.mjs", folder / name / "index.js"]
            for name in names
        ]
    if language == "go":
        command = _go_adapters("adapter.go", names, folder)
    else:
        command = _rust_adapter("adapter.rs", names, folder)
    return [[*command, name] for name in names]


def stream_adapters(language, catalogs, folder):
    """Return, for each catalog, a command whose last argument is to be `verifier` or `reader`."""
    assert language in SDK_LANGUAGES
    if language == "typescript":
        compiled = adapters(language, catalogs, folder)
        return [[node, ADAPTERS / "streams.mjs", index] for node, _, index in compiled]
    if language == "go":
        names = generate(language, catalogs, folder)
        command = _go_adapters("streams.go", names, folder)
        return [[*command, name] for name in names]
    if language == "rust":
        names = generate(language, catalogs, folder)
        command = _rust_adapter("streams.rs", names, folder)
        return [[*command, name] for name in names]
    names = _checked(language, generate(language, catalogs, folder), folder)
    return [[*_python(language, folder, ADAPTERS / "streams.py"), name] for name in names]


def program(language, catalog, folder, source):
    """Check and run a program that imports the package `events`, and return what it prints."""
    generate(language, [catalog], folder)
    if language in ("python", "pydantic"):
        (folder / "main.py").write_text(source)
        mypy(folder, "main.py")
        command = _python(language, folder, folder / "main.py")
    elif language == "typescript":
        (folder / "main.ts").write_text(source)
        _tsc(folder, "main.ts")
        command = [require("node"), folder / "main.js"]
    else:
        command = _go(folder, ["events"], source) if language == "go" else cargo(folder, source)
    return run(*command, cwd=folder)


def mypy(folder, *paths):
    cache = f"--cache-dir={folder.parent / 'mypy'}"
    return run(sys.executable, "-m", "mypy", "--strict", cache, *paths, cwd=folder)


def _checked(language, names, folder):
    mypy(folder, *names)
    if language == "python":
        run(
            sys.executable,
            "-m",
            "ruff",
            "check",
            "--isolated",
            "--no-cache",
            "--output-format=concise",
            *names,
            cwd=folder,
        )
    return names


def _python(language, folder, script):
    # Without site-packages, dataclasses cannot lean on runwire or on anything else.
    start = (
        f"import runpy, sys; sys.path.insert(0, {str(folder)!r}); runpy.run_path({str(script)!r})"
    )
    flags = ["-S"] if language == "python" else []
    return [sys.executable, *flags, "-W", "error", "-c", start]


def _tsc(folder, *files):
    flags = ["--strict", "--noUnusedLocals", "--noUncheckedIndexedAccess", "--target", "es2020"]
    flags += ["--declaration", "--isolatedDeclarations", "--module", "nodenext"]
    run(require("tsc"), *flags, *files, cwd=folder)


def _go_adapters(file, names, folder):
    """Build one program, which runs an adapter on the package that its first argument names."""
    adapter = (ADAPTERS / file).read_text().replace("func main", "func Answer")
    adapter = adapter.replace("package main", "package adapter")
    for name in names:
        (folder / f"{name}_adapter").mkdir()
        source = adapter.replace('"example/events"', f'events "example/{name}"')
        (folder / f"{name}_adapter/adapter.go").write_text(source)
    imports = "".join(f'import {name} "example/{name}_adapter"\n' for name in names)
    table = "".join(f'"{name}": {name}.Answer,' for name in names)
    main = f'package main\nimport "os"\n{imports}'
    main += f"func main() {{ map[string]func(){{{table}}}[os.Args[1]]() }}"
    return _go(folder, names, main)


def _go(folder, names, main):
    (folder / "go.mod").write_text("module example\n\ngo 1.18\n")
    (folder / "main.go").write_text(main)
    assert run(require("gofmt"), "-d", *names, cwd=folder) == ""
    unoptimised = "-gcflags=example/...=-N -l"  # It compiles sooner.
    run(require("go"), "vet", unoptimised, "./...", cwd=folder)
    run("go", "build", unoptimised, "-o", "main", ".", cwd=folder)
    return [folder / "main"]


def _rust_adapter(file, names, folder):
    """Build one program with an adapter for each module, which its first argument names."""
    body = (ADAPTERS / file).read_text().partition("fn main() ")[2]
    arms = "".join(f'"{name}" => {body.replace("events::", f"{name}::")}' for name in names)
    arms += "_ => unreachable!()"
    main = f"fn main() {{ match &*std::env::args().nth(1).unwrap() {{ {arms} }} }}"
    return cargo(folder, "".join(f"mod {name};\n" for name in names) + main)


def cargo(folder, main, manifest=CARGO_TOML):
    """Check and build a program, and return its command.

    All share a target folder, for their dependencies. Cargo would take two programs of one name
    there for the same, and give a test the other's binary.
    """
    name = f"example-{uuid.uuid4().hex}"
    (folder / "Cargo.toml").write_text(manifest.replace('"example"', f'"{name}"'))
    (folder / "src/main.rs").write_text(main)
    shared = ["--quiet", "--target-dir", ROOT / "build/cargo"]
    run(require("cargo"), "clippy", *shared, "--", "--deny", "warnings", cwd=folder)
    run("cargo", "build", *shared, cwd=folder)
    shutil.copy(ROOT / "build/cargo/debug" / name, folder / "main")
    run("cargo", "clean", *shared, "--package", name, cwd=folder)
    return [folder / "main"]
