"""Makes up whole streams, and lets none out that `validate` judges otherwise than was asked."""

from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import NamedTuple

from runwire.catalog import Catalog, CatalogLike, load_catalog
from runwire.errors import CatalogError, RunwireError
from runwire.samples.order_faults import order_rules
from runwire.samples.spoiling import Spoiler, spoilable_rules
from runwire.samples.steps import Progress
from runwire.samples.walk import Walker
from runwire.samples.wire import FORMATS, WireFormat, frames_of, text_of
from runwire.text.wording import suggestion
from runwire.validation.rules import RULES
from runwire.validation.streams import validate

_ATTEMPTS = 8
"""Of a whole stream, and of each of its runs."""
_MAX_SPOILT_STREAMS = 40


def sample(
    catalog: CatalogLike,
    *,
    seed: int = 0,
    runs: int = 1,
    format: WireFormat | None = None,
    break_rule: str | None = None,
) -> bytes:
    """Return a made-up stream in which `validate` finds nothing, or only `break_rule`, once.

    The same arguments give the same bytes. `format` is by default `"sse"` if the catalog has a
    framing, and else `"jsonl"`. Raises `RunwireError` if no such stream is found.
    """
    if format is not None and format not in FORMATS:
        raise RunwireError(f'no format "{format}": expected jsonl or sse')
    if runs < 1:
        raise RunwireError(f"a sample needs at least one run, not {runs}")
    loaded = load_catalog(catalog)
    format = format or ("sse" if loaded.main_envelope.framing else "jsonl")
    search = StreamSearch(loaded, format, seed)
    if found := search.find(break_rule, runs=runs):
        return found.data
    if break_rule is None or not search.find(None, runs=runs):
        raise CatalogError(f"cannot make up a stream of {loaded.name}: {search.obstacle}")
    if break_rule in RULES:
        problem = f'found no {format} stream of {loaded.name} whose only fault is "{break_rule}"'
    else:
        problem = f'no rule "{break_rule}"{suggestion(break_rule, RULES)}'
    # Any line can be made too long, and trying that takes a while.
    possible = [r for r in RULES if r != break_rule and (r == "line-too-long" or search.find(r))]
    raise RunwireError(f"{problem}. These can be broken: {', '.join(possible)}")


class MadeStream(NamedTuple):
    """A stream that `validate` has judged, with the runs that it was made of."""

    data: bytes
    runs: list[Progress]


class StreamSearch:
    """Looks for streams in a catalog's first envelope."""

    def __init__(self, catalog: Catalog, format: WireFormat, seed: int) -> None:
        self._catalog, self._envelope = catalog, catalog.main_envelope
        self._format, self._seed = format, seed
        self.obstacle = ""
        """Why the latest attempt failed."""

    def find(self, rule: str | None, *, runs: int = 1) -> MadeStream | None:
        """Return a stream that breaks a rule, or none. The search is bounded."""
        for stream in self._candidates(rule, runs):
            found = validate(stream.data, self._catalog, every_occurrence=True).findings
            if self._format == "sse" and not self._envelope.framing and rule != "other-form":
                found = [finding for finding in found if finding.rule != "other-form"]
            if [finding.rule for finding in found] == ([rule] if rule else []):
                return stream
            if found:
                self.obstacle = f"validate reports {found[0].rule}: {found[0].message}"
        return None

    def _candidates(self, rule: str | None, count: int) -> Iterator[MadeStream]:
        envelope, format = self._envelope, self._format
        is_walked = rule is None or rule in order_rules(envelope.rules)
        if not is_walked and rule not in spoilable_rules(envelope, format):
            return
        random = Random(f"seed {self._seed}")  # A number and its negative would be one seed.
        has_sentinel = format == "sse" and bool(envelope.framing and envelope.framing.sentinel)
        walker = Walker(self._catalog, envelope, random, has_sentinel=has_sentinel)
        for attempt in range(_ATTEMPTS if is_walked else 2):
            runs = self._runs(walker, count, rule if is_walked else None, attempt)
            if runs is None:
                self.obstacle = walker.stepper.obstacle
                return
            frames = frames_of(envelope, runs, format)
            if rule is None or is_walked:
                yield MadeStream(text_of(frames, format).encode(), runs)
                continue
            spoilt = Spoiler(self._catalog, envelope, frames, format, random).streams(rule)
            for text in islice(spoilt, _MAX_SPOILT_STREAMS):
                yield MadeStream(text.encode(), runs)

    def _runs(
        self, walker: Walker, count: int, rule: str | None, attempt: int
    ) -> list[Progress] | None:
        # After another run, or before one, these faults would be taken for others.
        faulty = 0 if rule == "missing-start" else count - 1
        runs: list[Progress] = []
        for index in range(count):
            own_rule = rule if index == faulty else None
            walks = (
                walker.walk(
                    runs[-1] if runs else None,
                    turn=attempt + retry + (0 if own_rule else self._seed + index),
                    rule=own_rule,
                    is_short=own_rule is not None and retry % 2 == 0,
                )
                for retry in range(_ATTEMPTS)
            )
            if (run := next(filter(None, walks), None)) is None:
                return None
            runs.append(run)
        return runs
