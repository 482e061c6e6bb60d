"""The project files of an npm package."""

import json
import re

from runwire.errors import RunwireError
from runwire_generator.projects import SCHEMA_FILE, Project, ProjectFacts, ProjectFile, readme

_NAME = re.compile(r"(?:@[a-z0-9][a-z0-9._-]*/)?[a-z0-9][a-z0-9._-]*")
_MAX_NAME_LENGTH = 214
_REFUSED_BY_NPM = ("node_modules", "favicon.ico")
_NODE_MODULES = frozenset(
    {"assert", "async_hooks", "buffer", "child_process", "cluster", "console", "constants"}
    | {"crypto", "dgram", "diagnostics_channel", "dns", "domain", "events", "fs", "http", "http2"}
    | {"https", "inspector", "module", "net", "os", "path", "perf_hooks", "process", "punycode"}
    | {"querystring", "readline", "repl", "stream", "string_decoder", "sys", "timers", "tls"}
    | {"trace_events", "tty", "url", "util", "v8", "vm", "wasi", "worker_threads", "zlib"}
)
"""An import of such a name never reaches a package."""
_TSCONFIG = {
    "compilerOptions": {
        "target": "es2020",
        "lib": ["es2020"],
        "types": [],
        "module": "nodenext",
        "strict": True,
        "declaration": True,
        "rootDir": "src",
        "outDir": "dist",
    },
    "include": ["src"],
}
_EXAMPLE = """
import {{ sdk }} from "{name}";

const verifier = new sdk.Verifier();
const reader = new sdk.Reader(process.stdin); // Or the body of a response.
for await (const event of reader) console.log(event, verifier.push(event));
console.log(verifier.end({{ sentinel: reader.sawSentinel }}));
"""


def project(facts: ProjectFacts) -> Project:
    name = facts.name
    if not _NAME.fullmatch(name) or len(name) > _MAX_NAME_LENGTH:
        raise RunwireError(
            'the name of an npm package is like "job-events" or "@acme/job-events": up to '
            f'{_MAX_NAME_LENGTH} small letters, digits, "-", "_" and ".", which begin with a '
            "letter or a digit"
        )
    if name in _NODE_MODULES or name in _REFUSED_BY_NPM:
        raise RunwireError(f'"{name}" has a meaning in Node; give the package another name')
    manifest = {
        "name": name,
        "version": facts.version,
        "description": facts.description,
        "type": "module",
        "sideEffects": False,
        "main": "./dist/index.js",
        "types": "./dist/index.d.ts",
        "exports": {
            ".": {"types": "./dist/index.d.ts", "default": "./dist/index.js"},
            f"./{SCHEMA_FILE}": f"./src/{SCHEMA_FILE}",
            "./package.json": "./package.json",
        },
        "files": ["dist", f"src/{SCHEMA_FILE}"],
        "scripts": {"build": "tsc", "prepare": "tsc"},
        "devDependencies": {"typescript": ">=5"},
    }
    example = _EXAMPLE.format(name=name)
    files = {
        "package.json": ProjectFile(_json_text(manifest), _stated_version),
        "tsconfig.json": ProjectFile(_json_text(_TSCONFIG)),
        "README.md": readme(facts, f"npm install {name}", "typescript", example),
    }
    return Project("src", files)


def _json_text(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _stated_version(text: str) -> object:
    try:
        manifest = json.loads(text)
    except ValueError as error:
        raise ValueError(f"not valid JSON: {error}") from None
    if not isinstance(manifest, dict):
        raise ValueError("not a JSON object")
    return manifest.get("version")
