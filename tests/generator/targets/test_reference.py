import json
import re

import pytest

import runwire
from runwire.catalog import built_in_names, event_schema
from runwire_generator.descriptions import described
from runwire_generator.targets import docs
from tests.reference_validator import reference_validator
from tests.support import ROOT, outside, record, stream_id, write_json

pytestmark = pytest.mark.filterwarnings("ignore::runwire.CatalogWarning")

SCHEMAS = [path for path in outside("schemas/*/schema.json") if path.parent.name != "openapi"]


def reference(tmp_path, schema):
    pages = docs.render([runwire.load_catalog(write_json(tmp_path / "e.json", schema))])
    return "".join(text for name, text in pages.items() if name.startswith("e/"))


@pytest.mark.slow
@pytest.mark.parametrize("name", [*built_in_names(), *SCHEMAS], ids=stream_id)
def test_every_kind_has_an_example_that_is_valid(name):
    catalog = runwire.load_catalog(name)
    text = "".join(docs.render([catalog]).values())
    examples = re.findall(r"^```json\n(.*)\n```$", text, re.MULTILINE)
    assert len(examples) == len(catalog.kinds)
    for example in examples:
        reference_validator(event_schema(catalog)).validate(json.loads(example))


def test_an_example_that_is_wrong_gives_way(tmp_path):
    schema = record(["n"], n={"type": "integer", "minimum": 7}) | {"examples": [{"n": 1}]}
    assert '```json\n{"n": 7}\n```' in reference(tmp_path, schema)


def test_unions_list_their_variants(tmp_path):
    tagged = [record(["via"], via={"const": tag}) for tag in ("file", "web")]
    untagged = [{"$ref": "#/$defs/Tagged"}, record(["id"], id={}), {"type": "null"}]
    definitions = {"Tagged": {"oneOf": tagged}, "Any": {"anyOf": untagged}}
    text = reference(tmp_path, record(x={"$ref": "#/$defs/Any"}) | {"$defs": definitions})
    assert "It is exactly one of these, told by `via`." in text
    for row in ("| `web` | object", "| having `id` | object", "| being null | null"):
        assert row in text


def test_a_variant_has_the_tag_that_its_union_adds_and_a_link_back(tmp_path):
    variants = [
        record(["via"], via={"const": name.lower()}) | {"allOf": [{"$ref": f"#/$defs/{name}"}]}
        for name in ("File", "Web")
    ]
    web = record(via={"type": "string"})
    definitions = {"Source": {"oneOf": variants}, "File": record(path={}), "Web": web}
    text = reference(tmp_path, record(x={"$ref": "#/$defs/Source"}) | {"$defs": definitions})
    file, web = (text.partition(f"## {name}\n")[2].partition("## ")[0] for name in ("File", "Web"))
    assert 'It is a variant in [Source](types.md#source), where `via` is `"file"`.' in file
    assert '| `via` | `"file"` | required in [Source](types.md#source) |' in file
    assert 'where `via` is `"web"`' in web
    assert web.count("| `via` |") == 1


def test_each_link_to_a_rule_has_its_anchor():
    pages = {path: path.read_text() for path in (ROOT / "docs/reference").rglob("*.md")}
    linked = set(re.findall(r"rules\.md#([\w-]+)", "".join(pages.values())))
    anchors = set(re.findall(r'<a id="([\w-]+)">', pages[ROOT / "docs/reference/rules.md"]))
    assert "missing-start" in linked
    assert linked <= anchors


def test_names_are_those_of_each_language(tmp_path):
    schema = record(x={"$ref": "#/$defs/Result"}) | {"$defs": {"Result": record(ok={})}}
    assert re.search(r"In bindings: .*`Result\w+` \(.*Rust\)", reference(tmp_path, schema))


@pytest.mark.parametrize(
    ("description", "html"),
    [
        ("a\nb *c* __d__", "a b &#42;c&#42; &#95;&#95;d&#95;&#95;"),
        ("1. x\n2. `<y>`", "<ol><li>x</li><li><code>&#60;y&#62;</code></li></ol>"),
        ("[a][1]\n\n[1]: https://e.com/x", '<a href="https://e.com/x">a</a>'),
        ("At https://e.com/x.", 'At <a href="https://e.com/x">https://e.com/x</a>.'),
        ("\n[a](data:x) [b](../c)", "&#91;a&#93;(data:x) &#91;b&#93;(../c)"),
        ('[a](https://e.com/"|x)', '<a href="https://e.com/%22%7Cx">a</a>'),
    ],
)
def test_markup_in_descriptions(description, html):
    assert described(description) == html
