"""Breaks Python source into lines, as a formatter would."""

import re
from collections.abc import Sequence

from runwire.bindings.python_hints import Hint, Subscript, text_of
from runwire_generator.rendering import paragraph, wrapped

WIDTH = 88
_STEP = "    "


def _fits(line: str) -> bool:
    return len(line) <= WIDTH


def statement(before: str, hint: Hint, after: str = "", indent: str = "") -> str:
    """Lay out a line that has a hint in it."""
    if _fits(line := f"{indent}{before}{text_of(hint)}{after}"):
        return line
    inner = indent + _STEP
    if len(hint) > 1:
        lines = "\n".join(_operands(hint, inner))
        return f"{indent}{before}(\n{lines}\n{indent}){after}"
    if isinstance(hint[0], Subscript):
        return "\n".join(_subscript(f"{indent}{before}", hint[0], after, indent))
    is_worth_it = _fits(inner + text_of(hint)) and before.endswith("= ")
    return f"{indent}{before}(\n{inner}{text_of(hint)}\n{indent}){after}" if is_worth_it else line


def _operands(hint: Hint, indent: str, after: str = "") -> list[str]:
    if _fits(line := indent + text_of(hint) + after):
        return [line]
    lines = []
    for index, each in enumerate(hint):
        start = f"{indent}| " if index else indent
        end = after if index == len(hint) - 1 else ""
        line = start + text_of((each,)) + end
        if isinstance(each, Subscript) and not _fits(line):
            lines += _subscript(start, each, end, indent)
        else:
            lines.append(line)
    return lines


def _subscript(start: str, hint: Subscript, after: str, indent: str) -> list[str]:
    inner = indent + _STEP
    lines = [inner + ", ".join(map(text_of, hint.arguments))]
    if not _fits(lines[0]):
        comma = "," if len(hint.arguments) > 1 else ""
        lines = [line for each in hint.arguments for line in _operands(each, inner, comma)]
    return [f"{start}{hint.head}[", *lines, f"{indent}]{after}"]


def field(name: str, hint: Hint, default: str | None, options: Sequence[str]) -> str:
    """Lay out a field of a dataclass. With `options`, its default goes in a call of `field`."""
    if not options:
        head = f"{_STEP}{name}: {text_of(hint)} = "
        if default and not _fits(head + default) and _fits(f"{head}("):
            return f"{head}(\n{_STEP * 2}{default}\n{_STEP})"
        return statement(f"{name}: ", hint, f" = {default}" if default else "", _STEP)
    arguments = [*([f"default={default}"] if default else []), *options]
    if _fits(f"{_STEP}{name}: {text_of(hint)} = field("):
        return call(f"{name}: {text_of(hint)} = field(", arguments, ")", _STEP)
    head = f"{_STEP}{name}: {text_of(hint)} = ("
    if _fits(head):
        return f"{head}\n{call('field(', arguments, ')', _STEP * 2)}\n{_STEP})"
    *lines, last = statement(f"{name}: ", hint, " = field(", _STEP).split("\n")
    return "\n".join([*lines, call(last.lstrip(), arguments, ")", _STEP)])


def call(start: str, arguments: Sequence[str], end: str, indent: str = "") -> str:
    joined = ", ".join(arguments)
    if _fits(line := f"{indent}{start}{joined}{end}"):
        return line
    inner = indent + _STEP
    lines = [inner + joined] if _fits(inner + joined) else [f"{inner}{a}," for a in arguments]
    return "\n".join([indent + start, *lines, indent + end])


def imports(module: str, names: Sequence[str]) -> str:
    names = in_import_order(names)
    if _fits(line := f"from {module} import {', '.join(names)}"):
        return line
    return "\n".join([f"from {module} import (", *(f"{_STEP}{name}," for name in names), ")"])


def in_import_order(names: Sequence[str], *, ignores_case: bool = True) -> list[str]:
    """Sort as isort does: constants, classes and then functions, with numbers by their value."""

    def padded(number: re.Match[str]) -> str:
        return f"{number[0]} " if number[0][0] == "0" else f"1{number[0]:0>20}"

    def group(name: str) -> int:
        if name.isupper() and len(name) > 1:
            return 0 if name[0].isupper() else 1
        return 2 if name[0].isupper() else 3

    def key(name: str) -> tuple[int, str, str]:
        natural = re.sub(r"[0-9]+", padded, name.lower() if ignores_case else name)
        return group(name), natural, name

    return sorted(set(names), key=key)


def docstring(text: str, indent: int = 0, items: Sequence[str] = ()) -> str:
    """Write a docstring, and below it a list."""
    if items and not text:
        text = "The values:"
    lines = wrapped(_escaped(text), WIDTH - indent - 6)
    if not items and len(lines) < 2:
        return "".join(f'"""{line}"""' for line in lines)
    if lines and items:
        lines.append("")
    for item in items:
        first, *rest = wrapped(_escaped(item), WIDTH - indent - 5)
        lines += [f"- {first}", *(f"  {line}" for line in rest)]
    margin = " " * indent
    return "\n".join(
        [f'"""{lines[0]}', *(line and margin + line for line in lines[1:]), f'{margin}"""']
    )


def _escaped(text: str) -> str:
    escaped = paragraph(text).replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    return re.sub(r'(?<!\\)((?:\\\\)*)"$|^"', r'\1\\"', escaped)
