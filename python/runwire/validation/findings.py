"""Findings, and how repeats of one are folded together."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from runwire.catalog.rules import Severity
from runwire.validation.ignoring import Ignored
from runwire.validation.rules import RULES, SEVERITIES

MAX_DISTINCT = 1000
"""Distinct findings that are kept, for each severity and stream."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that `validate` has to say, at the first line where it occurs."""

    path: str
    rule: str
    """Its id, such as `schema` or `missing-end`."""
    severity: Severity
    line: int
    """The first line with this fault, counted from 1."""
    kind: str | None
    """That of the event, if the line has one."""
    pointer: str
    """The JSON pointer of the faulty value, or empty for the whole event."""
    message: str
    count: int | None
    """How often the fault occurs. None for drift, which is not counted to the end."""
    scope: str | None = None
    """For a rule on the order of events, the scope that it belongs to."""


@dataclass(frozen=True, slots=True)
class Report:
    """What validation found in a stream. Iterating over it gives the findings."""

    path: str
    catalog: str | None
    """The name of the stream's first format."""
    envelope: str | None
    """The envelope of its first event."""
    events: int
    """How many it has."""
    findings: list[Finding]
    omitted: Mapping[Severity, int] = field(default_factory=dict)
    """Occurrences of faults past the limit on distinct findings."""
    catalogs: tuple[str, ...] = ()
    """The names of all its formats."""

    @property
    def ok(self) -> bool:
        """Whether the stream has no error."""
        return not self.reaches("error")

    def reaches(self, severity: Severity) -> bool:
        """Tell whether any finding is of this severity or a more severe one."""
        failing = SEVERITIES[: SEVERITIES.index(severity) + 1]
        return any(finding.severity in failing for finding in self.findings)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)


class Collector:
    """Gathers the findings of one stream, and counts repeats in place of listing them."""

    def __init__(
        self,
        path: str,
        *,
        ignore: Collection[str] = (),
        every: bool = False,
        on_finding: Callable[[Finding], None] | None = None,
    ) -> None:
        self.omitted: Counter[Severity] = Counter()
        self._path = path
        self.ignored = Ignored(ignore)
        self._every = every
        self._on_finding = on_finding
        self._first: dict[Hashable, Finding] = {}
        self._counts: dict[Hashable, int] = {}
        self._distinct = dict.fromkeys(SEVERITIES, 0)

    def wants(self, rule: str, group: Hashable, severity: Severity | None = None) -> bool:
        """Count one occurrence, and tell whether it is new, so that `add` must describe it."""
        key = (rule, group)
        if key in self._counts:
            self._counts[key] += 1
            return False
        severity = severity or RULES[rule].severity or "error"
        if self._distinct[severity] >= MAX_DISTINCT and not self._every:
            self.omitted[severity] += 1
            return False
        return True

    def add(
        self,
        rule: str,
        line: int,
        message: str,
        *,
        group: Hashable = None,
        kind: str | None = None,
        pointer: str = "",
        severity: Severity | None = None,
        scope: str | None = None,
        path: Sequence[str | int] | None = None,
    ) -> None:
        """Record an occurrence. Those of one rule and `group` make one finding."""
        if self.ignored.covers(rule, pointer, path) or not self.wants(rule, group, severity):
            return
        severity = severity or RULES[rule].severity or "error"
        is_drift = RULES[rule].severity == severity == "note" and not self._every
        count = None if is_drift else 1
        finding = Finding(self._path, rule, severity, line, kind, pointer, message, count, scope)
        key = len(self._first) if self._every else (rule, group)
        self._first[key] = finding
        self._counts[key] = 1
        self._distinct[severity] += 1
        if self._on_finding:
            self._on_finding(finding)

    def findings(self) -> list[Finding]:
        counted = [
            replace(finding, count=self._counts[key])
            if finding.count and self._counts[key] > 1
            else finding
            for key, finding in self._first.items()
        ]
        return sorted(counted, key=lambda f: (f.line, SEVERITIES.index(f.severity), f.rule))
