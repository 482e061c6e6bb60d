"""What the comparisons of one diff share: the pairs seen so far, and samples."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from runwire import pointers
from runwire.bindings.plan.declarations import Alias, Plan, Struct, is_inline_enum
from runwire.catalog import Catalog
from runwire.documents.nodes import SchemaNode
from runwire.documents.origins import Origin
from runwire.model.options import Case, Nodes, cases_of, written_cases
from runwire_generator.diff.changes import OLD_READERS, OLD_STREAMS
from runwire_generator.diff.graph import PairLink, SchemaEdit, SchemaPair
from runwire_generator.diff.sameness import Sameness
from runwire_generator.samples.sampler import NO_VALUE, Sampler

_MOST_SUSPECTS = 5


class Comparison:
    def __init__(
        self,
        new: Catalog,
        plans: tuple[Plan, Plan],
        compare: Callable[["Comparison", SchemaPair], Iterable[SchemaEdit]],
        *,
        is_lenient: bool,
    ) -> None:
        self._new, self.is_lenient = new, is_lenient
        self.names = [_names(plan) for plan in plans]
        """Of the types in bindings, old and new, by where their schemas are."""
        self.taken = [{each.name for each in plan.declarations} for plan in plans]
        self.aliases = {d.name for plan in plans for d in plan.types if isinstance(d, Alias)}
        inline = [{d.name for d in p.types if is_inline_enum(d)} for p in plans]
        self.inlined = inline[1] - inline[0]
        """The enums that Python and TypeScript now spell out where they are used."""
        self.renamed: set[str] = set()
        self.conditions: dict[SchemaNode, str] = {}
        """For a schema under `then` or `else`, the words that say when it applies."""
        self.is_same, self.sampler = Sameness(*self.names), Sampler()
        self._compare = compare
        self._pairs: dict[tuple[object, object], SchemaPair] = {}
        self._is_safe: dict[tuple[SchemaPair, str], bool] = {}

    def still_defines(self, origin: Origin) -> bool:
        """Tell whether a definition of the old catalog is in the new one too, used or not."""
        files = self._new.files
        file = origin.file if origin.file in files.read_so_far else files.source
        is_there = file and (origin.pointer or file == origin.file) and origin.is_definition
        return bool(file and is_there and pointers.lookup(files.read(file), origin.pointer))

    def is_whole_event(self, nodes: Nodes) -> bool:
        return nodes == (self._new.main_envelope.schema,)

    def pair(self, old: Nodes | Case, new: Nodes | Case) -> SchemaPair:
        """Each pair is compared once, however many ways lead to it."""
        if (old, new) not in self._pairs:
            was, now = ((*side.flat,) if isinstance(side, Case) else side for side in (old, new))
            self._pairs[old, new] = SchemaPair(old, new, is_compared=self.is_same(was, now))
        return self._pairs[old, new]

    def link(
        self, outer: SchemaPair, old: Nodes | Case, new: Nodes | Case, how: str, key: str | int = ""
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

    def reads(self, writer: Nodes | Case, reader: Nodes | Case, is_writer_old: bool) -> bool:
        """Tell whether a reader is sure to take whatever a writer writes."""
        if not isinstance(reader, Case) and not any(node.asserting for node in reader):
            return True
        whom = OLD_STREAMS if is_writer_old else OLD_READERS
        root = self.pair(writer, reader) if is_writer_old else self.pair(reader, writer)
        if (root, whom) not in self._is_safe:
            self._is_safe[root, whom] = False  # While it is being asked, nothing is sure.
            seen = []
            for pair in self.below([root], lambda each: self._is_safe.get((each, whom), False)):
                seen.append(pair)
                suspects = (
                    edit.suspects.get(whom) for edit in pair.edits if not edit.needs_witness
                )
                if any(find and find() is not None for find in suspects):
                    return False
            self._is_safe |= {(pair, whom): True for pair in seen}
        return self._is_safe[root, whom]

    def some(self, case: Case) -> Iterator[Any]:
        """Yield a small value, and then a full one."""
        for full in (False, True):
            if (value := self.sampler.of(case, full=full)) is not NO_VALUE:
                yield value

    def refused(self, writer: Nodes, reader: Nodes) -> Iterator[Any]:
        bounds = [limit.schema for each in cases_of(reader) for _, limit in each.limits]
        values = (v for each in written_cases(writer) for v in self.sampler.values(each, bounds))
        return islice((v for v in values if not self.sampler.fits(reader, v)), _MOST_SUSPECTS)


def _names(plan: Plan) -> Mapping[Origin, str]:
    """An event of a folder has its kind's origin, and is named with the kinds."""
    events = [each for each in plan.events if isinstance(each, Struct) and each.origin.pointer]
    uses = Counter(each.origin for each in events)
    own = {
        each.origin: each.name for each in events if uses[each.origin] == 1 and not each.open_tag
    }
    return own | plan.by_origin
