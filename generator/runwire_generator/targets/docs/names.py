"""What each language's bindings call the kinds and types of a catalog."""

from runwire.bindings.plan import naming
from runwire.catalog import Catalog, Kind
from runwire.documents.bundle import definition_name
from runwire.documents.origins import Origin
from runwire_generator import targets
from runwire_generator.markdown import code
from runwire_generator.targets.docs.layout import Row, Table

_LANGUAGES: dict[str, targets.Language] = {
    "Python": "python",
    "TypeScript": "typescript",
    "Go": "go",
    "Rust": "rust",
}
_MOST_CLASSES = 12


class Names:
    """Looks a kind or a type up in the plan of each language."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._plans = {label: targets.plan(name, catalog) for label, name in _LANGUAGES.items()}
        self._by_origin = {
            label: {d.origin: d.name for d in plan.events if d.origin.is_definition}
            | plan.by_origin
            for label, plan in self._plans.items()
        }

    def stem(self, origin: Origin) -> str:
        return definition_name(origin, with_file=origin.file != self._catalog.files.source)

    def heading(self, origin: Origin) -> str:
        """A type of the user's own file goes by the name that it has there."""
        if self._catalog.has_source:
            return self.stem(origin) if not origin.pointer else origin.pointer.rpartition("/")[2]
        return self._by_origin["Python"].get(origin) or naming.type_name(self.stem(origin))

    def of_type(self, origin: Origin) -> str:
        languages: dict[str, list[str]] = {}
        for label, names in self._by_origin.items():
            if origin in names:
                languages.setdefault(names[origin], []).append(label)
        if list(languages) in ([], [self.heading(origin)]):
            return ""
        said = (f"{code(name)} ({', '.join(labels)})" for name, labels in languages.items())
        return f"In bindings: {'; '.join(said)}."

    def of_kind(self, kind: Kind) -> Table:
        envelopes = list(self._catalog.envelopes)
        rows = []
        for index, envelope in enumerate(envelopes):
            classes = {
                label: [each.name for each in plan.groups[index].by_kind[kind.name]]
                for label, plan in self._plans.items()
            }
            if 0 < len(classes["Python"]) <= _MOST_CLASSES:
                cells = [
                    ", ".join(f"`*{name}`" if label == "Go" else f"`{name}`" for name in names)
                    for label, names in classes.items()
                ]
                rows.append([f"Event, {envelope}" if len(envelopes) > 1 else "Event", *cells])
        payloads = [names.get(kind.origin) for names in self._by_origin.values()]
        if self._catalog.main_envelope.body and all(payloads):
            rows.append(["Payload", *(f"`{name}`" for name in payloads)])
        by_language = zip(*(row[1:] for row in rows), strict=True)
        return Table(
            ["Language", *(f"{row[0]} type" if "," not in row[0] else row[0] for row in rows)],
            [
                Row([label, *cells], is_plain=True)
                for label, cells in zip(_LANGUAGES, by_language, strict=False)
            ],
        )
