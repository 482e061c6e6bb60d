"""Generates a Python package, and imports it into the process of the tests."""

import importlib

import pytest

from runwire_generator import jobs, output


def imported(language, catalog, folder):
    """The package is named after the folder, which no other test may have."""
    output.write([jobs.render(jobs.Target(language, folder.name, str(catalog)), folder / "out")])
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder / "out")
        return importlib.import_module(folder.name)
