"""Tells a name that a programmer wrote, such as `tool_use.started`, from a stream's data.

A name is a few words in one of the usual casings, joined by the usual marks. A key or a token can
have that outline too, but its letters and digits fall at random. So each part between two marks
gets a score, which pairs of letters that are common in words lower, and which odd pairs, digits and
stray letters raise. Any stretch of parts as long as a token has to score as words do. A shorter one
gets the benefit of the doubt, as abbreviations such as `ttft` look random.

A key gets a second test, since maps are keyed by logins, hosts and people, and `alice.smith` is
spelt just like `http.method`. People and hosts can be called anything, but what fields hold goes by
few words. So a key with a dot, a colon or an `@` has to have such a word where a field would.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from runwire.text.patterns import on_first_use

LONGEST_NAME = 64
_MAX_WORDS = 9
_LONGEST_WORD = 26
_MAX_SIGNS = 4
"""In a script that has no case. Chinese and others need no spaces, so more may be a sentence."""

_OUTLINE = on_first_use(
    r"""(?: \$/ | [$@#_-]{0,2} | [0-9]{1,2} ) [a-z]
        (?: (?: :: | _{1,3} | [-.:/+$][_$]? | (?:/\.\.)+/ )? [a-z0-9] | \[ \w* \] )* _{0,2}""",
    re.VERBOSE | re.IGNORECASE,
)
_SMALL_NUMBER = on_first_use(r"[+-]?[0-9]{1,3}(?:\.[0-9]{1,3}){0,2}")
_PLACE = on_first_use(
    r"""  (?: [0-9a-f]{1,4} [:-] ){5,} [0-9a-f]{1,4}  # A network address.
        | [0-9a-f:]* :: [0-9a-f:]*
        | .* (?: \.(?: com | io | net | org ) | :[0-9]{2,} )  # A host.
        | (?= .* (?: [0-9] | \b (?:prod|staging|dev|svc) \b ) ) .* \. .*
          \.(?: corp | home | internal | intranet | lan | local | localdomain )  # A private one.
        | .* / .* \.(?:[ch]|csv|env|go|java|json|md|pdf|pem|py|rs|[jt]sx?|toml|txt|ya?ml)  # A file.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DATE = on_first_use(r"20[2-9][0-9][01][0-9][0-3][0-9]")  # Versions of models and APIs have one.
_PART = on_first_use(r"[^A-Za-z0-9]*[A-Za-z0-9]+(?:[^A-Za-z0-9]+$)?")
_PIECE = on_first_use(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")

# After each letter, the letters that follow it in most words of programs.
_FOLLOWERS = dict(
    entry.split(":")
    for entry in """
    a:bcdfgiklmnprstuvwxy b:aeijlorsuy c:acehiklorstu d:adeiloprsu e:abcdefgilmnopqrstvwxy
    f:aefilortuy g:aehilnorsu h:aeiortu i:abcdefgklmnoprstvxz j:eos k:aeis l:adeilostuy m:abeimlopsu
    n:acdefgiklnopstuvy o:abcdfgiklmnoprstuvw p:adeiloprstuy q:u r:acdefgiklmnoprstuvy
    s:acehiklopstuy t:acdehiloprstuy u:abcdegilmnprst v:aeio w:aehinors x:ceiptx y:lmnpst z:aez
    """.split()  # noqa: SIM905
)
_ABBREVIATION = on_first_use(  # Common in programs, but spelt like no word.
    r"[^a-z0-9]*(?:a11y|amz|e2e|i18n|k8s|l10n|mcp|ttf[bt]|utf8|(?:ip)?v[0-9]|p[59][059])",
    re.IGNORECASE,
)
_LIMITS = ((16, -7), (11, 6), (0, 14))
"""From each length on, the score that a stretch must stay below."""


_QUALIFIER = on_first_use(r"(?<!:):(?!:)|[.@]")
_SOMEONE = on_first_use(
    r"""  (?: .*[./:] )? (?: corp | internal | intranet | lan | local(?:domain|host)? | prod | svc )
          [./:] .*
        | .* - (?: [0-9]+ - [0-9]+ | 0[0-9]+ )
        | (?: .*- )? (?: dev | prod | staging ) (?: -.* )? [0-9]
        | (?: desktop | laptop ) - \w{7,} | .* - (?: imac | macbook ) .*
        | (?: accounts? | home | people | users? ) / .*
    """,
    re.VERBOSE | re.IGNORECASE,
)
_FIELD_WORDS = frozenset(
    """
    account action address agent api arch args argument arn attempt attribute author batch body
    build byte cache call category channel class client code column command commit config container
    content context cost count created creator cursor data dataset date depth description detail
    dir direction domain duration enabled encoding end endpoint engine env environment error event
    exception extension family feature field file filename filter finish flag format fragment full
    function graph group hash header hostname id image index input instance ip item key kind label
    lang language latency length level limit line lineno link list locale location log logger max
    message meta metadata method metric mime min mode model module ms name namespace number offset
    operation option origin original os outcome output param parent path payload phase pid platform
    port prefix priority process prompt protocol provider query range rate reason ref region request
    resource response result retry role route rule runtime schema scheme scope second sequence
    service session severity size source span stack stacktrace start state statement status step
    stream subject summary system tag target task temperature template text thread time timeout
    timestamp title token tool topic total trace transport ts type uid unit updated uri url usage
    user uuid value vendor version width height zone
    """.split()  # noqa: SIM905
)
_FIELD_WORDS |= frozenset(  # What a tool does, and where.
    """
    add app ask aws branch browse browser check click close cloud copy cpu create db delete describe
    device diff disk doc download echo edit email eval exec execute fetch find fs gen generate get
    git github glob grep http inspect install issue job k8s llm load lookup memory move navigate net
    network open otel patch ping post read remove render repo resolve rpc run save screenshot search
    send server set shell show snapshot sql stop test think top update upload view wait web write
    """.split()  # noqa: SIM905
)


def is_field_name(key: str) -> bool:
    """Tell whether a key is a name, and does not look like a login, a host or a person."""
    return len(key) <= LONGEST_NAME and not _names_someone(key) and is_name(key)


def is_tool_name(name: str) -> bool:
    """The same for a tool, whose name can have a server's in it: `mcp__docs__get`, `docs.get`."""
    if " " in name:  # A title, such as "Web Search".
        words = name.split(" ")
        return len(words) == 2 and all(map(is_field_name, words)) and _has_field_word(name)
    *servers, tool = name.split("__")
    server, dot, own = tool.rpartition(".")
    is_like_a_tool = _has_field_word(own) or len(_PIECE.findall(own)) > 2
    parts = [server, own] if dot and is_like_a_tool else [tool]
    return all(map(is_field_name, [*servers, *parts]))


@lru_cache(maxsize=1024)
def _names_someone(name: str) -> bool:
    if _SOMEONE.fullmatch(name):
        return True
    *qualifiers, last = _QUALIFIER.split(name)
    if not qualifiers or _SMALL_NUMBER.fullmatch(name):
        return False
    if len(qualifiers) > 1:  # Like a host: `api.acme.tools` has such words only at its ends.
        has_inner_word = any(map(_has_field_word, qualifiers[1:]))
        is_compound = "_" in name
        return not (_has_field_word(last) and (has_inner_word or is_compound))
    if "." in name:
        return not _has_field_word(name)
    return not _has_field_word(last)  # A login can be called `user`.


def _has_field_word(text: str) -> bool:
    words = (word.lower() for word in _PIECE.findall(text))
    return any(word in _FIELD_WORDS or word.removesuffix("s") in _FIELD_WORDS for word in words)


def is_name(text: str) -> bool:
    """Tell whether `text` looks like a kind, field, tag or enum value rather than data."""
    return len(text) <= LONGEST_NAME and _is_name(text.strip(" "))


@lru_cache(maxsize=1024)
def _is_name(text: str) -> bool:
    if not text.isascii():
        text = _in_ascii(text)
    if _SMALL_NUMBER.fullmatch(text):
        return True
    if not _OUTLINE.fullmatch(text) or _PLACE.fullmatch(text):
        return False
    words = _PIECE.findall(text)
    if len(words) > _MAX_WORDS or max(map(len, words)) > _LONGEST_WORD:
        return False
    parts = [(len(part), _score(part)) for part in _PART.findall(text)]
    # Marks seldom cut random text into words, unless they are put in at even steps.
    is_grouped = len(parts) > 2 and len(set(map(len, re.split("[-_]", text)))) == 1
    is_grouped &= len(text) >= _LIMITS[0][0] and not re.search("[./:]", text)
    bonus = -1 if is_grouped else 4
    parts = [(size, score - bonus if score <= 1 else score) for size, score in parts]
    for start in range(len(parts)):
        length = total = 0
        for size, score in parts[start:]:
            length, total = length + size, total + score
            if total >= next(limit for least, limit in _LIMITS if length >= least):
                return False
    return True


def _score(part: str) -> int:
    if _ABBREVIATION.fullmatch(part):
        return 0
    score = 0
    for piece in _PIECE.findall(part):
        if piece.isdigit():
            score += 0 if _DATE.fullmatch(piece) else 1 + len(piece)
            continue
        score += 2 if len(piece) < 3 else max(0, len(piece) - 10)
        score += sum(-1 if b in _FOLLOWERS[a] else 3 for a, b in pairwise(piece.lower()))
    return score


def _in_ascii(text: str) -> str:
    """Drop accents, and put `e` for any other letter, whose likely followers are not known."""
    letters = [c for c in unicodedata.normalize("NFD", text) if unicodedata.category(c)[0] != "M"]
    if sum(unicodedata.category(c) in ("Lo", "Lm") for c in text) > _MAX_SIGNS:
        return ""
    return "".join(
        c if c.isascii() else "!" if not c.isalpha() else "E" if c.isupper() else "e"
        for c in letters
    )
