"""What `--ignore` leaves out: a rule everywhere, or at one place in the events.

schema                       every finding of that rule
schema:/usage                those at /usage, and none inside it
schema:/choices/0/delta      at any index, as the repeats of a fault make one finding
unknown-field:/meta/*        `*` is any one step
"""

from collections.abc import Iterable, Sequence

from runwire.errors import RunwireError
from runwire.text.wording import suggestion
from runwire.validation.rules import RULES


class Ignored:
    """Some entries of the form `RULE` or `RULE:POINTER`."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.rules: set[str] = set()
        """Those that are ignored everywhere."""
        self.places: dict[str, list[list[str]]] = {}
        """By rule, the steps of each pointer."""
        for entry in entries:
            rule, colon, pointer = entry.partition(":")
            if rule not in RULES:
                raise RunwireError(f'there is no rule "{rule}"{suggestion(rule, RULES)}')
            if pointer[:1] not in ("", "/"):
                raise RunwireError(f'"{entry}" has no pointer; did you mean "{rule}:/{pointer}"?')
            if colon:
                self.places.setdefault(rule, []).append(pointer.split("/"))
            else:
                self.rules.add(rule)

    def covers(self, rule: str, pointer: str, path: Sequence[str | int] | None = None) -> bool:
        """`path` has the pointer's steps, and so tells the index 404 from the key "404"."""
        if rule in self.rules:
            return True
        if rule not in self.places:
            return False
        steps = pointer.split("/")
        if path is None:  # The order rules write `*` for an item of an array.
            are_items = [step.isdecimal() or step == "*" for step in steps]
        else:
            are_items = [False, *(isinstance(step, int) for step in path)]
        return any(
            len(place) == len(steps) and all(map(_step_fits, place, steps, are_items))
            for place in self.places[rule]
        )


def _step_fits(written: str, step: str, is_item: bool) -> bool:
    return written in (step, "*") or (written.isdecimal() and is_item)
