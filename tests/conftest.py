import os
import uuid

import platformdirs
import pytest
from hypothesis import settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=200
)
settings.load_profile("seeded")
# These would move with `own_cache`, and so be cold in every test.
for variable, name in {"GOCACHE": "go-build", "PIP_CACHE_DIR": "pip"}.items():
    os.environ.setdefault(variable, str(platformdirs.user_cache_path(name)))


@pytest.fixture(autouse=True)
def closed_form_from_the_start(monkeypatch):
    """Most streams of the tests are so short that they would never meet it."""
    monkeypatch.setattr("runwire.validation.format_checker._BYTES_BEFORE_CLOSING", 0)


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path_factory):
    """No test reads or fills the cache of whoever runs it."""
    folder = tmp_path_factory.getbasetemp() / f"cache-{uuid.uuid4()}"
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder / "runwire/logs.sqlite3"
