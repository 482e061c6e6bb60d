"""What all parts of one diff share: the pairs seen so far, the names of types, and samples."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any

from runwire import pointers
from runwire.bindings.plan.declarations import Alias, Plan, Struct, is_inline_enum
from runwire.catalog import Catalog
from runwire.documents import keywords
from runwire.documents.nodes import Nodes, SchemaNode, reachable
from runwire.documents.origins import Origin
from runwire.model.cases import Case
from runwire.model.schema import cases_of, written_cases
from runwire.samples.sampler import NO_VALUE, Sampler
from runwire_generator.diff.changes import OLD_STREAMS
from runwire_generator.diff.graph import LinkType, PairLink, SchemaEdit, SchemaPair
from runwire_generator.diff.sameness import Sameness

SAME_VALUE = ("$ref", "allOf", *keywords.UNIONS)
"""The keywords that cases are made from."""
_MOST_SUSPECTS = 5


class GeneratedNames:
    """The names of the types in one catalog's bindings."""

    def __init__(self, plan: Plan) -> None:
        # An event of a folder has its kind's origin, and is named with the kinds.
        events = [each for each in plan.events if isinstance(each, Struct) and each.origin.pointer]
        uses = Counter(each.origin for each in events)
        own = {e.origin: e.name for e in events if uses[e.origin] == 1 and not e.open_tag}
        self.by_origin = own | plan.by_origin
        self.taken = {each.name for each in plan.declarations}
        self.aliases = {each.name for each in plan.types if isinstance(each, Alias)}
        self.inline_enums = {each.name for each in plan.types if is_inline_enum(each)}
        """Python and TypeScript spell these out where they are used."""


class Comparison:
    """Grows the graph of pairs on demand, and answers questions that need part of it."""

    def __init__(
        self,
        new: Catalog,
        old_plan: Plan,
        new_plan: Plan,
        compare: Callable[["Comparison", SchemaPair], Iterable[SchemaEdit]],
        *,
        is_lenient: bool,
    ) -> None:
        self.is_lenient = is_lenient
        self.old_names, self.new_names = GeneratedNames(old_plan), GeneratedNames(new_plan)
        self.renamed: set[str] = set()
        """The old names that are gone, and that an edit already accounts for."""
        self.conditions: dict[SchemaNode, str] = {}
        """For a schema under `then` or `else`, the words that say when it applies."""
        self.is_same = Sameness(self.old_names.by_origin, self.new_names.by_origin)
        self.sampler = Sampler()
        self._one_ofs = cache(_one_ofs)
        self._new, self._compare = new, compare
        self._pairs: dict[tuple[object, object], SchemaPair] = {}
        self._is_safe: dict[tuple[SchemaPair, str], bool] = {}

    def still_defines(self, origin: Origin) -> bool:
        """Tell whether a definition of the old catalog is in the new one too, used or not."""
        files = self._new.files
        file = origin.file if origin.file in files.read_so_far else files.source
        if not (file and origin.is_definition and (origin.pointer or file == origin.file)):
            return False
        return bool(pointers.lookup(files.read(file), origin.pointer))

    def is_whole_event(self, nodes: Nodes) -> bool:
        return nodes == (self._new.main_envelope.schema,)

    def one_ofs(self, nodes: Nodes) -> list[Origin]:
        """Return where the `oneOf`s are that apply to a value itself."""
        return list(dict.fromkeys(origin for node in nodes for origin in self._one_ofs(node)))

    def is_unchanged(self, writer: Nodes, reader: Nodes, whom: str) -> bool:
        return self.is_same(writer, reader) if whom == OLD_STREAMS else self.is_same(reader, writer)

    def pair(self, old: Nodes | Case, new: Nodes | Case) -> SchemaPair:
        """Each pair is compared once, however many paths lead to it."""
        if (old, new) not in self._pairs:
            was, now = (tuple(s.flat) if isinstance(s, Case) else s for s in (old, new))
            # A case has lost the `allOf` that tells what `unevaluatedProperties` sees.
            wholes = (tuple(n.whole for n in side if _has_unevaluated(n)) for side in (was, now))
            is_same = self.is_same(was, now) and self.is_same(*wholes)
            self._pairs[old, new] = SchemaPair(old, new, is_compared=is_same)
        return self._pairs[old, new]

    def link(
        self,
        outer: SchemaPair,
        old: Nodes | Case,
        new: Nodes | Case,
        how: LinkType,
        key: str | int = "",
    ) -> None:
        outer.inner.append(PairLink(outer, self.pair(old, new), how, key))

    def below(
        self, roots: Iterable[SchemaPair], skip: Callable[[SchemaPair], bool] = lambda _: False
    ) -> Iterator[SchemaPair]:
        """Compare some pairs and all inside them, nearest first."""
        found = list(dict.fromkeys(roots))
        seen = set(found)
        for pair in found:
            if not pair.is_compared:
                pair.edits = list(self._compare(self, pair))
                pair.is_compared = True
            yield pair
            for link in pair.inner:
                if link.inner not in seen and not skip(link.inner):
                    seen.add(link.inner)
                    found.append(link.inner)

    def reads(self, writer: Nodes | Case, reader: Nodes | Case, whom: str) -> bool:
        """Tell whether a reader is sure to take whatever a writer writes."""
        if not isinstance(reader, Case) and not any(node.asserting for node in reader):
            return True
        root = self.pair(writer, reader) if whom == OLD_STREAMS else self.pair(reader, writer)
        if (root, whom) in self._is_safe:
            return self._is_safe[root, whom]
        self._is_safe[root, whom] = False  # While it is being asked, nothing is sure.
        seen = []
        for pair in self.below([root], lambda each: self._is_safe.get((each, whom), False)):
            seen.append(pair)
            for edit in pair.edits:
                if whom in edit.suspects and edit.suspects[whom]() is not None:
                    return False
        self._is_safe |= {(pair, whom): True for pair in seen}
        return True

    def some(self, case: Case) -> Iterator[Any]:
        """Yield a small value, and then a full one."""
        for full in (False, True):
            if (value := self.sampler.of(case, full=full)) is not NO_VALUE:
                yield value

    def refused(self, writer: Nodes, reader: Nodes) -> Iterator[Any]:
        """Yield a few values of the writer's that the reader refuses."""
        bounds = [limit.schema for case in cases_of(reader) for _, limit in case.limits]
        values = (v for case in written_cases(writer) for v in self.sampler.values(case, bounds))
        return islice((v for v in values if not self.sampler.fits(reader, v)), _MOST_SUSPECTS)


def _one_ofs(node: SchemaNode) -> list[Origin]:
    return [n.origin for n in reachable([node], SAME_VALUE) if len(n.branches("oneOf")) > 1]


def _has_unevaluated(node: SchemaNode) -> bool:
    return "unevaluatedProperties" in node.schema or "unevaluatedItems" in node.schema
