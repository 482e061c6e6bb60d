"""Turns whatever a block of lines holds into events, each with its line in the real file.

A block of plain JSON Lines never comes here. In any other, each line loses its terminal escapes
and its prefix, and is then one of these:

    {"type": ...}           an event
    data: {"type": ...}     a server-sent event, which can have several such lines
    [ or {                  the start of an array or an indented document, for the splitter
    anything else           noise or damage, from which events may be salvaged

`forms` says which of these are believed, and `server_events` reads the second.
"""

import codecs
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager
from typing import TypeAlias

import msgspec

from runwire.input import noise, server_sent, syntax
from runwire.input.blocks import ARRAY, Block, Fragment, Unreadable, starts_afresh, too_long
from runwire.input.formats import Format
from runwire.input.forms import ARRAY_FORM, INDENTED, PREFIXED, SERVER_SENT, FormsSeen
from runwire.input.items import (
    BadRecord,
    FileBoundary,
    Form,
    FramingFault,
    Lines,
    Pause,
    SameLine,
    Sentinel,
)
from runwire.input.noise import Role
from runwire.input.partial_lines import Joined, PartialLines
from runwire.input.prefixes import RUNNER_MARKS, split_prefix, split_prefixes
from runwire.input.server_events import EventData, Found, ServerEventReader
from runwire.input.splitter import Splitter, array_items, indented_object
from runwire.text.patterns import on_first_use

Item: TypeAlias = Lines | BadRecord | Form | Pause | Sentinel | FramingFault

OBJECT = frozenset({"object"})

_MARKED_FIELDS = (codecs.BOM_UTF8 + b"data:", codecs.BOM_UTF8 + b"event:")
_LIKE_A_FIELD = on_first_use(rb"[\w-]+:[^{]*$")


