"""Prints validation reports as text, JSON or GitHub annotations."""

from collections import Counter
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from runwire import Finding, Report, SourceError
from runwire.text.escaping import annotation, printable
from runwire.text.wording import counted
from runwire.validation.rules import SEVERITIES
from runwire_cli.terminal import coloured, complain, print_json

Format: TypeAlias = Literal["text", "json", "github"]

SHOWN_NOTES = 10
_RULES_OF_CONTEXT = ("missing-start", "missing-end", "unopened", "unclosed")


def show(
    format: Format,
    reports: list[Report],
    failures: list[SourceError],
    *,
    all_notes: bool,
    was_live: bool,
) -> None:
    if format == "json":
        document: dict[str, Any] = {"streams": [_as_json(report) for report in reports]}
        print_json({**document, "failures": list(map(str, failures))} if failures else document)
    elif reports:
        if not was_live:
            _print_findings(_LINES[format], reports, all_notes)
        print(_summary(reports, len(failures)))
        if format == "text" and _is_lone_event(reports):
            complain("to check an event without its stream, add --events-only")


def _is_lone_event(reports: list[Report]) -> bool:
    """Such as an example from the reference, which breaks stream rules just by being alone."""
    rules = {finding.rule for finding in reports[0]}
    return len(reports) == reports[0].events == 1 and not rules.isdisjoint(_RULES_OF_CONTEXT)


def live_printer(format: Format) -> Callable[[Finding], None]:
    def print_now(finding: Finding) -> None:
        if format != "json":
            print(_LINES[format](finding), flush=True)

    return print_now


def _print_findings(line: Callable[[Finding], str], reports: list[Report], all_notes: bool) -> None:
    """Print the most severe first, and only a few notes, so that none of them buries an error."""
    findings = [finding for report in reports for finding in report]
    notes = [finding for finding in findings if finding.severity == "note"]
    shown = notes
    if not all_notes:
        distinct: dict[object, Finding] = {}
        for note in notes:
            distinct.setdefault((note.rule, note.pointer, note.message), note)
        shown = list(distinct.values())[:SHOWN_NOTES]
    for severity in SEVERITIES:
        for finding in shown if severity == "note" else findings:
            if finding.severity == severity:
                print(line(finding))
    if len(shown) < len(notes):
        print(f"... and {counted(len(notes) - len(shown), 'more note')}; --all lists every one")


def _remarks(finding: Finding) -> str:
    remarks = [finding.kind] if finding.kind and f'"{finding.kind}"' not in finding.message else []
    if finding.count and finding.count > 1:
        remarks.append(f"{finding.count:,} times")
    return f" ({', '.join(remarks)})" if remarks else ""


def _text_line(finding: Finding) -> str:
    place = printable(f"{finding.path}:{finding.line}:")
    what = f"{finding.rule} {finding.pointer}" if finding.pointer else finding.rule
    rest = printable(f"{what}: {finding.message}{_remarks(finding)}")
    return f"{place} {coloured(finding.severity, finding.severity)} {rest}"


def _github_line(finding: Finding) -> str:
    level = "notice" if finding.severity == "note" else finding.severity
    place = f"{finding.pointer}: " if finding.pointer else ""
    message = f"{place}{finding.message}{_remarks(finding)}"
    return annotation(level, finding.path, finding.line, finding.rule, message)


_LINES = {"text": _text_line, "github": _github_line}


def _summary(reports: list[Report], unread: int) -> str:
    counts = Counter(finding.severity for report in reports for finding in report)
    found = [coloured(counted(counts[s], s), s) for s in SEVERITIES if counts[s]]
    omitted = sum(count for report in reports for count in report.omitted.values())
    if omitted:
        found.append(f"{omitted:,} more past the limit (--all lists them)")
    if unread:
        found.append(f"{counted(unread, 'stream')} not checked")
    events = counted(sum(report.events for report in reports), "event")
    catalogs = ", ".join(sorted({name for report in reports for name in report.catalogs}))
    scope = f"{events} in {counted(len(reports), 'stream')}"
    if catalogs:
        scope += f" ({catalogs})"
    return f"Checked {scope}: {', '.join(found) or coloured('no findings', 'good')}"


def _finding_as_json(finding: Finding) -> dict[str, Any]:
    names = ("rule", "severity", "line", "kind", "pointer", "message", "count")
    members = {name: getattr(finding, name) for name in names}
    return {**members, "scope": finding.scope} if finding.scope else members


def _as_json(report: Report) -> dict[str, Any]:
    return {
        "path": report.path,
        "catalog": report.catalog,
        "envelope": report.envelope,
        "events": report.events,
        "findings": list(map(_finding_as_json, report)),
        **({"catalogs": report.catalogs} if len(report.catalogs) > 1 else {}),
        **({"omitted": report.omitted} if report.omitted else {}),
    }
