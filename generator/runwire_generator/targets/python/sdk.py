"""The module `sdk` of a Python package, with its description and a copy of its run time."""

import re
from collections.abc import Collection
from pathlib import Path

import runwire.order
import runwire.sdk
from runwire.bindings.python_hints import literal
from runwire.sdk.description import SdkDescription
from runwire_generator.rendering import environment
from runwire_generator.sdk_description import as_json
from runwire_generator.targets.python import layout

_ORDER_MODULES = ("instances", "interpreter", "matching", "messages", "tables", "values")
_IMPORT = re.compile(r"^from runwire\.([\w.]+) import (\([^)]*\)|.*)$", re.MULTILINE)
_KEEP_LAYOUT = "# fmt: off\n"
"""The copies have runwire's line length, and a user's formatter would make them stale."""
_PIECE_LENGTH = 76
_NAMES = ("Finding", "Kind", "OrderError", "ReadError", "Reader", "Verifier", "Writer")
_FUNCTIONS = ("decode_as", "from_value", "kind_of")
_TEMPLATES = environment("python", field=layout.field, literal=literal)


def _public_names(description: SdkDescription) -> list[str]:
    of_json_rpc = ["decode_result"] if description.result_types else []
    return layout.in_import_order([*_NAMES, *_FUNCTIONS, *of_json_rpc], ignores_case=False)


def lazy_sdk(description: SdkDescription, taken: Collection[str]) -> str:
    """Return the end of `__init__.py`, which offers the names of `sdk` that are not `taken`."""
    free = [name for name in _public_names(description) if name not in taken]
    return _TEMPLATES.get_template("lazy_sdk.py.j2").render(lazy=layout.in_import_order(free))


def sdk_files(
    description: SdkDescription, events_module: str, *, is_standalone: bool
) -> dict[str, str]:
    """`events_module` is the relative name of the module that has `Event`."""
    source = _TEMPLATES.get_template("sdk.py.j2").render(
        description=description, exported=_public_names(description), events_module=events_module
    )
    files = {"sdk.py": source, "_description.py": _description_source(description)}
    if not is_standalone:
        return files
    order, sdk = (Path(package.__path__[0]) for package in (runwire.order, runwire.sdk))
    paths = [*(order / f"{name}.py" for name in _ORDER_MODULES), *sorted(sdk.glob("[a-z]*.py"))]
    for path in paths:
        files[f"_{path.parent.name}_{path.name}"] = _KEEP_LAYOUT + path.read_text("utf-8")
    files["sdk.py"] = _in_one_block(_IMPORT.sub(_local_import, source))
    return {name: _IMPORT.sub(_local_import, text) for name, text in files.items()}


def _local_import(found: re.Match[str]) -> str:
    module = found[1].removeprefix("bindings.").replace(".", "_")
    return layout.imports(f"._{module}", re.findall(r"\w+", found[2]))


def _in_one_block(source: str) -> str:
    """Once the run time is local too, all relative imports are sorted together."""
    head, run_time, own, rest = re.split(r"\n\n(?=from \.|__all__)", source, maxsplit=3)
    lines = sorted([*run_time.splitlines(), *own.splitlines()])
    return "\n\n".join([head, "\n".join(lines), rest])


def _description_source(description: SdkDescription) -> str:
    text = as_json(description)
    pieces = (text[start : start + _PIECE_LENGTH] for start in range(0, len(text), _PIECE_LENGTH))
    lines = "".join(f"    {literal(piece)}\n" for piece in pieces)
    return f'"""Kinds, order rules and framing, as JSON."""\n\nDESCRIPTION = (\n{lines})\n'
