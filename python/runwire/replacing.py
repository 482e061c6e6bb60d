"""Writes files so that a failure leaves the old ones whole."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from runwire.errors import RunwireError


@contextmanager
def replacement(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Give a new file beside a path, which takes its place if the block ends without an error."""
    if path.exists() and not path.is_file():
        raise RunwireError(f"{path}: is no regular file, so runwire will not replace it")
    beside = path.with_name(f".runwire.{os.urandom(8).hex()}.new")
    try:
        with open(beside, "xb", opener=partial(os.open, mode=mode)) as file:
            yield file
        beside.replace(path)
    finally:
        beside.unlink(missing_ok=True)


def replace_all(contents: Mapping[Path, Iterable[bytes]]) -> None:
    """Write each file beside its place, and move them in once all are whole."""
    with ExitStack() as replacements:
        for path, pieces in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacements.enter_context(replacement(path)) as file:
                file.writelines(pieces)
