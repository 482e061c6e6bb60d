"""Parsing gives the same with msgspec and without it."""

import pytest

from runwire.bindings.codec import DecodeError, _parsing


@pytest.fixture(params=["msgspec", "json"], autouse=True)
def parser(request, monkeypatch):
    if request.param == "json":
        monkeypatch.setattr(_parsing, "_parse_usual", _parsing._scan)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (' {"a": 1, "a": 2}\r\n', {"a": 2}),
        ("\ufeff[]", []),
        ('"\\ud83d"', "\ud83d"),
        ("[18446744073709551617, -9223372036854775809]", [2**64 + 1, -(2**63) - 1]),
        ("[9007199254740993.0, 1.0, -0.0]", [2**53 + 1, 1.0, -0.0]),
    ],
)
def test_values_are_exact(text, value):
    assert repr(_parsing.parse(text)) == repr(_parsing.parse(text.encode())) == repr(value)


@pytest.mark.parametrize(
    "line",
    ["", "{} {}", "{}\x0c", "[1,]", "NaN", "[1e999]", '"\t"', b'"\xff"', "[" * 99_999, "9" * 9999],
    ids=lambda line: repr(line[:9]),
)
def test_anything_else_is_a_decode_error(line):
    with pytest.raises(DecodeError):
        _parsing.parse(line)
