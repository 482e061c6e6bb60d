"""Cuts a text into the parts that the events of a `join` carry."""

from random import Random

from runwire.order.instances import Instance, RunInstances
from runwire.order.tables import Action, OrderTables
from runwire.samples.plausible import ARGUMENTS, SENTENCES

SPOILER = "}"
"""No JSON begins with it, or goes on with it after a whole value."""
_PROSE = " ".join(SENTENCES).split()


def wants_json(tables: OrderTables, action: Action) -> bool:
    """Tell whether the joined text must be JSON, or is called what usually is."""
    fields = (*action.join.parts, *action.join.equals) if action.join else ()
    is_arguments = any(tables.fields[field].path[-1:] == ("arguments",) for field in fields)
    return is_arguments or tables.scopes[action.scope].joined_json is not None


def next_part(text: str, random: Random, *, is_json: bool) -> str:
    """Return what follows the parts so far. After a whole JSON value, that is nothing."""
    if not is_json:
        start = len(text.split()) % len(_PROSE)
        return (" " if text else "") + " ".join(_PROSE[start : start + random.randint(2, 4)])
    wholes = [whole for whole in ARGUMENTS if whole.startswith(text)]
    rest = random.choice(wholes)[len(text) :] if wholes else ""
    return rest if random.random() < 0.3 else rest[: random.randint(10, 20)]


def unfinished_json(run: RunInstances) -> Instance | None:
    """Return an instance whose joined JSON still lacks its end."""
    for instance in run.instances.values():
        text = instance.text.getvalue() if instance.text else ""
        if text and any(whole != text and whole.startswith(text) for whole in ARGUMENTS):
            return instance
    return None


def has_spoilt_json(run: RunInstances) -> bool:
    texts = (each.text.getvalue() for each in run.instances.values() if each.text)
    return any(text.startswith(SPOILER) or text[:-1] in ARGUMENTS for text in texts)
