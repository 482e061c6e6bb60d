"""The parts that serve every catalog know none of them."""

import ast

import pytest

from runwire.catalog import built_in_names, load_catalog
from tests.support import ROOT

PACKAGE = ROOT / "python/runwire"
LAYERS = ["catalog", "input", "validation", "agents"]


def nodes(folder):
    return (node for path in folder.rglob("*.py") for node in ast.walk(ast.parse(path.read_text())))


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_one_way(layer):
    imported = {n.module for n in nodes(PACKAGE / layer) if isinstance(n, ast.ImportFrom)}
    later = tuple(f"runwire.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :])
    assert imported and not {module for module in imported if module.startswith(later)}


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_no_producer_and_no_kind_is_named(layer):
    kinds = {kind for name in built_in_names() for kind in load_catalog(name).kinds}
    names = {*built_in_names(), *(kind for kind in kinds if "." in kind or "/" in kind)}
    texts = {node.value for node in nodes(PACKAGE / layer) if isinstance(node, ast.Constant)}
    assert names.isdisjoint(texts)
