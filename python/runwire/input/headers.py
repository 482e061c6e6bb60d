"""Decodes only the parts of a line that the stream rules read."""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import repeat
from operator import attrgetter
from typing import Any, Union

import msgspec

from runwire import pointers
from runwire.pointers import FieldPath


class HeaderLayout:
    """The members to decode from an object. Ask for every path, then for the decoder."""

    def __init__(self, **attributes: FieldPath | None) -> None:
        """Give some fields attributes of a fixed name. One without a path is None."""
        self._fixed = attributes
        self._attributes = {p[0]: key for key, p in attributes.items() if p and len(p) == 1}
        self._children = {name: HeaderLayout() for name in self._attributes}
        self._items: HeaderLayout | None = None
        self._lifted = {
            key: attrgetter(self.path(pointers.join(path)))
            for key, path in attributes.items()
            if path and key not in self._attributes.values()
        }

    def path(self, pointer: str) -> str:
        """Return the dotted attributes that lead to a value. No catalog's text is in them."""
        return self._descend(pointer)[0]

    def getter(self, path: FieldPath) -> Callable[[Any], Any]:
        """Return a function from a header to a value, or to None if the way there is no object."""
        steps = self.path(pointers.join(path)).split(".")
        return partial(reduce, lambda value, step: getattr(value, step, None), steps)

    def column(self, path: FieldPath) -> Callable[[list[Any]], list[Any]]:
        """The same for many headers, with `UNSET` where the way there is no object."""
        steps = self.path(pointers.join(path)).split(".")

        def values_in(headers: list[Any]) -> list[Any]:
            values: Iterable[Any] = headers
            for step in steps:
                values = map(getattr, values, repeat(step), repeat(msgspec.UNSET))
            return list(values)

        return values_in

    def items(self, pointer: str) -> "HeaderLayout":
        """Return the layout of the items of the array at `pointer`."""
        layout = self._descend(pointer)[1]
        layout._items = layout._items or HeaderLayout()
        return layout._items

    def decoder(self) -> msgspec.json.Decoder[Any]:
        """Return the decoder. A fixed attribute that is nested costs a call a line."""
        lifted = self._lifted.items()

        def finish(header: Any) -> None:
            for attribute, read in lifted:
                try:
                    setattr(header, attribute, read(header))
                except AttributeError:  # Something on the way is no object.
                    setattr(header, attribute, None)

        methods = {"__post_init__": finish} if lifted else {}
        return msgspec.json.Decoder(self._struct(**methods))

    def _descend(self, pointer: str) -> tuple[str, "HeaderLayout"]:
        layout, dotted = self, []
        for name in pointers.split(pointer):
            dotted.append(layout._attributes.setdefault(name, f"f{len(layout._attributes)}"))
            layout = layout._children.setdefault(name, HeaderLayout())
        return ".".join(dotted), layout

    def _struct(self, **methods: Any) -> Any:
        fields: list[Any] = [
            (self._attributes[name], child._type(), None) for name, child in self._children.items()
        ]
        names = {attribute: name for name, attribute in self._attributes.items()}
        for attribute in self._fixed.keys() - names.keys():
            fields.append((attribute, Any, None))
            names[attribute] = f"runwire: no {attribute} field"
        return msgspec.defstruct("Header", fields, rename=names, namespace=methods, gc=False)

    def _type(self) -> Any:
        """Return a type that any JSON value decodes to: other kinds may use a name otherwise."""
        if not self._children and not self._items:
            return Any
        record = self._struct() if self._children else dict
        array = list[self._items._type()] if self._items else list  # type: ignore[misc]
        return Union[record, array, str, int, float, bool, None]  # noqa: UP007
