"""Refuses to write through a link, or over a file that is not ours."""

from pathlib import Path

from runwire.errors import RunwireError


def first_link(folder: Path, name: str) -> Path | None:
    """Return a link on the way from a folder to a file in it. The folder may be one itself."""
    steps = Path(name).parts
    ways = (folder.joinpath(*steps[:count]) for count in range(1, len(steps) + 1))
    return next(filter(Path.is_symlink, ways), None)


def refuse_links(folder: Path, name: str) -> None:
    if link := first_link(folder, name):
        raise RunwireError(f"{link}: is a link, which runwire will not write through or replace")


def not_ours(path: Path) -> RunwireError:
    return RunwireError(f"{path}: will not overwrite a file that runwire did not generate")
