"""Redacts what is no event: a log line, an event that is torn, or the prefix of a line.

    warning: could not read /home/ann/a.py        xxx: xxx /PSEUDONYM/PSEUDONYM/PSEUDONYM
    {"type":"user","n":25,"text":"Fix the b       {"type":"user","n":1,"text":"xxx

The marks stay by which `input` tells noise from damage. Nothing shows what is inside a string where
the start of a line is lost, so all words and numbers fare alike. A word that may be an id or a path
gets its pseudonym. Plain words would be easy to guess from theirs, so any run of them is one `xxx`.
"""

import re

from runwire.redaction.places import Places

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d)?"
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]*)?(?:[eE][+-]?[0-9]*)?|-")
_WORD = r"""[^\s\0{}\[\]():,="'`<>\\\udc80-\udcff]+"""
_TOKEN = re.compile(
    r"(?P<unicode>\\u[0-9a-fA-F]{4})|(?P<escape>\\[\\/bfnrt])|(?P<bad_bytes>[\udc80-\udcff]+)"
    rf"|(?P<time>\d{{4}}-\d\d-\d\d[T ]{_CLOCK}(?![\w.:-]))"
    rf"|(?P<word>{_WORD})(?P<more>(?:[ ']+{_WORD})*)",
    re.ASCII,
)
_DIGITS = re.compile(r"(?<![0-9])0[0-9]*|[0-9]+")
_LIKE_AN_ID = re.compile(r"[0-9/_]|\w[-.@]\w|[a-z][A-Z]")
_ENDINGS = ".!?;%-\u2026"
_LITERALS = frozenset(["true", "false", "null", "NaN", "Infinity", "-Infinity"])
_CUT_LITERAL = re.compile(r"(?:tr?u?|fa?l?s?|nu?l?)\Z")
_HIDDEN = "xxx"
_RUNS = re.compile(rf"(?<![^ ]){_HIDDEN}(?: {_HIDDEN}(?![^ .!?;%]))+")

_FIELD_NAME = re.compile(r"[\w-]+", re.ASCII)
"""What a line of a server-sent event can begin with."""

_IN_PREFIX = re.compile(
    rf"(?:\d{{4}}[-/]\d\d[-/]\d\d[T ])?{_CLOCK}(?: std(?:out|err) [PF]| \d\d[OE])?(?![^\s:\]])"
    r"|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) [ \d]\d(?= \d\d:)"
    r"|Step #\d{1,4}(?: -(?= \"))?(?=[ :])|#\d{1,4} \d{1,6}\.\d{1,6}(?!\S)"
    r"|(?<=\[)pod/|(?<=\[)\d{1,7}(?=\])|(?<!\S)\d{1,4}\|"
    r"|(?P<process>(?<=\[)\w+(?=\.\d+\]))(?P<number>\.\d{1,4}(?=\]))"
    r"|(?P<word>[^\s|\[\]:/\"\ufeff]+)",
    re.ASCII,
)


def redact_noise(line: bytes, places: Places) -> bytes:
    text = line.decode(errors="surrogateescape")

    def replaced(token: re.Match[str]) -> str:
        if token["time"]:
            return token[0]
        if token["word"] is None:
            return "\udcff" if token["bad_bytes"] else token["escape"] or r"\u0078"
        before, after = text[token.start() - 1 : token.start()], text[token.end() : token.end() + 1]
        if not token["more"]:
            word = token["word"]
            is_known = word in places.field_names or word in places.words
            is_cut = before == ":" and not after and _CUT_LITERAL.match(word)
            if word in _LITERALS or is_cut or (is_known and before == after == '"'):
                return word
        words = " ".join([_word(each, places) for each in re.split("[ ']+", token[0])])
        if before == "\\" and words[0] in "bfnrtu":  # An escape that is none must not become one.
            words = "x" + words
        if not before and after == ":" and not _FIELD_NAME.fullmatch(token[0]):
            words += ".x" if _FIELD_NAME.fullmatch(words) else ""
        return _RUNS.sub(_HIDDEN, words)

    return _TOKEN.sub(replaced, text).encode(errors="surrogateescape")


def _word(word: str, places: Places) -> str:
    if _NUMBER.fullmatch(word):  # A leading zero makes it no JSON.
        return _DIGITS.sub(lambda digits: "01"[: len(digits[0])] if digits[0] < "1" else "1", word)
    stem = word.rstrip(_ENDINGS)
    ending = word[len(stem) :][-1:]
    if not any(map(str.isalnum, stem)):  # Such as a spinner.
        return "*" * bool(stem) + ending
    return (places.anywhere.replace(stem) if _LIKE_AN_ID.search(stem) else _HIDDEN) + ending


def redact_prefix(prefix: bytes, places: Places) -> bytes:
    """Keep its times and its form. The names of services stay different from each other."""

    def replaced(token: re.Match[str]) -> str:
        word = token["word"] or token["process"]
        return places.pseudonyms.name(word) + (token["number"] or "") if word else token[0]

    return _IN_PREFIX.sub(replaced, prefix.decode(errors="replace")).encode()
