"""python-jsonschema on the user's own documents, with the documented departures written out."""

import json
from urllib.parse import unquote, urlsplit

from jsonschema import Draft202012Validator, validators
from referencing import Registry
from referencing.jsonschema import DRAFT202012


def of_schema(schema):
    draft = validators.validator_for(schema, Draft202012Validator)
    return draft(schema, registry=Registry(), format_checker=draft.FORMAT_CHECKER).is_valid


def of_folder(folder):
    """Judge events of a folder's main envelope. It must not close a flat format."""
    manifest = json.loads((folder / "catalog.json").read_bytes())
    entry = next(iter(manifest["envelopes"].values()))
    documents = {}

    def retrieve(uri):
        if uri not in documents:
            with open(unquote(urlsplit(uri).path), "rb") as file:  # noqa: PTH123
                documents[uri] = document = json.load(file)
            document.pop("$schema", None)
            _add_unknown_variants(document, registry.resolver(uri))
        return DRAFT202012.create_resource(documents[uri])

    registry = Registry(retrieve=retrieve)

    def fits(path, value, **changes):
        retrieve(uri := path.as_uri())
        schema = {"$id": f"{uri}.copy", **documents[uri], **changes} if changes else {"$ref": uri}
        checker = Draft202012Validator.FORMAT_CHECKER
        return Draft202012Validator(schema, registry=registry, format_checker=checker).is_valid(
            value
        )

    def is_valid(event):
        if "source" in manifest:
            return fits(folder / manifest["source"], event)
        envelope = folder / entry.get("schema", "envelope.json")
        kind = event.get(entry["kind"])
        if isinstance(kind, str) and kind in manifest.get("split", {}):
            tail = event
            for name in manifest["split"][kind].strip("/").split("/"):
                tail = tail.get(name) if isinstance(tail, dict) else None
            kind = f"{kind}/{tail}" if isinstance(tail, str) else None
        keys = manifest.get("keys", {})
        if entry["kind"] not in event:
            kind = next((name for name, key in keys.items() if key in event), None)
        elif isinstance(kind, str) and kind in keys:
            kind = "unknown"
        if not isinstance(kind, str):
            return False
        version = entry.get("version")
        if version and not of_schema({"pattern": version["pattern"]})(event.get(version["field"])):
            return False
        file = folder / f"kinds/{kind}.json"
        if not file.is_file() or manifest.get("conventions"):
            return fits(envelope, event)
        if payload := entry.get("payload"):
            return fits(envelope, event) and (payload not in event or fits(file, event[payload]))
        own = json.loads(file.read_bytes()).get("properties", {})
        declared = json.loads(envelope.read_bytes())["properties"]
        others = {name: schema for name, schema in declared.items() if name not in own}
        return fits(envelope, event, properties=others) and fits(file, event)

    return is_valid


def _listed(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _add_unknown_variants(schema, resolver):
    if isinstance(schema, dict) and schema.get("x-extensible") is True:
        constants = []
        for branch in schema["oneOf"]:
            branch = resolver.lookup(branch["$ref"]).contents if "$ref" in branch else branch
            fields = branch["properties"]
            constants.append({n: values for n, s in fields.items() if (values := _listed(s))})
        tag = next(name for name in constants[0] if all(name in each for each in constants))
        other = {"type": "string", "not": {"enum": [v for each in constants for v in each[tag]]}}
        schema["oneOf"].append({"type": "object", "required": [tag], "properties": {tag: other}})
    for inner in schema.values() if isinstance(schema, dict) else schema:
        if isinstance(inner, dict | list):
            _add_unknown_variants(inner, resolver)
