"""Generates bindings, holds them to each language's checkers, and builds programs on them.

Several catalogs go into one project, as starting a compiler costs more than a catalog does.
"""

import os
import re
import shutil
import subprocess
import sys
import uuid
from itertools import product

from runwire_generator import jobs, output
from tests.support import EXAMPLES, ROOT, require

LANGUAGES = ["python", "pydantic", "typescript", "go", "rust"]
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
GO_WITHOUT_SDK = """
func untaggedKind(Event) string { return "" }
"""
RUST_WITHOUT_SDK = """
mod catalog;
use super::{read::from_text, types};
pub use super::read::Read as Decode;

pub fn decode_as<T: Decode>(text: &str) -> Result<T, super::Error> {
    from_text(text)
}
"""
GENERATED_PYTHON = ("__init__.py", "_description.py", "_events.py", "_models.py", "_types.py")


def run(*command, cwd, input=None, env=None):
    done = subprocess.run(command, cwd=cwd, input=input, env=env, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout + done.stderr)[:6000]
    return done.stdout


def generate(language, catalogs, folder):
    """Write the catalogs to the packages p0, p1 and so on, or a lone one to `events`."""
    names = [f"p{n}" for n in range(len(catalogs))] if len(catalogs) > 1 else ["events"]
    base = folder / "src" if language == "rust" else folder
    targets = (jobs.Target(language, n, str(c)) for n, c in zip(names, catalogs, strict=True))
    output.write([jobs.render(target, base) for target in targets])
    return names


def adapters(language, catalogs, folder, *, only_decodes=False):
    """Return, for each catalog, the commands that answer `runwire conformance`, by its test.

    The verifier, reader and writer are the same code in every package, and most of what a small
    one has to compile. With `only_decodes`, Go and Rust go without them.
    """
    names = generate(language, catalogs, folder)
    scripts = {"decoder": "adapter"}
    if not only_decodes:
        scripts |= {"verifier": "streams", "reader": "streams"}
    if language in ("python", "pydantic"):
        _check_python(language, names, folder)
    elif language == "typescript":
        _tsc(folder, *(f"{name}/index.ts" for name in names))
    else:
        for name in names if only_decodes else ():
            _remove_sdk(language, folder, name)
        build = _go_adapters if language == "go" else _rust_adapters
        build(sorted(set(scripts.values())), names, folder)

    def command(name, script):
        if language in ("python", "pydantic"):
            return [*_python(language, folder, ADAPTERS / f"{script}.py"), name]
        if language == "typescript":
            return [require("node"), ADAPTERS / f"{script}.mjs", folder / name / "index.js"]
        return [folder / "main", f"{name}_{script}"]

    return [
        {test: [*map(str, command(name, script)), test] for test, script in scripts.items()}
        for name in names
    ]


def _remove_sdk(language, folder, name):
    """Only its run time goes. What is generated for the catalog is still compiled."""
    if language == "go":
        for path in (folder / name).glob("sdk_*.go"):
            path.unlink()
        (folder / name / "sdk.go").write_text(f"package {name}\n{GO_WITHOUT_SDK}")
        return
    module = folder / "src" / name / "mod.rs"
    module.write_text(re.sub(r"pub use self::sdk::{[^}]*}", "use self::sdk::*", module.read_text()))
    (module.parent / "sdk/mod.rs").write_text(RUST_WITHOUT_SDK)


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


def _check_python(language, names, folder):
    if language == "python":
        options = ["--isolated", "--no-cache", "--output-format=concise"]
        run(sys.executable, "-m", "ruff", "check", *options, *names, cwd=folder)
    # Each package has a copy of the run time. For all but the first, mypy reads only signatures.
    seen = set()
    for path in (path for name in names for path in (folder / name).glob("_*.py")):
        banner, _, source = path.read_text().partition('"""')
        if source in seen and path.name not in GENERATED_PYTHON:
            path.write_text(f'# mypy: ignore-errors\n{banner}"""{source}')
        seen.add(source)
    mypy(folder, *names)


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


def _go_adapters(scripts, names, folder):
    """Build one program, whose first argument names a package and an adapter: `p0_streams`."""
    packages = []
    for name, script in product(names, scripts):
        source = (ADAPTERS / f"{script}.go").read_text().replace("func main", "func Answer")
        source = source.replace("package main", "package adapter")
        source = source.replace('"example/events"', f'events "example/{name}"')
        packages.append(f"{name}_{script}")
        (folder / packages[-1]).mkdir()
        (folder / packages[-1] / "adapter.go").write_text(source)
    imports = "".join(f'import {each} "example/{each}"\n' for each in packages)
    table = "".join(f'"{each}": {each}.Answer,' for each in packages)
    main = f'package main\nimport "os"\n{imports}'
    main += f"func main() {{ map[string]func(){{{table}}}[os.Args[1]]() }}"
    _go(folder, names, main)


def _go(folder, names, main):
    (folder / "go.mod").write_text("module example\n\ngo 1.18\n")
    (folder / "main.go").write_text(main)
    assert run(require("gofmt"), "-d", *names, cwd=folder) == ""
    unoptimised = "-gcflags=example/...=-N -l"  # It compiles sooner.
    run(require("go"), "vet", unoptimised, "./...", cwd=folder)
    run("go", "build", unoptimised, "-o", "main", ".", cwd=folder)
    return [folder / "main"]


def _rust_adapters(scripts, names, folder):
    """Build one program, whose first argument names a module and an adapter: `p0_streams`."""
    arms = ""
    for name, script in product(names, scripts):
        body = (ADAPTERS / f"{script}.rs").read_text().partition("fn main() ")[2]
        arms += f'"{name}_{script}" => {body.replace("events::", f"{name}::")}'
    arms += "_ => unreachable!()"
    main = f"fn main() {{ match &*std::env::args().nth(1).unwrap() {{ {arms} }} }}"
    cargo(folder, "".join(f"mod {name};\n" for name in names) + main)


def cargo(folder, main, manifest=CARGO_TOML):
    """Check and build a program, and return its command.

    All share a target folder, for their dependencies. Cargo would take two programs of one name
    there for the same, and give a test the other's binary.
    """
    name = f"example-{uuid.uuid4().hex}"
    (folder / "Cargo.toml").write_text(manifest.replace('"example"', f'"{name}"'))
    (folder / "src/main.rs").write_text(main)
    shared = ["--quiet", "--target-dir", ROOT / "build/cargo"]
    # With Clippy as the compiler, the code is analysed once and not twice.
    linting = {"RUSTC_WORKSPACE_WRAPPER": require("clippy-driver"), "CLIPPY_ARGS": "-Dwarnings"}
    run(require("cargo"), "build", *shared, cwd=folder, env=os.environ | linting)
    shutil.copy(ROOT / "build/cargo/debug" / name, folder / "main")
    run("cargo", "clean", *shared, "--package", name, cwd=folder)
    return [folder / "main"]
