"""Wraps each event, whole, in a CloudEvent."""

from collections.abc import Iterable, Iterator
from urllib.parse import quote

from runwire import pointers
from runwire.bindings.codec import dump
from runwire.catalog.validators import is_time
from runwire.conversion.ids import Ids
from runwire.reading import Line


def to_cloudevents(lines: Iterable[Line]) -> Iterator[bytes]:
    ids = Ids()
    run = ""
    for line in lines:
        catalog, envelope = line.format
        ids.absorb(line.text)
        if isinstance(stated := pointers.field_at(line.value, envelope.rules.run), str):
            run = "/" + quote(stated, safe="", errors="surrogatepass")
        time = pointers.field_at(line.value, envelope.time)
        kind = catalog.kind_of(envelope, line.value)
        yield dump(
            {
                "specversion": "1.0",
                "id": ids.new(),
                "source": f"/{catalog.name}{run}",
                "type": ".".join(filter(None, ("runwire", catalog.name, kind))),
                **({"time": time} if is_time(time) else {}),
                "datacontenttype": "application/json",
                "data": line.value,
            }
        )
