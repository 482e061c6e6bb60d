import pytest
from hypothesis import settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=200
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def closed_form_from_the_start(monkeypatch):
    """Most streams of the tests are so short that they would never meet it."""
    monkeypatch.setattr("runwire.validation.format_checker._BYTES_BEFORE_CLOSING", 0)
