"""Finds the calls that Gemini CLI did not permit, in its streams and its logs."""

from runwire.agents.facts import Denial, Fact, MissingFigures
from runwire.agents.figures import DENIALS
from runwire.text.patterns import on_first_use

DENIED = ("denied by policy", "User denied execution", "User did not allow tool call")
NOT_FOUND = on_first_use(r'Tool "[^"\n]*" not found')
_NEED_APPROVAL = ("run_shell_command", "write_file", "replace", "web_fetch")


def of_missing_tool(tool: str, call: str) -> Fact:
    """A tool that nobody could approve is not offered. But a model can also make a name up."""
    return Denial(tool, call) if tool in _NEED_APPROVAL else MissingFigures(DENIALS)


def denial_in(output: str, tool: str, call: str) -> Fact | None:
    """A log has only the words of a call that did not succeed."""
    if any(words in output for words in DENIED):
        return Denial(tool, call)
    return of_missing_tool(tool, call) if NOT_FOUND.match(output) else None
