"""Reads a user's own rates and aliases of models, from a file in JSON or YAML."""

import os
from pathlib import Path
from typing import Annotated

import msgspec

from runwire.agents.model_names import closest, without_window
from runwire.errors import RunwireError
from runwire.text.escaping import printable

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

    def priced_as(self, name: str) -> str | None:
        """Return the model whose price a name has, or None if the file says nothing of it."""
        found = closest(name, [*self.aliases, *self.models])
        return found and without_window(self.aliases.get(found, found))

    def rates_of(self, name: str) -> OwnRates | None:
        return self.models.get(closest(name, self.models) or "")


def read_prices(path: str | os.PathLike[str]) -> OwnPrices:
    from runwire.documents.yaml_text import parse_yaml  # PyYAML would slow every start.

    try:
        prices = msgspec.convert(parse_yaml(Path(path).read_bytes()), OwnPrices)
        _refuse_rates_by_window(prices)
        return prices
    except OSError as error:
        cause = error.strerror or "cannot be read"
    except msgspec.ValidationError as error:
        rates = ", ".join(OwnRates.__struct_fields__)
        cause = f"{error}; expected `aliases`, and `models` that each have {rates}"
    except ValueError as error:
        cause = " ".join(str(error).split())
    raise RunwireError(printable(f"prices in {os.fspath(path)}: {cause}"))


def _refuse_rates_by_window(prices: OwnPrices) -> None:
    for name, rates in prices.models.items():
        if prices.models.get(plain := without_window(name), rates) != rates:
            raise ValueError(f"{name} and {plain} differ, but no reply states its size of context")
