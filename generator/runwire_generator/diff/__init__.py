"""Compares two versions of a catalog, and says whom each change breaks."""

from collections.abc import Iterator

from runwire.bindings.planner import plan_bindings
from runwire.catalog import Catalog
from runwire_generator.diff.changes import BINDINGS, Change
from runwire_generator.diff.edits import Edit, Walker
from runwire_generator.diff.manifest import manifest_changes
from runwire_generator.diff.roots import aligned, root_changes
from runwire_generator.diff.verdicts import judge

__all__ = ["Change", "diff"]


def diff(old: Catalog, new: Catalog) -> list[Change]:
    new = aligned(old, new)
    old_plan, new_plan = plan_bindings(old), plan_bindings(new)
    walker = Walker(old, new, old_plan, new_plan)
    # The same edit turns up under every kind and envelope that uses what it changed.
    grouped: dict[tuple[str, str], list[Edit]] = {}
    for edit in walker.edits():
        grouped.setdefault((edit.id, edit.message), []).append(edit)
    changes = judge(old, new, list(grouped.values()))

    def removed_types() -> Iterator[Change]:
        remaining = {declaration.name for declaration in new_plan.declarations}
        for origin, name in old_plan.by_origin.items():
            if origin.is_shared_type and name not in remaining and name not in walker.renamed:
                place = origin.file.removesuffix(".json")
                yield Change(
                    f"type-removed:{place}", f"the type {name} is removed", breaks=[BINDINGS]
                )

    changes += [*removed_types(), *root_changes(old, new), *manifest_changes(old, new)]
    seen: dict[str, int] = {}
    for change in changes:  # An approval must not cover a second change by accident.
        seen[change.id] = count = seen.get(change.id, 0) + 1
        change.id += f"~{count}" if count > 1 else ""
    return sorted(changes, key=lambda change: (not change.breaks, change.id.partition(":")[2]))
