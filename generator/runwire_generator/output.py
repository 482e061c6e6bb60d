"""Brings a folder in line with generated files, touching none that a target does not own."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from runwire.errors import RunwireError
from runwire.paths import resolved
from runwire.replacing import replace_all
from runwire_generator.files import first_link, not_ours, refuse_links
from runwire_generator.projects import SCHEMA_FILE, Project, VersionFinding, check_version
from runwire_generator.rendering import mark

_ROOT_PAGE = "rules.md"
"""A reference has this page at its top, and in no catalog's folder."""


@dataclass(frozen=True)
class GeneratedFiles:
    """The files of one target, by their paths in its folder. Nothing is written yet."""

    target: str
    folder: Path
    files: Mapping[str, str]
    notes: Sequence[str] = ()
    """What the user should know, such as where a type is plain JSON."""
    project: Project = field(default_factory=lambda: Project("", {}))
    """Its files are written only where they are missing."""

    def version_findings(self) -> dict[Path, VersionFinding]:
        """Return the project files whose version is behind the catalog's, or is not known."""
        found = {}
        for name, file in self.project.files.items():
            path = self.folder / name
            if os.path.lexists(path) and (finding := check_version(file, path)):
                found[path] = finding
        return found

    def text_of(self, name: str) -> str:
        return self.files[name] if name in self.files else self.project.files[name].text

    def differences(self) -> dict[Path, str]:
        """Map each file that is not as it should be to `missing`, `stale` or `left over`."""
        self._refuse_old_name()
        wanted = {self.folder / name: text for name, text in self.files.items()}
        found = dict.fromkeys(self._left_over(), "left over")
        for path, text in wanted.items():
            if not os.path.lexists(path):
                found[path] = "missing"
            elif not path.is_file() or path.read_text("utf-8", "replace") != text:
                found[path] = "stale"
        for name in self.project.files:
            if not os.path.lexists(self.folder / name):
                found[self.folder / name] = "missing"
        return {path: found[path] for path in sorted(found, key=Path.as_posix)}

    def owns(self, path: Path) -> bool:
        """Tell whether the first line of a file is the mark, in a comment and by itself."""
        if not path.is_file() or path.is_symlink():
            return False
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            first = file.readline(200).rstrip()
        if first == f'{{"$comment": "{mark(self.target)}",':  # JSON has no other comments.
            return True
        return bool(re.fullmatch(f"(#|//|<!--) {re.escape(mark(self.target))}( -->)?", first))

    def refuse_obstacles(self, name: str) -> None:
        refuse_links(self.folder, name)
        if os.path.lexists(path := self.folder / name) and not self.owns(path):
            raise not_ours(path)
        if "/" in name and self.owns((inner := self.folder / name.split("/")[0]) / _ROOT_PAGE):
            raise RunwireError(f"{inner}: holds another reference; give one of them another place")

    def _refuse_old_name(self) -> None:
        """The project's own files still name the old folder, so it would build the old code."""
        source = self.folder / self.project.source_folder
        if "/" not in self.project.source_folder:
            return
        for schema in source.parent.glob(f"*/{SCHEMA_FILE}"):
            if self.owns(schema) and not (source.exists() and source.samefile(schema.parent)):
                raise RunwireError(
                    f"{schema.parent}: has this project's code under another name; "
                    "change the name in the project's own files, and remove this folder"
                )

    def _left_over(self) -> Iterator[Path]:
        # Where case makes no difference, an old name can be the very file that is wanted.
        by_lower = {name.lower(): self.folder / name for name in self.files}
        for path in filter(self.owns, self._candidates()):
            twin = by_lower.get(path.relative_to(self.folder).as_posix().lower())
            if not (twin and twin.exists() and twin.samefile(path)):
                yield path

    def _candidates(self) -> Iterator[Path]:
        """Yield only what this target could have written: a subfolder may be another's."""
        source = self.project.source_folder
        if not resolved(self.folder / source).is_dir() or first_link(self.folder, source):
            return
        suffixes = {Path(name).suffix for name in self.files}
        for path in (self.folder / source).iterdir():
            if "".join(path.suffixes) in suffixes:  # Unlike a copy, such as types.ts.orig.
                yield path
            is_catalog = _is_folder(path) and not self.owns(path / _ROOT_PAGE)
            if _ROOT_PAGE in self.files and is_catalog:
                yield from (path / "index.md", path / "types.md")
                if _is_folder(path / "kinds"):
                    yield from (path / "kinds").glob("*.md")


def write(outputs: list[GeneratedFiles]) -> dict[Path, str]:
    """Apply all the outputs or, if anything is in the way, none. Returns what differed."""
    _refuse_overlap(outputs)
    changes: dict[Path, str] = {}
    contents: dict[Path, list[bytes]] = {}
    for output in outputs:
        for path, state in output.differences().items():
            changes[path] = state
            if state != "left over":
                name = path.relative_to(output.folder).as_posix()
                output.refuse_obstacles(name)
                contents[path] = [output.text_of(name).encode()]
    replace_all(contents)
    for path in changes.keys() - contents.keys():
        path.unlink()
    return changes


def _refuse_overlap(outputs: list[GeneratedFiles]) -> None:
    writers: dict[str, GeneratedFiles] = {}
    for output in outputs:
        folder = resolved(output.folder)
        for name in (*output.files, *output.project.files):
            if writers.setdefault((folder / name).as_posix().lower(), output) is not output:
                raise RunwireError(f"{output.folder / name}: two targets would write this file")


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
