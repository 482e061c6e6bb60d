"""What a verifier remembers of a run, and how that is copied."""

from copy import copy
from io import StringIO
from typing import Any

from runwire.bindings.codec import tag_name
from runwire.order.instances import Instance, RunInstances


class VerifiedRun(RunInstances):
    """The instances of a run's scopes, with its numbers."""

    __slots__ = ("counts", "fallen", "next", "position")

    def __init__(self, first_number: int) -> None:
        super().__init__()
        self.position = 0
        """That of its latest event."""
        self.next = first_number
        """One more than the highest sequence number."""
        self.fallen: tuple[int, int] | None = None
        """The latest number that came below `next`, and what `next` was then."""
        self.counts: dict[int, float] = {}

    def copied(self) -> "VerifiedRun":
        """Return a run that shares nothing changeable. `deepcopy` would overflow the stack."""
        twins: dict[Instance, Instance] = {}
        for newest in self.instances.values():
            instance: Instance | None = newest
            while instance:
                twins[instance] = copy(instance)
                instance = instance.below
        for twin in twins.values():
            twin.parent = twins.get(twin.parent) if twin.parent else None
            twin.below = twins[twin.below] if twin.below else None
            twin.children = {twins[child]: None for child in twin.children or ()}
            twin.numbers = copy(twin.numbers)
            if twin.text and not twin.text.closed:
                text, twin.text = twin.text.getvalue(), StringIO(newline="")
                twin.text.write(text)
        run = copy(self)
        run.instances = {key: twins[each] for key, each in self.instances.items()}
        run.numbers, run.counts = copy(self.numbers), copy(self.counts)
        return run


def run_id(stated: Any) -> str | None:
    """Return the id that the value of a run's field stands for, if it can be one."""
    if isinstance(stated, float) and not stated.is_integer():  # Such as the time that it began.
        return repr(stated)
    return None if isinstance(stated, bool) else tag_name(stated)
