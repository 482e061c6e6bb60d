"""Imports run one way, and the parts that serve every catalog know none of them."""

import ast
import graphlib

import pytest

from runwire.catalog import built_in_names, load_catalog
from tests.support import ROOT

LAYERS = [
    "runwire.errors runwire.pointers runwire.paths runwire.replacing runwire.file_lock",
    "runwire.lazy",
    "runwire.text",
    "runwire.bindings.codec",
    "runwire.documents",
    "runwire.model",
    "runwire.order",
    "runwire.sdk",
    "runwire.events",
    "runwire.catalog",
    "runwire.input",
    "runwire.worker_pool",
    "runwire.workers",
    "runwire.validation",
    "runwire.samples",
    "runwire.bindings.plan",
    "runwire.bindings",
    "runwire.emit",
    "runwire.agents.figures runwire.agents.ids runwire.agents.project_paths",
    "runwire.agents.facts runwire.agents.model_names runwire.agents.moments",
    "runwire.agents runwire.agents.reasons runwire.facts",
    "runwire.agents.producers",
    "runwire.agents.reading",
    "runwire.agents.usage",
    "runwire.agents.trace",
    "runwire.agents.tracking",
    "runwire.agents.export",
    "runwire.redaction",
    "runwire",
    "runwire_generator",
    "runwire_cli",
]
"""Each may import from itself and from those before it."""
LEVELS = {package: level for level, names in enumerate(LAYERS) for package in names.split()}
GENERAL = [
    "documents",
    "model",
    "order",
    "sdk",
    "catalog",
    "input",
    "validation",
    "samples",
    "bindings",
    "agents.usage",
]


def modules():
    for root in (ROOT / "python", ROOT / "generator"):
        for path in root.rglob("*.py"):
            parts = path.relative_to(root).with_suffix("").parts
            yield ".".join(parts).removesuffix(".__init__"), ast.parse(path.read_bytes())


MODULES = dict(modules())


def imports(module):
    for node in ast.walk(MODULES[module]):
        if isinstance(node, ast.ImportFrom) and node.module in MODULES:
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


def level_of(module):
    """A new package has no level, and so fails until it is given one."""
    parts = module.split(".")
    prefixes = (".".join(parts[:length]) for length in range(len(parts), 0, -1))
    package = next(prefix for prefix in prefixes if prefix in LEVELS)
    assert package != "runwire" or module == package, f"{module} is in no layer"
    return LEVELS[package]


def test_imports_run_one_way():
    pairs = [(module, other) for module in MODULES for other in imports(module)]
    assert len(pairs) > 500
    assert [pair for pair in pairs if level_of(pair[0]) < level_of(pair[1])] == []


def test_no_modules_import_each_other():
    graph = {module: set(imports(module)) - {module} for module in MODULES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


@pytest.mark.parametrize("package", [*(f"runwire.{name}" for name in GENERAL), "runwire_generator"])
def test_no_producer_and_no_kind_is_named(package):
    kinds = {kind for name in built_in_names() for kind in load_catalog(name).kinds}
    names = {*built_in_names(), *(kind for kind in kinds if "." in kind or "/" in kind)}
    names.remove("acp")  # Bindings know it as a word to write in capitals, like `api`.
    trees = [tree for module, tree in MODULES.items() if f"{module}.".startswith(f"{package}.")]
    nodes = (node for tree in trees for node in ast.walk(tree))
    assert trees and names.isdisjoint(n.value for n in nodes if isinstance(n, ast.Constant))


def test_a_class_name_has_one_meaning():
    written = (name for name in MODULES if not name.startswith("runwire.events."))
    classes = [n.name for m in written for n in MODULES[m].body if isinstance(n, ast.ClassDef)]
    assert sorted({name for name in classes if classes.count(name) > 1}) == []
