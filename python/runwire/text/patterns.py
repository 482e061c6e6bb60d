"""Regular expressions that cost nothing at start-up. A clean stream needs almost none of them."""

import re
from typing import Any, AnyStr, cast


def on_first_use(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Like `re.compile`, but it compiles when a method is first asked for."""
    return cast(re.Pattern[AnyStr], _Deferred(pattern, flags))


class _Deferred:
    def __init__(self, *arguments: Any) -> None:
        self._arguments = arguments

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(*self._arguments), name))
        return found
