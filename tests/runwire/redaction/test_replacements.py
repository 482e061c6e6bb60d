"""What stays of a stream of any catalog, and what the rest becomes."""

import json
import re
from random import Random

import pytest

import runwire
from tests import oracle, random_schemas
from tests.runwire.redaction.recorded import findings, redacted
from tests.support import jsonl, record, write_json

STRING = {"type": "string"}


@pytest.fixture
def redact(tmp_path):
    """Return a function from a schema and events to the redacted events."""

    def function(schema, *events):
        catalog = write_json(tmp_path / "schema.json", schema)
        return [json.loads(line) for line in runwire.redact(jsonl(events), catalog)]

    return function


def test_only_what_is_known_to_be_safe_stays(redact):
    schema = record(type={"const": "paid"}, way={"enum": ["card"]}, at=STRING, text=STRING, n={})
    safe = {"type": "paid", "way": "card", "at": "2026-03-14T09:26:53Z", "n": [1, 2.5, True, None]}
    assert redact(schema, safe) == [safe]
    (new,) = redact(schema, {"type": "lost", "way": "cash", "text": "Hi Ann", "who": 7})
    assert new.pop("text") == "xxxxxx"
    assert not re.search("lost|cash|who", json.dumps(new))
    assert list(new.values())[2] == 7


def test_an_id_is_the_same_in_values_keys_paths_and_noise(tmp_path):
    schema = record(id=STRING, cwd=STRING, file=STRING, sizes={"additionalProperties": {}})
    id, file = "call_8Fq0Lz7Pw3K9aX3bQ1z", "/home/ann/shop/a.py"
    event = {"id": id, "cwd": "/home/ann/shop", "file": file, "sizes": {id: 1, file: 2, "x1": 3}}
    data = jsonl([event]) + f"warning: {id} could not read {file}\n".encode()
    line, noise = redacted(data, write_json(tmp_path / "schema.json", schema)).decode().splitlines()
    new = json.loads(line)
    assert list(new["sizes"])[:2] == [new["id"], new["file"]]
    assert new["file"].startswith(new["cwd"] + "/")
    assert noise == f"xxx: {new['id']} xxx {new['file']}"


LIMITED = [
    ({"format": "uuid"}, "019cec1a-7b40-7c21-a3d5-6e7f8091a2b3"),
    ({"format": "email", "maxLength": 20}, "marzipan@shop.test"),
    ({"format": "uri", "pattern": "^https://"}, "https://shop.test/marzipan?a=1"),
    ({"format": "date"}, "1987-06-05"),
    ({"format": "ipv4"}, "192.168.44.17"),
    ({"format": "hostname"}, "marzipan.shop.test"),
    ({"pattern": "^[0-9A-HJKMNP-TV-Z]{26}$"}, "01ARZ3NDEKTSV4RRFFQ69G5FAV"),
    ({"pattern": r"^(0|[1-9]\d*)\.\d+\.\d+(-[a-z]+)?$"}, "10.2.33-marzipan"),
    ({"pattern": r"^(?=.*[A-Z])(?=.*\d)(?=.*[!?]).{8,}$"}, "Marzipan7!"),
    ({"pattern": "^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==)?$"}, "bWFyemlwYW5vcw=="),
    ({"pattern": r"^/srv/.+\.log$"}, "/srv/marzipan/a.log"),
    ({"pattern": r"^\p{Lu}\p{Ll}+$"}, "\u00c9milie"),
    ({"minLength": 300}, "marzipan " * 40),
    ({"minLength": 3, "maxLength": 3}, "EUR"),
    ({"not": {"pattern": "[a-z]"}}, "MARZIPAN"),
]


