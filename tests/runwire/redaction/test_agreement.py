"""`validate` and `summary` say of a redacted stream what they say of the original."""

from random import Random

import pytest

import runwire
from tests.runwire.redaction import recorded, saving
from tests.runwire.redaction.recorded import calls, figures, findings, redacted
from tests.support import EXAMPLES


def check(data, catalog=None, views=(findings, figures), about=None):
    new = redacted(data, catalog)
    for view in views:
        assert view(new, catalog) == view(data, catalog), about or (data, new)


def lines_of(name):
    return (EXAMPLES / f"streams/{name}.jsonl").read_text().splitlines()


@pytest.mark.slow
def test_every_recording():
    for path, catalog in [*recorded.own(), *recorded.of_the_corpus()]:
        check(path.read_bytes(), catalog, (findings, figures, calls), about=path)


@pytest.mark.parametrize("form", saving.FORMS)
def test_every_form(form):
    check(saving.FORMS[form](lines_of("codex")))


@pytest.mark.slow
@pytest.mark.parametrize("form", [f for f in saving.FORMS if "gzip" not in f and f != "UTF-16"])
def test_damage_stays(form):
    dice = Random(form)
    for _ in range(N):
        check(saving.damaged(saving.FORMS[form](lines_of("codex")), dice), "codex")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini-cli", "productize"])
def test_a_converted_stream(name):
    check(
        saving.plain([json.dumps(e) for e in runwire.convert(EXAMPLES / f"streams/{name}.jsonl")])
    )


import json
import os

N = int(os.environ.get("NN", 20))
