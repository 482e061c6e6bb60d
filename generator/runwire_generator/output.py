"""Brings a folder in line with generated files, touching none that a target does not own."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from runwire.errors import RunwireError
from runwire_generator.rendering import mark


@dataclass(frozen=True)
class Output:
    target: str
    folder: Path
    files: Mapping[str, str]

    def differences(self) -> dict[Path, str]:
        """Map each file that is not as it should be to `missing`, `stale` or `left over`."""
        wanted = {self.folder / name: text for name, text in self.files.items()}
        found = {
            path: "left over"
            for path in self._candidates()
            if path not in wanted and self.owns(path)
        }
        for path, text in wanted.items():
            if not os.path.lexists(path):
                found[path] = "missing"
            elif not path.is_file() or path.read_text("utf-8", "replace") != text:
                found[path] = "stale"
        return dict(sorted(found.items()))

    def owns(self, path: Path) -> bool:
        if not path.is_file() or path.is_symlink():
            return False
        with path.open("rb") as file:
            return mark(self.target).encode() in file.readline(200)

    def _candidates(self) -> Iterator[Path]:
        # Bindings are flat, and a subfolder may be another package.
        is_nested = any("/" in name for name in self.files)
        return self.folder.rglob("*.md") if is_nested else self.folder.glob("*")


def write(outputs: list[Output]) -> dict[Path, str]:
    """Apply all the outputs or, if anything is in the way, none. Returns what differed."""
    changes: dict[Path, str] = {}
    texts: dict[Path, str] = {}
    for output in outputs:
        for path, state in output.differences().items():
            if state == "stale" and not output.owns(path):
                raise RunwireError(
                    f"{path}: will not overwrite a file that runwire did not generate"
                )
            changes[path] = state
            if state != "left over":
                texts[path] = output.files[path.relative_to(output.folder).as_posix()]

    staged = {path: path.with_name(f".{path.name}.{os.getpid()}.new") for path in texts}
    try:
        for path, text in texts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path].write_text(text, encoding="utf-8", newline="\n")
        for path in texts:
            staged[path].replace(path)
    finally:
        for path in staged.values():
            if os.path.lexists(path):
                path.unlink()
    for path in changes.keys() - texts.keys():
        path.unlink()
    return changes
