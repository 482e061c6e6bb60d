"""All that the templates show of one run."""

from pathlib import Path, PureWindowsPath

from runwire.agents.export.page.changes import changes
from runwire.agents.export.page.plot import plots
from runwire.agents.export.page.timeline import timeline
from runwire.agents.export.page.transcript import Transcript
from runwire.agents.trace.traced_runs import TracedRun
from runwire.agents.usage.prices import Prices
from runwire.validation.findings import Finding


class RunSection:
    """One run, laid out for the page."""

    def __init__(self, traced: TracedRun, number: int, prices: Prices) -> None:
        summary = traced.summary
        self.number, self.id = number, f"run-{number}"
        self.summary, self.answer = summary, traced.answer
        self.agent = (traced.producer or "").removesuffix("-session")
        """The same for a program's streams and its logs."""
        self.file = Path(summary.path).name
        self.project_name = PureWindowsPath(summary.project or "").name  # It takes either slash.
        self.started = f"{summary.started[:10]} {summary.started[11:19]}" if summary.started else ""
        self.has_wrong_times = bool(traced.tree.wrong_times)
        self.transcript = Transcript(traced.tree.root, self.id, summary.project, prices)
        self.changes = changes(self.transcript.rows)
        self.timeline = timeline(traced, self.transcript.links)
        self.cost_plot, self.size_plot = plots(self.transcript.rows)
        self.findings: list[Finding] = []
