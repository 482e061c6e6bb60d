"""Places in the files of a catalog."""

from pathlib import Path
from typing import NamedTuple

from runwire import pointers
from runwire.errors import CatalogError


class Origin(NamedTuple):
    """A place in a catalog. The file is relative to the catalog's folder."""

    file: str
    pointer: str = ""

    @property
    def is_shared_type(self) -> bool:
        """Whether this is a whole file in the catalog's own `types` folder."""
        return self.file.startswith("types/") and not self.pointer

    @property
    def is_definition(self) -> bool:
        """Whether this is a schema with a name of its own: a shared type, or one in `$defs`."""
        holder = self.pointer.rpartition("/")[0].rpartition("/")[2]
        return self.is_shared_type or holder in ("$defs", "definitions", "schemas")

    @property
    def stem(self) -> str:
        """The name of the file, without its folder and suffix."""
        return self.file.rpartition("/")[2].removesuffix(Path(self.file).suffix)

    @property
    def name(self) -> str:
        """The key that the place has in its parent or, for a whole file, the stem."""
        match pointers.split(self.pointer):
            case ["components", "schemas", name, "schema"]:  # AsyncAPI's multi-format wrapper.
                return name
            case [*_, key]:
                return key
        return self.stem

    def child(self, *tokens: str | int) -> "Origin":
        return Origin(self.file, self.pointer + pointers.join(tokens))

    def __str__(self) -> str:
        return f"{self.file}#{self.pointer}" if self.pointer else self.file


class BrokenCatalog(CatalogError):
    """A fault at a known place in a catalog."""

    def __init__(self, place: str, origin: Origin, message: str) -> None:
        """`place` is the origin with a path that the user can open."""
        super().__init__(place, origin, message)
        self.place, self.origin, self.message = place, origin, message

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


class BrokenRule(BrokenCatalog):
    """A stream rule that is well formed, but cannot be applied."""
