"""Words schemas as the reference shows them: a type in a few words, and tables of what is in it.

A schema is shown as it is written. What it refers to is a link, and only what is written inside it
adds rows, so that every table is finite and each definition is described once.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from runwire.documents import keywords
from runwire.documents.nodes import Nodes, SchemaNode, allowed_values, flatten, is_deprecated, note
from runwire.documents.origins import Origin
from runwire.model import unions
from runwire.model.cases import Case
from runwire.model.schema import written_cases
from runwire.text.wording import counted, listed, shorten
from runwire_generator.descriptions import described, summary
from runwire_generator.markdown import code, text
from runwire_generator.targets.docs.layout import Row, SearchEntry, Table, link
from runwire_generator.targets.docs.names import Names
from runwire_generator.targets.docs.variant_uses import VariantUses
from runwire_generator.targets.docs.written import (
    Written,
    are_rivals,
    has_rows,
    take_apart,
    variants_of,
    without_tag,
)

FIELD_HEAD = ("Field", "Type", "Presence", "Description")
_MOST_LISTED = 40
_DEEPEST = 12
_STRING = SchemaNode(Origin(""), {"type": "string"})


class Tables:
    """Words the schemas of one catalog, and remembers the types that it has linked to."""

    def __init__(self, catalog_name: str, names: Names) -> None:
        self.types: dict[Origin, SchemaNode] = {}
        """Those that have been linked to."""
        self.variant_uses = VariantUses()
        self._catalog_name, self._names = catalog_name, names
        self._section_link = ""

    def link_to(self, node: SchemaNode) -> str:
        self.types.setdefault(node.origin, node)
        return link(text(self._names.heading(node.origin)), f"type {node.origin}")

    def blocks(self, nodes: Nodes, section_link: str) -> list[str | Table]:
        """Describe a kind or a type. Here the fields that it takes from others are listed too.

        `section_link` leads to where the blocks will stand, for the variants of their unions.
        """
        self._section_link = section_link
        flat = flatten(nodes)
        whole = take_apart((*flat,))
        rows = list(self._rows(whole, "", 0))
        blocks: list[str | Table] = [" ".join(self._notes(nodes))]
        choices = written_cases(whole.own)
        if not whole.unions and (not rows or [each.type for each in choices] != ["object"]):
            blocks.append(f"Type: {self._type(whole, lists_all=True)}.")
        elif rows and not whole.unions and (limits := self._limits(choices[0])):
            blocks.append(f"Limits: {', '.join(limits)}.")
        for union in whole.unions:
            blocks += self._variants(*union)
        blocks += _values(whole.own)
        blocks += [Table(FIELD_HEAD, rows)] if rows else []
        return blocks

    def type_of(self, nodes: Nodes) -> str:
        return self._type(take_apart(nodes))

    def _type(self, schema: Written, *, lists_all: bool = False) -> str:
        said = [self.link_to(node) for node in schema.references]
        said += (self._union(*union) for union in schema.unions)
        choices = written_cases(schema.own)
        if not said:
            return self._options(choices, lists_all)
        limits = dict.fromkeys(limit for each in choices for limit in self._limits(each))
        if any(each.values for each in choices):
            said.append(self._options(choices, lists_all))
        more = ", with the fields below" if any(node.fields for node in schema.own) else ""
        return " and ".join(said) + (f" ({', '.join(limits)})" if limits else "") + more

    def _options(self, choices: Sequence[Case], lists_all: bool) -> str:
        if not choices:
            return "not allowed"
        if choices[0].is_any:
            limits = dict.fromkeys(limit for each in choices for limit in self._limits(each))
            return f"any ({', '.join(limits)})" if limits else "any"
        groups: dict[str, list[Case]] = {}
        for each in choices:
            groups.setdefault(each.type, []).append(each)
        return ", or ".join(self._alike(group, lists_all) for group in groups.values())

    def _alike(self, choices: Sequence[Case], lists_all: bool) -> str:
        first = choices[0]
        values = [value for each in choices for value in each.values or ()]
        is_closed = all(each.is_closed_list for each in choices)
        if first.type == "object":
            said = self._object(first)
        elif first.type == "array":
            said = self._array(first)
        elif len(values) == 1 and is_closed:
            return _json(values[0])
        elif values and first.type != "null":
            shown = [code(v) if isinstance(v, str) and v.strip() else _json(v) for v in values]
            most = _MOST_LISTED * (25 if lists_all else 5)
            if len(shown) > most:
                shown[most:] = [counted(len(shown) - most, "more value")]
            if not is_closed:
                shown.append("another")
            said = f"{first.type}: {listed(shown)}"
        else:
            said = first.type
        limits = dict.fromkeys(limit for each in choices for limit in self._limits(each))
        return f"{said} ({', '.join(limits)})" if limits else said

    def _object(self, case: Case) -> str:
        if case.fields or case.patterns or not case.is_map:
            return "object"
        is_typed = any(node.asserting for node in case.rest)
        return f"map of {self._bracketed(case.rest)}" if is_typed else "any object"

    def _array(self, case: Case) -> str:
        prefix, _, rest = case.items
        if not prefix:
            return f"array of {self._bracketed((*rest,))}" if rest else "array"
        items = [self._bracketed((*each,)) for each in prefix]
        items += [] if rest is None else [f"then any number of {self._bracketed((*rest,))}"]
        return f"tuple of {', '.join(items)}"

    def _bracketed(self, nodes: Nodes) -> str:
        said = self.type_of(nodes)
        return f"({said})" if " or " in said else said

    def _limits(self, case: Case) -> list[str]:
        said, is_container = [], case.type in ("object", "array")
        for keyword, limit in case.limits:
            value = limit.schema[keyword]
            if keyword == "format":
                said.append(text(value))
            elif keyword in keywords.UNIONS and (sets := _required_sets(limit.branches(keyword))):
                said.append(f"{'exactly' if keyword == 'oneOf' else 'at least'} one of: {sets}")
            elif keyword == "propertyNames":
                said.append(f"names: {self.type_of((value, _STRING))}")
            elif keyword == "contains":
                said.append(f"contains {self._bracketed((value,))}")
            elif keyword == "dependentRequired":
                said += (
                    f"{code(n)} needs {listed(map(code, others), 'and')}"
                    for n, others in value.items()
                    if others
                )
            elif keyword in keywords.APPLYING:
                said.append(f"a further {code(keyword)} condition")
            elif is_container or keyword not in ("enum", "const", keywords.NO_FRACTION):
                said.append(f"{keyword} {code(value) if isinstance(value, str) else _json(value)}")
        if case.type == "object" and case.is_closed:
            said.append("no other fields")
        return said

    def _union(self, owner: SchemaNode, keyword: str) -> str:
        self.variant_uses.add(owner, keyword, self._section_link)
        tag, variants = variants_of(owner, keyword)
        said = []
        for label, branch in variants[:_MOST_LISTED]:
            type = self.type_of((without_tag(branch, tag),))
            tags = _tags(branch, tag)
            is_inline = not take_apart((branch,)).references and "object" in branch.types
            if tags:
                said.append(tags if is_inline else f"{tags} ({type})")
            elif is_inline and has_rows(branch) and are_rivals(variants):
                said.append(f"{type} {code(f'({label})')}")
            else:
                said.append(type)
        if len(variants) > _MOST_LISTED:
            said.append(counted(len(variants) - _MOST_LISTED, "more"))
        if unions.unknown_variant(owner, keyword) is not None:
            said.append("another")
        return (f"by {code('.'.join(tag))}: " if tag else "") + listed(said or ["nothing"])

    def _variants(self, owner: SchemaNode, keyword: str) -> Iterator[str | Table]:
        self.variant_uses.add(owner, keyword, self._section_link)
        tag, variants = variants_of(owner, keyword)
        rows = []
        for label, branch in variants:
            found = note((branch,), "description")
            told = _tags(branch, tag) or _told_by(branch) or code(f"({label})")
            about = " ".join([*self._notes((branch,)), summary(_description(found))])
            rows.append(Row([told, self.type_of((without_tag(branch, tag),)), about.strip()]))
        how = "exactly one" if keyword == "oneOf" else "at least one"
        is_open = unions.unknown_variant(owner, keyword) is not None
        by = f", told by {code('.'.join(tag))}" if tag else ""
        yield f"It is {how} of these{by}." + (" Other variants may come." if is_open else "")
        yield Table(["Tag" if tag else "Told by", "Variant", "Description"], rows)

    def _rows(self, schema: Written, prefix: str, depth: int) -> Iterator[Row]:
        if depth > _DEEPEST:
            return
        own_cases = written_cases(schema.own) if schema.own else []
        for case in own_cases:
            if case.type == "object":
                for name, nodes in case.fields.items():
                    path = f"{prefix}.{name}" if prefix else name
                    yield self._field(
                        name, path, nodes, "required" if name in case.required else "optional"
                    )
                    yield from self._inside(nodes, path, depth)
                yield from self._others(case, prefix, depth)
            elif case.type == "array":
                for index, item in enumerate(case.items.prefix):
                    presence = "required" if index < case.items.least else "optional"
                    if note(item, "description"):
                        yield self._field("", f"{prefix}[{index}]", (*item,), presence)
                    yield from self._inside((*item,), f"{prefix}[{index}]", depth)
                yield from self._inside((*(case.items.rest or ()),), f"{prefix}[]", depth)
        for union in schema.unions:
            tag, variants = variants_of(*union)
            for label, branch in variants:
                path = f"{prefix}({label})" if are_rivals(variants) else prefix
                yield from self._inside((without_tag(branch, tag),), path, depth)

    def _inside(self, nodes: Nodes, prefix: str, depth: int) -> Iterator[Row]:
        return self._rows(take_apart(nodes), prefix, depth + 1)

    def _others(self, case: Case, prefix: str, depth: int) -> Iterator[Row]:
        """List the members that have no one name, and the fields that a condition adds."""
        dot = f"{prefix}." if prefix else ""
        for pattern, nodes in case.patterns.items():
            yield self._field("", f"{dot}/{pattern}/", nodes, "any number")
            yield from self._inside(nodes, f"{dot}/{pattern}/", depth)
        if case.is_map and any(node.asserting for node in case.rest):
            if case.fields or case.patterns:
                yield self._field("", f"{dot}*", case.rest, "any number")
            yield from self._inside(case.rest, f"{dot}*", depth)
        for keyword, limit in case.limits:
            if keyword == "if":
                yield from self._side(case, limit, "then", dot, depth)
                yield from self._side(case, limit, "else", dot, depth)

    def _side(
        self, case: Case, limit: SchemaNode, side: str, dot: str, depth: int
    ) -> Iterator[Row]:
        """List the fields of one side of a condition."""
        when = f"{'if' if side == 'then' else 'unless'} {_condition(limit.child('if'))}"
        given = (*limit.children((side,)),)
        way = flatten(given) if depth == 0 else take_apart(given).own
        for each in (o for o in written_cases((*way,)) if o.type == "object" and not o.is_any):
            for name, nodes in each.fields.items():
                presence = f"{'required' if name in each.required else 'optional'} {when}"
                yield self._field(name, dot + name, nodes or case.member(name), presence)
                yield from self._inside(nodes, dot + name, depth)

    def _field(self, name: str, path: str, nodes: Nodes, presence: str) -> Row:
        said = _description(note(nodes, "description") or _of_lone_variant(nodes))
        own = note(take_apart(nodes).own, "description")
        about = [*self._notes(nodes), described(said) if own else summary(said)]
        about += _described_values(take_apart(nodes).own)
        entry = SearchEntry(name, said, (self._catalog_name,)) if name else None
        return Row(
            [code(path), self.type_of(nodes), presence, " ".join(filter(None, about))], entry
        )

    def _notes(self, nodes: Nodes) -> Iterator[str]:
        if is_deprecated(nodes):
            yield "<strong>Deprecated.</strong>"
        if found := note(nodes, "default"):
            yield f"Default: {_json(found.schema['default'])}."


def _tags(branch: SchemaNode, tag: tuple[str, ...] | None) -> str:
    found = unions.tags(branch, tag, listed=True) if tag and "object" in branch.types else None
    return ", ".join(map(code, list(found or ())[:_MOST_LISTED]))


def _told_by(branch: SchemaNode) -> str:
    if unions.unions_in(flatten([branch])) and not has_rows(branch):
        return "its own variants"
    if "object" not in branch.types:
        return f"being {listed(sorted(branch.types - {'integer'} or branch.types) or ['nothing'])}"
    required = dict.fromkeys(n for p in flatten([branch]) for n in p.schema.get("required", ()))
    return f"having {listed(map(code, list(required)[:8]), 'and')}" if required else ""


def _required_sets(branches: Sequence[SchemaNode]) -> str:
    if not all(
        branch.asserting == {"required"} and branch.schema["required"] for branch in branches
    ):
        return ""
    return "; ".join(listed(map(code, branch.schema["required"]), "and") for branch in branches)


def _condition(asked: SchemaNode) -> str:
    flat = flatten([asked])
    said = [
        f"{code(name)} is {listed(map(_json, values[:8]))}"
        for node in flat
        for name, field in node.fields.items()
        if (values := allowed_values(flatten([field])))
    ]
    present = [f"{code(n)} is there" for node in flat for n in node.schema.get("required", ())]
    return listed(said or present or ["a condition holds"], "and")


def _documented(nodes: Nodes) -> list[tuple[Any, str]]:
    found = []
    for case in written_cases(nodes):
        branch = case.trail[-1:]
        said = _description(note(branch, "description") or note(branch, "title"))
        if is_deprecated(branch):
            said = f"**Deprecated.** {said}"
        if said and case.values and len(case.values) == 1:
            found.append((case.values[0], said))
    return found


def _values(nodes: Nodes) -> list[Table]:
    rows = [Row([_json(value), described(said)]) for value, said in _documented(nodes)]
    return [Table(["Value", "Description"], rows)] if rows else []


def _described_values(nodes: Nodes) -> Iterator[str]:
    documented = _documented(nodes)[: 2 * _MOST_LISTED]
    return (f"<br>{_json(value)}: {summary(said)}" for value, said in documented)


def _of_lone_variant(nodes: Nodes) -> SchemaNode | None:
    """An optional type, written as a union with null, is described by that type."""
    found = take_apart(nodes).unions
    branches = [b for union in found for _, b in variants_of(*union)[1] if b.types != {"null"}]
    return note(branches, "description") if len(branches) == 1 else None


def _description(node: SchemaNode | None) -> str:
    said = node and node.schema.get("description", node.schema.get("title"))
    return said if isinstance(said, str) else ""


def _json(value: Any) -> str:
    return code(shorten(json.dumps(value, ensure_ascii=False), 200))
