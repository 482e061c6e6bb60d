"""Writes a kind as one flat schema, the form in which the peers are quickest."""

from runwire.documents.bundle import Bundle, definition_name
from runwire.documents.keywords import JsonSchema
from runwire.documents.nodes import Nodes, referent
from runwire.model.cases import Case
from runwire.model.schema import Schema


def open_form(nodes: Nodes) -> JsonSchema:
    return _Writer().bundle(nodes)


class _Writer:
    def __init__(self) -> None:
        self._bundle = Bundle()
        self._names = {}
        self._targets = []

    def bundle(self, nodes: Nodes) -> JsonSchema:
        schema = self._write(nodes)
        definitions = {self._names[target]: self._write((target,)) for target in self._targets}
        return self._bundle.finish({**schema, "$defs": definitions} if definitions else schema)

    def _write(self, nodes: Nodes) -> JsonSchema:
        asserting = [node for node in nodes if node.asserting]
        if len(asserting) == 1 and (target := referent(asserting[0])):
            if target not in self._names:
                self._names[target] = self._bundle.claim(definition_name(target.origin))
                self._targets.append(target)
            return {"$ref": f"#/$defs/{self._names[target]}"}
        schema = Schema.of(nodes)
        branches = list(map(self._case, schema.cases))
        if len(branches) < 2:
            return branches[0] if branches else {"not": {}}
        is_tagged = schema.tag and len(schema.tag.objects) == len(branches)
        return {"type": "object", "oneOf": branches} if is_tagged else {"anyOf": branches}

    def _case(self, case: Case) -> JsonSchema:
        schema = {} if case.is_implied else {"type": case.type}
        if case.type == "object":
            schema |= self._record(case)
        elif case.type == "array" and (items := self._write(case.item(0))):
            schema["items"] = items
        elif case.is_closed_list:
            schema |= {"enum": case.values} if len(case.values) > 1 else {"const": case.values[0]}
        for _, limit in case.limits:
            written = self._bundle.write(limit)
            if schema.keys() & written.keys():
                schema.setdefault("allOf", []).append(written)
            else:
                schema |= written
        return schema

    def _record(self, case: Case) -> JsonSchema:
        schema: JsonSchema = {}
        if case.fields:
            schema["properties"] = {name: self._write(nodes) for name, nodes in case.fields.items()}
        if case.required:
            schema["required"] = list(case.required)
        if case.is_closed:
            schema["additionalProperties"] = False
        elif rest := self._write(case.rest):
            schema["additionalProperties"] = rest
        return schema
