"""Knows the spellings of one model. These three are of one snapshot, which has the fourth's rates:

    claude-sonnet-4-5-20250929[1m]                  Claude Code adds the size of the context
    us.anthropic.claude-sonnet-4-5-20250929-v1:0    on Bedrock
    claude-sonnet-4-5@20250929                      on Vertex
    claude-sonnet-4-5

One run can have several, as a reply names the maker's where its total names the cloud's.
"""

from collections.abc import Collection

from runwire.text.patterns import on_first_use

_LONGEST = 300
"""No real name comes near this, and a stream can put any text there."""
_WINDOW = on_first_use(r"\[\d+[km]\]$")
_BEDROCK_START = on_first_use(r"^(.*/)?([a-z-]+\.){1,2}(?=[a-z]\w*-)")
"""The maker, and perhaps a region before that."""
_BEDROCK_END = on_first_use(r"-v\d(:\d)?$|-\d:\d$")
_VERTEX_SIGN = on_first_use(r"(-v\d)?@(?=20\d{6}$)")
_PREFIX_END = on_first_use(r"[/:](?=[A-Za-z])")
_DATE = on_first_use(r"-20\d\d-?\d\d-?\d\d$")


def without_window(name: str) -> str:
    return _WINDOW.sub("", name) if name.endswith("]") else name


def closest(name: str, known: Collection[str]) -> str | None:
    """Return the same name, or else another spelling of it, or else that of its model.

    A name with a gateway's prefix, such as `azure/gpt-5`, finds one without, but not the reverse.
    """
    if name in known:
        return name
    plain = without_window(name[:_LONGEST])
    names = [plain, *(plain[prefix.end() :] for prefix in _PREFIX_END.finditer(plain))]
    if same := next((own for own in names if own in known), None):
        return same
    by_spelling: dict[str, str] = {}
    for other in known:
        by_spelling.setdefault(_as_its_maker_spells(other), other)
    for own in names:
        spelled = _as_its_maker_spells(own)
        for wanted in (spelled, _DATE.sub("", spelled)):
            if wanted in known:
                return wanted
            if wanted in by_spelling:
                return by_spelling[wanted]
    return None


def is_same_model(one: str, other: str) -> bool:
    return bool(closest(one, [other]) or closest(other, [one]))


def _as_its_maker_spells(name: str) -> str:
    name = without_window(name[:_LONGEST])
    if start := _BEDROCK_START.match(name):
        return _BEDROCK_END.sub("", name[start.end() :])
    return _VERTEX_SIGN.sub("-", name)
