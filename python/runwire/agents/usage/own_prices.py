"""Reads a user's own rates and aliases of models, from a file in JSON or YAML."""

import os
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from runwire.agents.model_names import without_date, without_window
from runwire.errors import RunwireError
from runwire.text.escaping import printable

_Value = TypeVar("_Value")
_Rate = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class OwnRates(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """US dollars for a million tokens, under the names that genai-prices has for them."""

    input_mtok: _Rate
    output_mtok: _Rate
    cache_read_mtok: _Rate | None = None
    cache_write_mtok: _Rate | None = None
    cache_write_1h_mtok: _Rate | None = None
    web_searches_kcount: _Rate | None = None
    """For a thousand searches."""


class OwnPrices(msgspec.Struct, forbid_unknown_fields=True):
    """What a file of prices holds."""

    models: dict[str, OwnRates] = {}
    aliases: dict[str, str] = {}
    """By a name in streams, the model that it is priced as."""

    def __post_init__(self) -> None:
        self.models = _also_without_windows(self.models)
        self.aliases = _also_without_windows(self.aliases)

    def priced_as(self, name: str) -> str | None:
        """Return the model whose price a name has, or None if the file says nothing of it."""
        for each in (name, without_date(name)):
            if each in self.aliases or each in self.models:
                return self.aliases.get(each, each)
        return None


def _also_without_windows(by_name: dict[str, _Value]) -> dict[str, _Value]:
    """Users copy a name from a stream, but requests go by the plain one."""
    return {without_window(name): value for name, value in by_name.items()} | by_name


def read_prices(path: str | os.PathLike[str]) -> OwnPrices:
    from runwire.documents.yaml_text import parse_yaml  # PyYAML would slow every start.

    try:
        return msgspec.convert(parse_yaml(Path(path).read_bytes()), OwnPrices)
    except OSError as error:
        cause = error.strerror or "cannot be read"
    except msgspec.ValidationError as error:
        rates = ", ".join(OwnRates.__struct_fields__)
        cause = f"{error}; expected `aliases`, and `models` that each have {rates}"
    except ValueError as error:
        cause = " ".join(str(error).split())
    raise RunwireError(printable(f"prices in {os.fspath(path)}: {cause}"))
