"""What several slow tests need, made once for all the workers of a run."""

import os
import pickle
from typing import NamedTuple

from filelock import FileLock

from runwire.catalog import built_in_names
from tests.generator.targets import sdk_catalogs
from tests.generator.targets.toolchains import adapters

OWN_CATALOGS = ("reply", "chatty", "tokens", "untagged", "ranked")


class Built(NamedTuple):
    catalog: str
    commands: dict[str, list[str]]
    """By the test of `runwire conformance` that each answers."""


def once(tmp_path_factory, name, make):
    """Return `make(folder)`, which only the first worker to ask for this name calls."""
    base = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        base = base.parent
    result = base / f"{name}.pickle"
    with FileLock(base / f"{name}.lock"):
        if not result.exists():
            result.write_bytes(pickle.dumps(make(tmp_path_factory.mktemp(name))))
    return pickle.loads(result.read_bytes())


def sdks(tmp_path_factory, language):
    """Return, by its name, each built-in catalog and each of `OWN_CATALOGS`."""

    def build(folder):
        catalogs = {name: name for name in built_in_names()}
        catalogs |= {n: getattr(sdk_catalogs, n)(folder / "catalogs") for n in OWN_CATALOGS}
        commands = adapters(language, list(catalogs.values()), folder)
        return dict(zip(catalogs, map(Built, catalogs.values(), commands), strict=True))

    return once(tmp_path_factory, f"sdks-{language}", build)