@pytest.mark.parametrize("name", ["id", "text"])
@pytest.mark.parametrize(("limits", "text"), LIMITED)
def test_a_replacement_fits_and_misfits_as_the_original_did(tmp_path, limits, text, name):
    schema = record(**{name: STRING | limits}, keyed={"propertyNames": limits})
    catalog = write_json(tmp_path / "schema.json", schema)
    data = jsonl({name: each, "keyed": {each: 1}} for each in (text, text[:2], f"{text} and more"))
    new = redacted(data, catalog)
    assert 1 not in [line for line, *_ in findings(data, catalog)[2]]
    assert findings(new, catalog) == findings(data, catalog)
    assert json.loads(new.splitlines()[0])[name] != text
    assert b"arzipan" not in new.lower()


def test_ids_stay_different_where_few_fit(redact):
    schema = record(ids={"items": {"pattern": "^[A-Z]{2}$"}, "uniqueItems": True})
    ids = [first + second for first in "ABCDEFGH" for second in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
    first, second = redact(schema, {"ids": ids}, {"ids": ids[::-1]})
    assert len(set(first["ids"])) == len(ids)
    assert first["ids"] == second["ids"][::-1]


def test_it_warns_where_nothing_else_fits(redact):
    with pytest.warns(runwire.StreamWarning, match="no replacement"):
        (new,) = redact(record(id={"pattern": r"^(\w{9})=\1$"}), {"id": "marzipan7=marzipan7"})
    assert "marzipan" not in new["id"]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::runwire.CatalogWarning")
def test_no_verdict_of_a_random_schema_changes(redact):
    for seed in range(100):
        dice = Random(seed)
        document = random_schemas.document(dice, 2020)
        schema = {"definitions": document["definitions"], **record(v=document["allOf"][0])}
        events = [{"v": random_schemas.value(dice, document, document)} for _ in range(20)]
        is_valid = oracle.of_schema(schema)
        assert [*map(is_valid, redact(schema, *events))] == [*map(is_valid, events)], seed


def test_a_text_that_is_written_in_numbers_is_masked(redact):
    small = {"type": "array", "items": {"type": "integer", "maximum": 110}}
    schema = record(bytes={}, token_ids={}, data={}, counts={}, small=small)
    counts = [0, 1, 4, 9, 16, 25, 36, 49]
    event = {"bytes": [72, 105], "token_ids": [9906, 0], "data": [*b"hunter22"], "counts": counts}
    (new,) = redact(schema, event)
    assert new == {"bytes": [120] * 2, "token_ids": [120] * 2, "data": [120] * 8, "counts": counts}
    (new,) = redact(schema, {"small": [*b"abcdefgz"]})
    assert [number > 110 for number in new["small"]] == [False] * 7 + [True]
    assert bytes(new["small"]) != b"abcdefgz"


def test_a_torn_line_keeps_no_number_from_inside_a_string(tmp_path):
    catalog = write_json(tmp_path / "schema.json", record(text=STRING))
    whole = jsonl([{"text": json.dumps({"card": 4111111111111111, "pin": 902731, "name": "Ann"})}])
    assert not re.search(rb"4111111111111111|902731", redacted(whole + whole[:-8], catalog))


@pytest.mark.parametrize(("provider", "stays"), [("openrouter", True), ("llm.acme.com", False)])
def test_only_a_public_provider_stays(provider, stays):
    event = {"type": "message_end", "message": {"role": "assistant", "provider": provider}}
    assert (provider.encode() in redacted(jsonl([event]), "pi")) == stays


SECRET = b"sk-secret-value"


@pytest.mark.parametrize(
    "event",
    [
        {"data": [*SECRET, *[0] * 50]},
        {"data": [*SECRET.decode().encode("utf-16-le")]},
        {"data": [*SECRET, 0x1F600]},
        {"data": dict(enumerate(SECRET))},
        {"arguments": json.dumps({"data": [*SECRET]})},
        {"data": [{"id": code, "logprob": -0.5} for code in SECRET]},
    ],
)
def test_no_usual_form_of_bytes_can_be_read_back(redact, event):
    (new,) = redact(record(data={}, arguments=STRING), event)
    numbers = re.findall(r"(?<![\w-])[0-9]+(?=[,\]}])", json.dumps(new))
    assert len(numbers) >= len(SECRET) and set(SECRET).isdisjoint(map(int, numbers))
