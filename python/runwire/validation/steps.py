"""Compiles the stream rules of an envelope into one function for each kind.

The functions are written out as source, as `dataclasses` does, because they run on most lines
and closures took twice the time. The source holds no text of the catalog: values come in by name.
"""

from collections import defaultdict
from typing import Any

from runwire.catalog import Catalog, Envelope
from runwire.catalog.model import Pair, Selector
from runwire.catalog.shapes import Variants
from runwire.catalog.unions import tag_name
from runwire.input.headers import Layout
from runwire.validation.runs import Run, Step

# A header lacks an attribute where a value is no object, and a key cannot be hashed where it is
# no scalar. Neither is the business of the stream rules.
_GUARDED = "    try:\n        {}\n    except (AttributeError, TypeError): pass\n"
_ACTIONS = {
    "open": "checker.open(run, {key}, {pair}, {selector}, line)",
    "inside": "{key} in run.open or checker.use(run, {key}, {pair}, {selector}, line)",
    "close": "checker.close(run, {key}, {pair}, {selector}, line)",
}


class StepTables:
    def __init__(self, catalog: Catalog, envelope: Envelope) -> None:
        self.rules = rules = envelope.rules
        sequence, life = rules.sequence, rules.lifecycle
        self.numbers_all = bool(sequence and not sequence.kinds)
        self._values: dict[str, Any] = {}
        self._layout = layout = Layout(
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
                is_checked = path == "number" and kind in numbered
                statements[kind].append(
                    f"run.counts[{index}] = +event.number"
                    if is_checked
                    else f"checker.count(run, {index}, event.{path}, event, line)"
                )
        for index, pair in enumerate(rules.pairs):
            for role in _ACTIONS:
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
        events = envelope.events
        is_text = isinstance(events, Variants) and not (events.values or events.has_catch_all)
        is_plain = is_text and not envelope.may_lack_tag
        self.decoder = layout.decoder(**({} if is_plain else {"kind": tag_name}))

    def kind_of(self, header: Any) -> Any:
        kind = header.kind
        if isinstance(kind, str) and kind in self._tails:
            return f"{kind}/{self._tails[kind](header)}"
        return kind

    def _table(self, steps: dict[str, Step], out_of_place: dict[str, str]) -> dict[str, Step]:
        methods = {**out_of_place, **dict.fromkeys(self.rules.lifecycle.start, "start")}
        preceded = {kind: _preceded(method, steps.get(kind)) for kind, method in methods.items()}
        return {**steps, **preceded, **dict.fromkeys(self._tails, self._by_whole_kind)}

    def _by_whole_kind(self, checker: Any, run: Run, header: Any, line: int) -> None:
        if step := run.steps.get(self.kind_of(header)):
            step(checker, run, header, line)

    def _statement(self, index: int, pair: Pair, role: str, selector: Selector) -> str:
        subject, layout = "event", self._layout
        if selector.each:
            subject, layout = "item", layout.items(selector.each)
        key = "".join(f"{subject}.{layout.path(pointer)}, " for pointer in selector.key)
        statement = _ACTIONS[role].format(
            key=f"({index}, {key})", pair=self._named(pair), selector=self._named(selector)
        )
        for pointer, values in selector.where.items():
            statement = (
                f"{subject}.{layout.path(pointer)} in {self._named(values)} and ({statement})"
            )
        if selector.each:
            return f"for item in event.{self._layout.path(selector.each)}: {statement}"
        return statement

    def _named(self, value: Any) -> str:
        name = f"value{len(self._values)}"
        self._values[name] = value
        return name

    def _function(self, statements: list[str]) -> Step:
        body = "".join(map(_GUARDED.format, statements))
        exec(f"def step(checker, run, event, line):\n{body}", self._values)
        step: Step = self._values.pop("step")
        return step


def _preceded(method: str, step: Step | None) -> Step:
    def both(checker: Any, run: Run, header: Any, line: int) -> None:
        getattr(checker, method)(run, header, line)
        if step:
            step(checker, run, header, line)

    return both