class Framer:
    """Is fed the blocks of one stream, and keeps what an event on several lines needs."""

    def __init__(
        self,
        role_of: Callable[[bytes], Role],
        limit: int,
        types: Set[str],
        format: Format | None = None,
    ) -> None:
        """`types` are the JSON types that an event can have. `format` may have a framing."""
        self.line = 0
        """How many lines have been read to their end."""
        self._role_of, self._limit, self._types = role_of, limit, types
        self._splitter = Splitter(limit)
        self._items: list[Item] = []
        self._was_fed = False
        """Until then all lines were plain, as in most of the thousands of logs in a home."""
        self._is_mid_line = self._is_mid_data = False
        self._seen = FormsSeen(role_of)
        self._form: str | None = None
        """That of the line at hand."""
        self._channel = b""
        self._fields: list[int] = []
        """Lines like the fields of a server-sent event, while no event of that form has come."""
        self._server = ServerEventReader(limit, format)
        self._is_server_sent = False
        """Whether the latest event was."""
        self._name: bytes | None = None
        """That of the server-sent event at hand."""
        self._latest_event = 0
        self._partial_lines = PartialLines(limit)
        self._file = 0
        self._lines_by_file: dict[int, int] = {}
        self._end_of_old_file: int | None = None
        """After a rotation and until the new file's first line, the old one's last line."""

    @property
    def is_holding(self) -> bool:
        """Whether the next lines mean something only together with earlier ones."""
        is_undecided = self._splitter.in_array or bool(self._fields) or self._is_mid_line
        return is_undecided or self.is_mid_event

    @property
    def is_mid_event(self) -> bool:
        has_data = self._server.event.has_data
        return self._splitter.depth > 0 or has_data or self._partial_lines.is_holding

    @property
    def has_array(self) -> bool:
        return ARRAY_FORM in self._seen.proven

    def may_be_plain(self, block: bytes) -> bool:
        """Tell whether it is worth a reader's while to try the next block as JSON Lines."""
        if not self._was_fed:
            return True
        return not self.is_holding and (not self._is_server_sent or block.startswith(b"{"))

    def skip(self, block: bytes, count: int) -> range:
        """Take note of plain lines that a reader has dealt with, and return their numbers."""
        self._seen.note_later(block)
        self._is_server_sent = False
        self.line += count
        self._latest_event = self.line
        return range(self.line - count + 1, self.line + 1)

    def feed(self, block: Block) -> list[Item]:
        self._was_fed = True
        self._seen.catch_up()
        if self._end_of_old_file is not None and isinstance(block, bytes | Fragment):
            self._begin_new_file(block if isinstance(block, bytes) else block.text)
        match block:
            case bytes():
                if not self._take_prefixed(block):
                    self._take_all(block)
            case Fragment(text, is_last=False):
                unmarked = text if self._is_mid_line else text.removeprefix(codecs.BOM_UTF8)
                self._split(self._after_items(unmarked), goes_on=True)
                self._is_mid_line = True
            case Fragment(text):
                self._take(text, is_last=True)
                self.line += 1
            case Unreadable():
                self._splitter.reset()
                self.line += 1
                if self._server.event.has_data and block.rule == "line-too-long":
                    self._server.event.give_up()
                else:
                    self._items.append(BadRecord(self.line, *block))
            case Pause():
                if syntax.is_object(bytes(self._server.event.data)):
                    self._add(self._server.end_event())  # Its blank line may never come.
                self._items.append(block)
            case SameLine():
                self.line -= 1
                self._is_mid_data = self._server.event.has_data
                if not self._splitter.is_busy and not self._is_mid_data:
                    self._bad("not-json", "more follows the event on its line", is_noise=True)
            case FileBoundary():
                self._switch_to(block.file)
        items, self._items = self._items, []
        return items

    def finish(self) -> list[Item]:
        if not self._was_fed:
            return []
        for joined in self._partial_lines.finish():
            self._take_joined(joined, is_last=True)
        self._add(self._server.end_event())
        self._add(self._server.finish(self._latest_event))
        self._release_fields()
        if self._splitter.is_busy:
            what = "array" if self._splitter.in_array else "document"
            line = self._splitter.line if self._splitter.depth else self.line + self._is_mid_line
            message = f"the {what} is cut off"
            if self._splitter.in_array and self._splitter.depth and self._splitter.ends_as_array:
                message += ", or an event in it is torn and hides all that follow"
            self._items.append(BadRecord(line, "truncated-line", message))
        return self._items

    def _switch_to(self, file: int) -> None:
        self._lines_by_file[self._file] = self.line
        is_new = file not in self._lines_by_file
        is_unfinished = self.is_mid_event or self._splitter.in_array
        self._end_of_old_file = self.line if is_new and is_unfinished else None
        self._file, self.line = file, self._lines_by_file.get(file, 0)

    def _begin_new_file(self, text: bytes) -> None:
        """Give up on what the old file left unfinished, unless the new one goes on with it."""
        assert self._end_of_old_file is not None
        last_line, self._end_of_old_file = self._end_of_old_file, None
        first_line = text.partition(b"\n")[0]
        awaits_item = self._splitter.in_array and not self._splitter.depth
        if starts_afresh(first_line) and not (awaits_item and first_line.startswith(b"{")):
            with self._at_line(last_line + 1):
                self.finish()
            self._splitter.reset()
            self._is_mid_line = self._is_mid_data = False

    @contextmanager
    def _at_line(self, line: int) -> Iterator[None]:
        """Take something that began on an earlier line as if that were the line at hand."""
        latest, self.line = self.line, line - 1
        yield
        self.line = latest

    def _take_prefixed(self, block: bytes) -> bool:
        """Take a block in one step if each line is an object behind a prefix."""
        found = PREFIXED in self._seen.proven and not self.is_holding and split_prefixes(block)
        if not found:
            return False
        rests = b"\n".join([*found.rests, b""])
        if not syntax.decoded_if(syntax.are_objects, syntax.skip_lines, rests):
            return False
        lines = range(self.line + 1, self.line + 1 + len(found.rests))
        self._items.append(Lines(found.rests, list(lines), channels=found.services))
        self.line = lines[-1]
        return True

    def _after_items(self, fragment: bytes) -> bytes:
        """Take the whole items in a part of a long line in one step, and return the rest."""
        splitter = self._splitter
        if not (splitter.in_array and self.has_array and splitter.size <= len(fragment)):
            return fragment
        text = splitter.held + fragment
        if not (end := self._take_items(text, 0)):
            return fragment
        splitter.drop_object()
        return text[end:]

    def _take_items(self, text: bytes, start: int) -> int:
        """Return where the items that were taken end."""
        if len(text) > self._limit or not (found := array_items(text, start)):
            return start
        self._items.append(Lines(found.texts, [self.line + 1 + n for n in found.newlines]))
        self.line += text.count(b"\n", start, found.end)
        return found.end

    def _take_server_sent(self, block: bytes) -> None:
        """Take the plain events of a block many at a time, and any other lines one by one."""
        for stretch in server_sent.stretches_of(block):
            texts = None
            if stretch.data and self._is_between_server_events:
                texts = self._server.data_reader.event_texts(stretch.names, stretch.data)
            if texts:
                lines = stretch.line_numbers(self.line)
                self._items.append(Lines(texts, lines, names=list(stretch.names)))
                self.line = lines[-1]
            else:
                self._take_all(b"".join(stretch.pieces), may_be_server_sent=False)

    @property
    def _is_between_server_events(self) -> bool:
        is_expected = self._is_server_sent and SERVER_SENT in self._seen.proven
        return is_expected and self._server.is_between_events and not self.is_holding

    def _take_all(self, block: bytes, *, may_be_server_sent: bool = True) -> None:
        at, may_be_indented, may_be_items = 0, True, True
        while at < len(block):
            if may_be_server_sent and self._is_between_server_events:
                self._take_server_sent(block[at:])
                return
            if may_be_items and self._splitter.in_array and self._awaits_document:
                at, may_be_items = self._take_items(block, at), False
            end = block.index(b"\n", at)
            if (
                may_be_indented
                and block.endswith((b"{", b"{\r"), at, end)
                and self._awaits_document
            ):
                if found := indented_object(block, at, self._limit):
                    self._form = self._document_form
                    self._event(found.text, self.line + 1)
                    self.line += block.count(b"\n", at, found.end)
                    at = found.end
                    continue
                may_be_indented = False  # To search again for each brace would be quadratic.
            self._take(block[at:end])
            self.line += 1
            at = end + 1

    @property
    def _awaits_document(self) -> bool:
        is_busy = self.is_mid_event or self._is_mid_line
        return not is_busy and self._document_form in self._seen.proven

    @property
    def _document_form(self) -> str:
        return ARRAY_FORM if self._splitter.in_array else INDENTED

    def _take(self, line: bytes, is_last: bool = False) -> None:
        self._form, self._channel = None, b""
        if self._is_mid_line:
            self._is_mid_line = False
            self._split(line, is_last=is_last)
            return
        if self._is_mid_data:
            self._is_mid_data = False
            self._server.event.extend_line(line)
            return
        if not self.is_holding and syntax.is_object(line):
            self._event(line, self.line + 1)
            return
        joined = self._partial_lines.feed(line, self.line + 1)
        if joined and joined.text is line:
            self._take_whole(line, is_last)
        elif joined:
            self._take_joined(joined, is_last)

    def _take_joined(self, joined: Joined, is_last: bool) -> None:
        if joined.text is None:
            self._items.append(BadRecord(joined.line, *too_long(self._limit)))
        else:
            with self._at_line(joined.line):
                self._take_whole(joined.text, is_last)

    def _take_whole(self, line: bytes, is_last: bool) -> None:
        marked = line.removeprefix(codecs.BOM_UTF8).removesuffix(b"\r")
        text = noise.without_escapes(marked)
        if line.startswith(_MARKED_FIELDS) and self.line == 0:
            message = "a client that does not skip the byte order mark loses this line"
            self._items.append(FramingFault(1, "byte-order-mark", message))
        earlier = len(self._items)
        # A lone CR ends a line too: a spinner writes one before the next line takes its place.
        *ended, last = text.rstrip(b"\r").split(b"\r")
        for each in ended:
            self._unwrap(each, is_last=False)
        self._unwrap(last, is_last)
        if text.endswith(b"\r"):  # A blank line, by the rules of server-sent events.
            self._add(self._server.take_blank_line())
        if BadRecord in map(type, self._items[earlier:]):
            return
        if len(text) != len(marked):
            self._bad("not-json", "terminal escape codes", is_noise=True)
        elif any(ended) and last.strip() and not self._seen.proven:
            message = "lines end in CR alone; JSON Lines needs LF or CRLF"
            self._bad("not-json", message, is_noise=True)

    def _unwrap(self, text: bytes, is_last: bool) -> None:
        self._form, self._channel = None, b""
        if (split := split_prefix(text)) and self._seen.admits(PREFIXED, split[1]):
            (self._channel, text), self._form = split, PREFIXED
            if text.startswith(RUNNER_MARKS):
                return
        field = None if self._splitter.is_busy else server_sent.known_field(text)
        if not text:
            self._add(self._server.take_blank_line())
        elif field and self._seen.admits(SERVER_SENT, field.value):
            self._server.is_from_log |= self._form == PREFIXED
            self._server_field(field)
        elif self._is_unknown_field(text):
            if not self._server.is_from_log and syntax.is_object(text.partition(b":")[2].strip()):
                message = 'the field that holds this JSON is not "data:", so a client drops it'
                self._items.append(FramingFault(self.line + 1, "stray-line", message))
            self._server_field(server_sent.FieldLine(b"", b""))
        else:
            self._add(self._server.end_event())
            self._content(text, self.line + 1, is_last)

    def _is_unknown_field(self, text: bytes) -> bool:
        """Among server-sent events any line is a field. But JSON there may be a lost event."""
        if self._splitter.is_busy:
            return False
        if not (self._is_server_sent or self._server.event.has_data):
            return not self._seen.has_events and bool(_LIKE_A_FIELD.match(text))
        name, _, value = text.partition(b":")
        is_json = b'"' in name or b"{" in name or name.lstrip().startswith(b"[")
        _, brace, rest = value.partition(b"{")
        return not is_json and not self._is_event(brace + rest)

    def _is_event(self, text: bytes) -> bool:
        return syntax.is_object(text) and self._role_of(text) is not None

    def _server_field(self, field: server_sent.FieldLine) -> None:
        self._add(self._server.take_field(field, self.line + 1, self._is_event))
        if field.name != b"data" and not self._seen.has_events:
            self._fields.append(self.line + 1)

    def _add(self, found: Iterable[Found]) -> None:
        for each in found:
            if isinstance(each, EventData):
                self._server_content(each)
                continue
            if isinstance(each, Sentinel):
                self._fields = []
            self._items.append(each)

    def _server_content(self, data: EventData) -> None:
        form, self._form, self._name = self._form, SERVER_SENT, data.name
        with self._at_line(data.line):
            self._content(data.text, data.line, is_last=False)
            if self._splitter.is_busy:  # Or it would take the next events for its own.
                self._splitter.reset()
                self._bad("not-json", "the data of the event is cut off", is_noise=False)
        self._form, self._name, self._is_server_sent = form, None, True

    def _release_fields(self) -> None:
        """Lines that looked like fields of server-sent events were log lines after all."""
        message = "plain text, such as a log line, among the events"
        self._items += [
            BadRecord(line, "not-json", message, is_noise=True) for line in self._fields
        ]
        self._fields = []

    def _content(self, text: bytes, line: int, is_last: bool) -> None:
        if self._splitter.depth and syntax.is_object(text.rstrip(b", ")):
            self._abandon_document()
        if not self._splitter.is_busy and noise.is_banner_before_brace(text):
            self._bad("not-json", "text before the object", is_noise=True)
            text = b"{"
        is_array = text.strip() == b"[" or bool(ARRAY.match(text))
        if (
            self._splitter.is_busy
            or text.strip() == b"{"
            or (is_array and "array" not in self._types)
        ):
            self._split(text, is_last=is_last)
            return
        try:
            found = syntax.object_line(text, any_value=bool(self._types - OBJECT), is_last=is_last)
        except syntax.BadLine as bad:
            if is_array:
                self._split(text, is_last=is_last)
            else:
                self._salvage(text, line, bad)
        else:
            if found:
                self._event(found.text, line, text if found.had_lone_surrogate else None)

    def _split(self, text: bytes, *, goes_on: bool = False, is_last: bool = False) -> None:
        splitter, form = self._splitter, self._form
        for whole, line in splitter.feed(text, self.line + 1):
            self._form = self._document_form
            if whole is None:
                self._items.append(BadRecord(line, *too_long(self._limit)))
            else:
                self._document(whole, line)
        self._form = form
        if splitter.rest:
            message = "text beside a document"
            if splitter.in_array:
                message = "something other than an object in the array"
            is_damage = noise.has_key(splitter.rest) or goes_on
            self._bad("not-json", message, is_noise=not is_damage)
            is_likely = self._seen.is_likely(ARRAY_FORM)
            splitter.in_array &= is_likely and not splitter.rest.rstrip().endswith(b"]")
        elif splitter.in_string and not (goes_on or is_last):  # `finish` reports a cut.
            self._abandon_document()

    def _document(self, text: bytes, line: int) -> None:
        try:
            found = syntax.object_line(text)
        except syntax.BadLine as bad:
            is_noise = not noise.has_key(text)
            self._items.append(BadRecord(line, bad.rule, bad.message, is_noise=is_noise))
            return
        assert found
        if not self._seen.is_likely(self._form):
            role = self._role_of(found.text)
            if role is None:
                message = "a JSON document that is no event, such as a logged error"
                self._items.append(BadRecord(line, "not-json", message, is_noise=True))
                return
            if role != "start" and self._form == ARRAY_FORM:
                message = "an array of events among lines that each hold one"
                self._items.append(BadRecord(line, "not-json", message, is_noise=True))
                self._form = None
        compact = msgspec.json.format(found.text, indent=-1)
        self._event(compact, line, text if found.had_lone_surrogate else None)

    def _abandon_document(self) -> None:
        splitter = self._splitter
        message = "an object that does not end where it should"
        is_noise = not splitter.in_string and not noise.has_key(splitter.held)
        self._items.append(BadRecord(splitter.line, "not-json", message, is_noise=is_noise))
        splitter.drop_object()

    def _salvage(self, text: bytes, line: int, bad: syntax.BadLine) -> None:
        objects, is_damaged = noise.Salvage([], True)
        if bad.rule == "not-json":
            is_first = not self._seen.has_events
            objects, is_damaged = noise.salvage(text, self._role_of, is_first=is_first)
        events = []
        for each in objects:
            try:
                events.append((syntax.object_line(each), each))
            except syntax.BadLine:
                is_damaged = True
        if not objects and (split := split_prefix(text)) and syntax.is_object(split[1]):
            # Among plain lines this may be a quotation, or the only trace of another run.
            is_damaged |= self._role_of(split[1]) == "end"
        self._items.append(BadRecord(line, bad.rule, bad.message, bad.detail, not is_damaged))
        for found, original in events:
            if found:
                self._event(found.text, line, original if found.had_lone_surrogate else None)

    def _bad(self, rule: str, message: str, *, is_noise: bool) -> None:
        self._items.append(BadRecord(self.line + 1, rule, message, is_noise=is_noise))

    def _event(self, text: bytes, line: int, original: bytes | None = None) -> None:
        self._is_server_sent = self._form == SERVER_SENT
        if self._is_server_sent:
            self._fields = []
        elif self._fields:
            self._release_fields()
        had_form = bool(self._seen.proven)
        self._seen.note(self._form, text)
        if self._form and self._seen.proven and not had_form:
            self._items.append(Form(line, self._form))
        lines = self._items[-1] if self._items else None
        if not isinstance(lines, Lines) or (lines.names is None) != (self._name is None):
            self._items.append(lines := Lines([], [], names=None if self._name is None else []))
        if lines.names is not None and self._name is not None:
            lines.names.append(self._name)
        self._latest_event = line
        if original:
            lines.originals[len(lines.texts)] = original
        if self._channel:
            lines.channels[len(lines.texts)] = self._channel
        lines.texts.append(text)
        lines.numbers.append(line)
