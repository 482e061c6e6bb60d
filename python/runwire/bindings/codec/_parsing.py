"""Parses JSON text exactly, with msgspec if it is installed.

The quick parser takes only the usual line. Whatever it refuses goes to `json`, which
reads a BOM or half a surrogate pair, and words every error.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from decimal import Decimal
from importlib import import_module
from typing import Any

from ._values import DecodeError

TOO_DEEP = "the line nests too deeply"
_OLDEST_MSGSPEC = (0, 23)


def parse(line: str | bytes) -> Any:
    try:
        return _parse_usual(line)
    except (ValueError, RecursionError, StopIteration):
        pass
    try:
        text = line if isinstance(line, str) else line.decode()
        return _DECODER.decode(text.removeprefix("\ufeff"))
    except DecodeError:
        raise
    except UnicodeDecodeError:
        raise DecodeError("not JSON: invalid UTF-8") from None
    except RecursionError:
        raise DecodeError(TOO_DEEP) from None
    except ValueError as error:
        raise DecodeError(f"not JSON: {error}") from None


def exact_number(text: str) -> float:
    """Read a number with a fraction or an exponent, rounding no 64-bit integer."""
    number = float(text)
    if abs(number) < 2**53:
        return number
    if not math.isfinite(number):
        raise DecodeError("a number is not finite, or too large for a double")
    if abs(number) <= 2**64:
        exact = Decimal(text)
        if exact == int(exact) and exact != Decimal(repr(number)):
            return int(exact)
    return number


_DECODER: Any = json.JSONDecoder(parse_float=exact_number, parse_constant=exact_number)


def _scan(line: str | bytes) -> Any:
    """Call the scanner itself, which saves `json` two searches for white space."""
    text = line if isinstance(line, str) else line.decode()
    value, end = _DECODER.scan_once(text, 0)
    if end < len(text) and text[end:].strip(" \t\r\n"):
        raise ValueError("there is more after the value")
    return value


def _quickest_parser() -> Callable[[str | bytes], Any]:
    try:
        msgspec: Any = import_module("msgspec")
        version = tuple(map(int, msgspec.__version__.split(".")[:2]))
    except (ImportError, AttributeError, ValueError):
        return _scan
    if version < _OLDEST_MSGSPEC:
        return _scan
    decoder = msgspec.json.Decoder(float_hook=exact_number)
    decode: Callable[[str | bytes], Any] = decoder.decode
    return decode


_parse_usual = _quickest_parser()
