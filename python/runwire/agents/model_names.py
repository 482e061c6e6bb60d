"""Takes from a model's name what does not make it another model."""

from runwire.text.patterns import on_first_use

_WINDOW = on_first_use(r"\[\d+[km]\]$")
_DATE = on_first_use(r"[-@]20\d\d-?\d\d-?\d\d$")


def without_window(name: str) -> str:
    """Claude Code adds the size of the context to some mentions of a model, as in `[1m]`."""
    return _WINDOW.sub("", name) if name.endswith("]") else name


def without_date(name: str) -> str:
    """Return the name of a model, given that of one of its snapshots."""
    return _DATE.sub("", name)
