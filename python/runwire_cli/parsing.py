"""Sets argparse up for every command: how it reads `--`, words errors and lays out help."""

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

from runwire.text.escaping import printable
from runwire.text.wording import listed, suggestion

_OPERAND_MARK = "\0"
"""No word of a command line can hold it."""


class Parser(argparse.ArgumentParser):
    """The parser of one command. It suggests the option or choice that was probably meant."""

    def __init__(self, prog: str, usage: str, description: str, epilog: str) -> None:
        super().__init__(
            prog=prog,
            usage=f"%(prog)s {usage}".rstrip(),
            description=description,
            epilog=epilog,
            formatter_class=partial(
                argparse.RawDescriptionHelpFormatter, width=80, max_help_position=27
            ),
            add_help=False,
            allow_abbrev=False,
        )
        self.add_argument("-h", "--help", action="help", help="Show this help.")

    def add_operand(self, name: str, **settings: Any) -> None:
        self.add_argument(name, type=lambda word: word.removeprefix(_OPERAND_MARK), **settings)

    def add_choice(self, option: str, choices: Sequence[str], **settings: Any) -> None:
        def chosen(word: str) -> str:
            if word not in choices:
                hint = suggestion(word, choices) or f"; expected {listed(choices)}"
                raise argparse.ArgumentTypeError(f'no choice "{word}"{hint}')
            return word

        self.add_argument(option, type=chosen, choices=choices, **settings)

    def parse(self, words: list[str]) -> dict[str, Any]:
        """Take options anywhere among the operands, and all that follows `--` as it is."""
        end = words.index("--") if "--" in words else len(words)
        for option, _, value in (word.partition("=") for word in words[:end]):
            if option.startswith("--") and value == "--":  # Python 3.11 would give a list.
                self.error(f"argument {option}: expected one argument")
        # Unmarked, `-- -x` would be an option, and `-- cargo run -- x` would lose a word.
        marked = [_OPERAND_MARK + word for word in words[end + 1 :]]
        arguments, unused = self.parse_known_intermixed_args([*words[: end + 1], *marked])
        unused = [word for word in unused if word != "--"]
        for option in (word.partition("=")[0] for word in unused if re.match("-.", word)):
            known = re.findall(r"^  (?:-h, )?(--[\w-]+)", self.format_help(), re.MULTILINE)
            self.error(f'no option "{option}"{suggestion(option, known)}')
        if unused:
            self.error(f'one argument too many: "{unused[0].removeprefix(_OPERAND_MARK)}"')
        return vars(arguments)

    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        self.exit(2, f"{self.prog}: {printable(message)}\nTry `{self.prog} --help`.\n")


def at_least(least: float, number_type: type[int] | type[float]) -> Callable[[str], float]:
    def convert(word: str) -> float:
        expected = "a whole number" if number_type is int else "a number"
        error = argparse.ArgumentTypeError(f'expected {expected} from {least} up, got "{word}"')
        try:
            number = number_type(word)
        except ValueError:
            raise error from None
        if number < least:
            raise error
        return number

    return convert
