"""Compiles the stream rules of an envelope into one function for each kind.

The functions are written out as source, as `dataclasses` does, because they run on most lines
and closures took twice the time. The source holds no text of the catalog: values come in by name.
"""

from collections import defaultdict
from typing import Any

from runwire.catalog import Catalog, Envelope
from runwire.catalog.rules import Pair, Selector
from runwire.input.headers import HeaderLayout
from runwire.model.unions import tag_name
from runwire.validation.order.runs import Action, RunState

# A header lacks an attribute where a value is no object, and a key cannot be hashed where it is
# no scalar. Neither is the business of the stream rules. The checker is called outside the `try`.
_READING = """\
try:
    {name} = {expression}
except (AttributeError, TypeError):
    {name} = ()
"""
_NUMBERED = "if type(event.number) in (int, float): run.counts[{index}] = event.number"
_CALLS = {"open": "open", "inside": "use", "close": "close"}


class StepTables:
    """For each phase of a run, the function that applies the rules to each kind."""

    def __init__(self, catalog: Catalog, envelope: Envelope) -> None:
        self.rules = rules = envelope.rules
        sequence, life = rules.sequence, rules.lifecycle
        self.numbers_all = bool(sequence and not sequence.kinds)
        self._values: dict[str, Any] = {}
        self._layout = layout = HeaderLayout(
            kind=envelope.kind, run=rules.run, number=sequence.field if sequence else None
        )
        self._tails = {head: layout.getter(field) for head, field in catalog.splits.items()}

        statements: dict[str, list[str]] = defaultdict(list)
        numbered = sequence.kinds if sequence else ()
        for kind in numbered:
            statements[kind].append("checker.renumber(run, event, line)")
        for index, counter in enumerate(rules.counters):
            path = layout.path(counter.pointer)
            for kind in catalog.kinds:
                statements[kind].append(
                    _NUMBERED.format(index=index)
                    if path == "number" and kind in numbered
                    else _READING.format(name="value", expression=f"event.{path}")
                    + f"checker.count(run, {index}, value, event, line)"
                )
        for index, pair in enumerate(rules.pairs):
            for role in _CALLS:
                for selector in getattr(pair, role):
                    statements[selector.kind].append(self._statement(index, pair, role, selector))
        for kind in life.end:
            statements[kind].append("checker.end(run)")
        steps = {kind: self._function(lines) for kind, lines in statements.items()}

        early = (life.inside or catalog.kinds) if life.start else ()
        late = catalog.kinds.keys() - life.trailing if "after-end" in life.severities else ()
        self.before = self._table(steps, dict.fromkeys(early, "before_start"))
        self.during = self._table(steps, {})
        self.after = self._table(steps, dict.fromkeys(late, "after_end"))
        tag = envelope.events.tag
        is_text = tag and not tag.catch_alls and all(k.tag is None for k in catalog.kinds.values())
        is_plain = is_text and not envelope.may_lack_tag
        self.decoder = layout.decoder(**({} if is_plain else {"kind": tag_name}))

    def kind_of(self, header: Any) -> Any:
        kind = header.kind
        if isinstance(kind, str) and kind in self._tails:
            return f"{kind}/{self._tails[kind](header)}"
        return kind

    def _table(self, steps: dict[str, Action], out_of_place: dict[str, str]) -> dict[str, Action]:
        methods = {**out_of_place, **dict.fromkeys(self.rules.lifecycle.start, "start")}
        preceded = {kind: _preceded(method, steps.get(kind)) for kind, method in methods.items()}
        return {**steps, **preceded, **dict.fromkeys(self._tails, self._by_whole_kind)}

    def _by_whole_kind(self, checker: Any, run: RunState, header: Any, line: int) -> None:
        if step := run.steps.get(self.kind_of(header)):
            step(checker, run, header, line)

    def _statement(self, index: int, pair: Pair, role: str, selector: Selector) -> str:
        subject, layout = "event", self._layout
        if selector.each:
            subject, layout = "item", layout.items(selector.each)
        key = "".join(f"{subject}.{layout.path(pointer)}, " for pointer in selector.key)
        key = f"(key := ({index}, {key}))"
        tests = [
            *(f"{subject}.{layout.path(p)} in {self._named(v)}" for p, v in selector.where.items()),
            f"{key} not in run.open" if role == "inside" else f"hash{key} is not None",
        ]
        arguments = f"run, key, {self._named(pair)}, {self._named(selector)}, line"
        statement = _READING.format(name="applies", expression=" and ".join(tests))
        statement += f"if applies: checker.{_CALLS[role]}({arguments})"
        if not selector.each:
            return statement
        items = _READING.format(
            name="items", expression=f"iter(event.{self._layout.path(selector.each)})"
        )
        return f"{items}for item in items:\n{_indented(statement)}"

    def _named(self, value: Any) -> str:
        name = f"value{len(self._values)}"
        self._values[name] = value
        return name

    def _function(self, statements: list[str]) -> Action:
        body = "\n".join(map(_indented, statements))
        exec(f"def step(checker, run, event, line):\n{body}", self._values)
        step: Action = self._values.pop("step")
        return step


def _indented(source: str) -> str:
    return "    " + source.replace("\n", "\n    ")


def _preceded(method: str, step: Action | None) -> Action:
    def both(checker: Any, run: RunState, header: Any, line: int) -> None:
        getattr(checker, method)(run, header, line)
        if step:
            step(checker, run, header, line)

    return both
