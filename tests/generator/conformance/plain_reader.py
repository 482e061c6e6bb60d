"""Answers `conformance --test reader` with a reader written from the HTML standard.

An argument names a mistake that it then makes.
"""

import codecs
import json
import re
import sys

KEEP_ALIVES = ("", "still here")
MISTAKE = sys.argv[1] if len(sys.argv) > 1 else None


def text_of(data):
    decoder = codecs.getincrementaldecoder("utf-8" if MISTAKE == "bom" else "utf-8-sig")("replace")
    if MISTAKE == "chunks":
        return "".join(bytes([byte]).decode(errors="replace") for byte in data)
    return "".join(decoder.decode(bytes([byte])) for byte in data)


def server_sent(text):
    data = []
    for line in re.split(r"\r\n|\r|\n", text)[:-1]:
        field, _, value = line.partition(":")
        if field == "data":
            data = [*([] if MISTAKE == "lines" else data), value.removeprefix(" ")]
        elif not line and data:
            if "\n".join(data) not in ("[DONE]", *KEEP_ALIVES):
                yield "\n".join(data)
            data = []


def parsed(text):
    try:
        return json.loads(text)
    except ValueError:
        return None


for case in sys.stdin:
    format, _, digits = case.strip().partition(" ")
    text = text_of(bytes.fromhex(digits))
    lines = text.splitlines() if MISTAKE == "separators" else text.split("\n")
    texts = server_sent(text) if format == "sse" else filter(str.strip, lines)
    events = list(map(parsed, texts))
    if MISTAKE == "stops" and None in events:
        events = events[: events.index(None) + 1]
    print("ok", json.dumps(events))
