"""Plants a secret in every string and key, and in noise, and looks for it afterwards."""

import json
import re
from random import Random

import pytest

import runwire
from tests.runwire.redaction import recorded, saving
from tests.runwire.redaction.recorded import redacted
from tests.support import EXAMPLES

TOKEN, WORD = b"Zq8vK2mW7pJ4", b"marzipan"
"""Each secret has one of these. A word is the harder case, as it looks like a name."""
SECRETS = [
    TOKEN,
    b"sk-ant-api03-" + TOKEN + b"Lx0Tb5Yc9Hd3",
    WORD,
    WORD + b"_cake",
    WORD + b"@example.com",
    b"/home/" + WORD + b"/notes.txt",
    b"the " + WORD + b" is here",
    b'{\\"' + WORD + b'\\": \\"' + TOKEN + b'\\"}',
]
_STRING = re.compile(rb'"((?:[^"\\\n]++|\\.)*+)"(\s*:)?')
_NAMES_A_MODEL = re.compile(rb"model|provider", re.IGNORECASE)


def leaks(data):
    """Return the lines that have a secret, or a half of one."""
    halves = [half for each in (TOKEN, WORD) for half in (each[:6], each[-6:])]
    pattern = re.compile(b"|".join(halves), re.IGNORECASE)
    return [line for line in data.splitlines() if pattern.search(line)]


def with_secret(text, secret, dice):
    """The rest of the text stays, since it may be what has a part of it kept."""
    gaps = [gap.end() for gap in re.finditer(rb"(?<!\\)[ :/>]|\\n", text)]
    at = dice.choice([0, len(text), dice.choice(gaps or [0])])
    joint = dice.choice([b"", b" ", b"-", b"\\n"])
    return dice.choice([secret, *[text[:at] + joint * bool(at) + secret + joint + text[at:]] * 3])


def planted_one_by_one(data, dice, seen):
    """Follow each line by copies that have a secret in one string, and are else what they were.

    A string is skipped if `seen` has the same one of the same sort of line.
    """
    for line in data.splitlines(keepends=True):
        line = line if line.endswith(b"\n") else line + b"\n"
        yield line
        strings = list(_STRING.finditer(line))
        sort = tuple(re.findall(rb'"(?:\w*type|kind|method|sessionUpdate)": ?"[^"]*"', line)[:3])
        keys = []
        for string in strings:
            keys += [string[1]] if string[2] else []
            place = (sort, *keys[-2:], string[2] or (string[1][:2].isalpha() and string[1][:2]))
            if place in seen:
                continue
            seen.add(place)
            # The name of a model stays, so only a token can be told from one.
            may_be_model = _NAMES_A_MODEL.search(b" ".join(keys if string[2] else keys[-1:]))
            secret = dice.choice(SECRETS[:2] if may_be_model else SECRETS)
            new = with_secret(string[1], secret, dice)
            yield line[: string.start(1)] + new + line[string.end(1) :]


def planted_everywhere(data, *, in_keys):
    def plant(string):
        return b'"%b %b"%b' % (string[1], TOKEN, string[2] or b"")

    return _STRING.sub(lambda each: plant(each) if in_keys or not each[2] else each[0], data)


def check(recordings):
    dice, seen = Random(27), {}
    for path, catalog in recordings:
        data = path.read_bytes()
        assert not leaks(data)
        known = seen.setdefault(catalog or path.parent.name, set())
        before = len(known)
        planted = b"".join(planted_one_by_one(data, dice, known))
        planted += planted_everywhere(data, in_keys=False) + planted_everywhere(data, in_keys=True)
        assert leaks(planted) or len(known) == before
        assert not leaks(redacted(planted, catalog)), path


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_no_secret_in_an_example_survives(name):
    check([(EXAMPLES / f"streams/{name}.jsonl", None)])


@pytest.mark.slow
def test_no_secret_in_any_recording_survives():
    check([*recorded.own(), *recorded.of_the_corpus()])


@pytest.mark.slow
@pytest.mark.parametrize("form", [form for form in saving.FORMS if "gzip" not in form])
def test_no_secret_at_any_byte_survives(form):
    """So also in a prefix, a comment, an escape, the name of an event, and a torn event."""
    dice = Random(form)
    data = saving.FORMS[form]((EXAMPLES / "streams/codex.jsonl").read_text().splitlines())
    encoding = "utf-16-le" if form == "UTF-16" else "utf-8"
    for _ in range(25):
        planted = data if form == "UTF-16" else saving.damaged(data, dice)
        for at in sorted(dice.choices(range(2, len(planted) + 3, 2), k=8), reverse=True):
            planted = planted[:at] + dice.choice(SECRETS).decode().encode(encoding) + planted[at:]
        assert not leaks(redacted(planted, dice.choice(["codex", None])))


@pytest.mark.parametrize(
    "model",
    [
        "ft:gpt-4o-mini:marzipan:support:9aX3bQ1z",
        "projects/marzipan/locations/us/publishers/google/models/gemini-2.5-pro",
        "accounts/marzipan/models/llama-3",
        "/home/marzipan/models/qwen.gguf",
        "https://marzipan.example.com/v1",
        "claude-opus-4-1 for marzipan",
        "marzipan@example.com",
        "arn:aws:bedrock:us-east-1:314159265358:inference-profile/us.anthropic.claude-opus-4-1",
    ],
)
def test_a_model_does_not_name_its_owner(model):
    event = {"type": "system", "subtype": "init", "session_id": "s", "model": model}
    new = redacted([json.dumps(event)], "claude-code")
    assert not leaks(new)
    assert b"314159265358" not in new


def test_a_guess_cannot_be_tried():
    lines = ['{"type": "thread.started", "thread_id": "ann"}']
    assert list(runwire.redact(lines)) != list(runwire.redact(lines))
