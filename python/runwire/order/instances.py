"""What the interpreter remembers of a run. This module needs only the standard library."""

import json
from io import StringIO
from typing import Any, TypeAlias

MAX_KEPT_LENGTH = 256
"""Of a string that is remembered as it is. A longer one is remembered by its digest."""

InstanceKey: TypeAlias = tuple[Any, ...]
"""The index of a scope, and then the values of its key."""


class Instance:
    """One thing that has begun, such as the block with the index 2."""

    __slots__ = (
        "below",
        "children",
        "key",
        "kind",
        "line",
        "numbers",
        "parent",
        "silence",
        "state",
        "text",
        "values",
    )

    def __init__(
        self, key: InstanceKey, parent: "Instance | None", kind: str | None, line: int
    ) -> None:
        self.key = key
        self.parent = parent
        self.kind = kind
        """That of its opening event, like `line`."""
        self.line = line
        self.state = 0
        self.silence = 0
        """The level of its most severe finding. Only a more severe one is still reported."""
        self.values: tuple[Any, ...] | None = ()
        """The opener's value for each `match`. None if the instance is guessed."""
        self.text: StringIO | None = None
        """Its joined parts. Closed once they were too long to keep."""
        self.below: Instance | None = None
        """The next older open instance with this key."""
        self.children: dict[Instance, None] | None = None
        self.numbers: dict[int, int] | None = None
        """By scope, the number that its next child must have."""


class RunInstances:
    """The instances of one run. A child's key holds its parent's, so one lookup finds any."""

    __slots__ = ("instances", "may_lack_events", "numbers", "stacked", "state")

    def __init__(self) -> None:
        self.instances: dict[InstanceKey, Instance] = {}
        """By key, the newest."""
        self.stacked = 0
        """How many more lie below those."""
        self.state = 0
        """That of the scope `run`."""
        self.may_lack_events = False
        """Something may be lost, so a broken rule proves nothing."""
        self.numbers: dict[int, int] | None = None
        """As for an instance, but for the scopes that have no parent."""

    def remove(self, instance: Instance) -> None:
        newer = self.instances[instance.key]
        if newer is not instance:
            while newer.below is not instance:
                assert newer.below
                newer = newer.below
            newer.below = instance.below
            self.stacked -= 1
        elif instance.below:
            self.instances[instance.key] = instance.below
            self.stacked -= 1
        else:
            del self.instances[instance.key]
        if instance.parent and instance.parent.children:
            del instance.parent.children[instance]

    def outermost(self) -> list[Instance]:
        """Return the instances that have no parent, oldest first."""
        found = []
        for newest in self.instances.values():
            instance: Instance | None = newest
            while instance:
                if instance.parent is None:
                    found.append(instance)
                instance = instance.below
        found.reverse()  # Of two on one line, the one below is older.
        return sorted(found, key=lambda each: each.line)


def comparable(value: Any) -> Any:
    """Return a small stand-in for a JSON value, which is equal only for equal values.

    Python takes `true` for 1, so a boolean becomes a tuple, as a digest does.
    """
    if isinstance(value, bool):
        return (json.dumps(value),)
    if isinstance(value, dict | list) or (isinstance(value, str) and len(value) > MAX_KEPT_LENGTH):
        from hashlib import sha256

        return (sha256(json.dumps(value, sort_keys=True).encode()).digest(),)
    return value
