"""Holds `diff` to python-jsonschema, on random changes to random schemas."""

import os
import random

import pytest

from runwire.catalog import load_catalog
from runwire_generator.diff import diff
from tests import random_schemas
from tests.generator.diff.random_changes import Writer, versions
from tests.support import write_json

SEEDS = range(int(os.environ.get("RUNWIRE_SEEDS", "60")))


def load(folder, *schemas):
    return [load_catalog(write_json(folder / f"{n}/e.json", s)) for n, s in enumerate(schemas)]


def random_break(dice, schemas, writer, reader):
    """Return an event that the writer writes and the reader refuses, in a list."""
    for schema in schemas * 60:
        event = random_schemas.value(dice, schema, schema)
        if writer.writes(event) and not reader.accepts(event):
            return [event]
    return []


@pytest.mark.filterwarnings("ignore:.*demands nothing")
@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_no_break_is_missed_and_each_witness_is_real(tmp_path, seed):
    dice = random.Random(seed)
    schemas = versions(dice)
    changes = diff(*load(tmp_path, *schemas))
    old, new = map(Writer, schemas)
    for whom, writer, reader in (("old-streams", old, new), ("old-readers", new, old)):
        for witness in (c.witnesses[whom] for c in changes if whom in c.witnesses):
            assert writer.accepts(witness) and not reader.accepts(witness), whom
        if not any(whom in change.breaks for change in changes):
            assert random_break(dice, schemas, writer, reader) == [], whom
