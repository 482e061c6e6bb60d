"""Generated Pydantic models, used as people use any other model."""

import json
import pickle
from typing import Annotated

import pytest
from pydantic import Field, TypeAdapter, ValidationError, field_validator

from tests.generator.targets.importing import imported
from tests.support import record, write_json

pytestmark = pytest.mark.slow

JOB = {"type": "string", "description": "The job."}
DEFINITIONS = {
    "Ending": {"enum": ["done", "failed"]},
    "Started": record(
        ["type", "jobId"],
        type={"const": "started", "description": "The tag."},
        jobId=JOB,
        lastNote={"type": ["string", "null"]},
        unit={"const": "ms", "default": "ms"},
        speed={"type": "number"},
    ),
    "Ended": record(["type", "jobId"], type={"$ref": "#/$defs/Ending"}, jobId=JOB),
    "Paused": record(["type"], type={"enum": ["paused", "held"]}),
}
STARTED = {"type": "started", "jobId": "j"}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    step = {"oneOf": [{"$ref": f"#/$defs/{name}"} for name in ("Started", "Ended", "Paused")]}
    schema = write_json(folder / "steps.json", {**record(step=step), "$defs": DEFINITIONS})
    return imported("pydantic", schema, folder)


@pytest.mark.parametrize(
    ("value", "field"),
    [
        ({"jobId": "j"}, "type"),
        ({"type": "done", "jobId": "j"}, "type"),
        ({"type": "started", "job_id": "j"}, "jobId"),
        ({**STARTED, "speed": "5"}, "speed"),
    ],
)
def test_a_model_alone_refuses_what_decoding_refuses(models, value, field):
    with pytest.raises(models.DecodeError, match=f"/{field}:"):
        models.from_value(models.Started, value)
    with pytest.raises(ValidationError) as caught:
        models.Started.model_validate_json(json.dumps(value))
    assert [error["loc"] for error in caught.value.errors()] == [(field,)]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("Started", STARTED),
        ("Started", {**STARTED, "lastNote": None, "unit": "ms", "speed": 2**63 + 1}),
        ("Started", {**STARTED, "job_id": 1, "last_note": 2}),
        ("Ended", {"type": "newer", "jobId": "j"}),
        ("Paused", {"type": "newer"}),
    ],
)
def test_a_model_alone_gives_back_what_it_read(models, name, value):
    cls = getattr(models, name)
    for model in (cls.model_validate(value), models.decode_as(cls, json.dumps(value))):
        assert json.loads(model.model_dump_json()) == json.loads(models.encode(model)) == value
        assert pickle.loads(pickle.dumps(model)) == model.model_copy(deep=True) == model


def test_the_constructor_takes_either_name_and_fills_in_constants(models):
    for model in (models.Started(job_id="j"), models.Started(jobId="j")):
        assert model.model_dump(exclude_unset=True) == {**STARTED, "unit": "ms"}


def test_models_join_a_discriminated_union(models):
    union = models.Started | models.Ended | models.Paused
    adapter = TypeAdapter(Annotated[union, Field(discriminator="type")])
    read = [adapter.validate_python({**STARTED, "type": t}) for t in ("started", "failed", "held")]
    assert list(map(type, read)) == [models.Started, models.Ended, models.Paused]
    assert len(adapter.json_schema()["discriminator"]["mapping"]) == 5


@pytest.mark.parametrize("mode", ["validation", "serialization"])
def test_the_json_schema_has_descriptions_and_requires_the_tag(models, mode):
    schema = models.Started.model_json_schema(mode=mode)
    assert schema["properties"]["jobId"]["description"] == "The job."
    assert schema["properties"]["type"]["const"] == "started"
    assert schema["required"] == ["type", "jobId"]


def test_a_subclass_keeps_its_own_fields_and_validators(models):
    class Mine(models.Started):
        try_count: int = Field(default=1, alias="tries")

        @field_validator("job_id")
        @classmethod
        def shout(cls, value):
            return value.upper()

    for model in (Mine.model_validate({**STARTED, "tries": 2}), Mine(job_id="j", try_count=2)):
        assert (model.type, model.job_id, model.try_count) == ("started", "J", 2)
