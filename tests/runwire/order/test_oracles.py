"""Holds the order rules to judges that share no code with them, on seeded random input."""

import json
import random
import re
from functools import partial
from itertools import product

import pytest

import runwire
from runwire.catalog.loader import load
from runwire.documents.files import locate
from runwire.documents.yaml_text import parse_yaml
from runwire.order.values import begins_json
from runwire.validation.order.shortcuts import ShortcutWriter
from tests.protocols import CHAT, chat_run, write_protocol
from tests.support import example, jsonl, outside


def random_expression(dice, depth=3):
    if depth == 0:
        return dice.choice("abc")
    left, right = (random_expression(dice, dice.randrange(depth)) for _ in range(2))
    return f"({left}{dice.choice(' |')}{right}){dice.choice(['', '', '?', '*', '+'])}"


@pytest.mark.parametrize("seed", range(25))
def test_an_expression_allows_what_a_regular_expression_does(tmp_path, seed):
    expression = f"s {random_expression(random.Random(seed))} e"
    catalog = write_protocol(
        tmp_path, stream={"run": "r", "scopes": {"run": {"order": expression}}}
    )
    letters = sorted(set(expression) & set("abc"))
    words = [f"s{''.join(w)}e" for length in range(5) for w in product(letters, repeat=length)]
    events = [{"type": letter, "r": word} for word in words for letter in word]
    report = runwire.validate(jsonl(events), catalog, every_occurrence=True)
    refused = {events[finding.line - 1]["r"] for finding in report}
    assert refused == {w for w in words if not re.fullmatch(expression.replace(" ", ""), w)}


def is_sound_chat(events):
    """The rules of `CHAT`, as a client would have them."""
    phase, parts, count = "before", {}, 0
    for event in events:
        kind, part = event["type"], parts.get(event.get("index"))
        is_over = phase in ("before", "ended", "failed")
        if kind == "ping" or (kind in ("delta", "close") and phase in ("ended", "failed")):
            continue
        if kind == "error" and phase != "failed":
            phase, parts = "failed", {}
        elif kind == "begin" and is_over:
            phase, count = "parts", 0
        elif kind == "open" and phase == "parts" and event["index"] == count:
            parts[count], count = [event["form"], ""], count + 1
        elif kind == "delta" and part:
            if event["delta"]["type"] != {"text": "text", "call": "json"}[part[0]]:
                return False
            part[1] += event["delta"].get("json", "")
        elif kind == "close" and part:
            if parts.pop(event["index"])[1] not in ("", "[]"):
                return False
        elif kind == "usage" and not is_over and not parts:
            phase = "usage"
        elif kind == "end" and phase == "usage":
            phase = "ended"
        else:
            return False
    return phase in ("ended", "failed")


def damaged(dice, events, extra=()):
    events = list(events)
    for _ in range(dice.choice([0, 1, 1, 2, 3])):
        place, other = dice.randrange(len(events)), dice.choice([*events, *extra])
        match dice.randrange(3):
            case 0 if len(events) > 1:
                del events[place]
            case 1:
                events.insert(place, other)
            case _:
                events.insert(dice.randrange(len(events)), events.pop(place))
    return events


def damaged_chats(count):
    halves = [{"type": "delta", "index": 1, "delta": {"type": "json", "json": s}} for s in "[]"]
    call = [{"type": "open", "index": 1, "form": "call"}, *halves, {"type": "close", "index": 1}]
    sound = chat_run(2)
    sound[3:3] = call
    extra = [{"type": "error"}, {"type": "ping"}, {**halves[0], "index": 0}]
    dice = random.Random(count)
    return [damaged(dice, sound * dice.choice([1, 1, 2]), extra) for _ in range(count)]


def test_verdicts_are_those_of_a_client_written_by_hand():
    catalog, verdicts = runwire.load_catalog(CHAT), []
    for events in damaged_chats(1500):
        verdicts.append(is_sound_chat(events))
        assert runwire.validate(jsonl(events), catalog).ok == verdicts[-1], events
    assert 300 < sum(verdicts) < 1200


@pytest.mark.parametrize("name", ["chat", "productize", "claude-code", "codex"])
def test_shortcuts_change_no_finding(monkeypatch, name):
    dice = random.Random(name)
    if name == "chat":
        streams, place = damaged_chats(300), locate(CHAT)
    else:
        streams, place = [damaged(dice, example(name) * 2) for _ in range(60)], locate(name)

    def findings():
        check = partial(runwire.validate, catalog=load(place)[0], every_occurrence=True)
        return [check(jsonl(events)).findings for events in streams]

    quick = findings()
    monkeypatch.setattr(ShortcutWriter, "_has_shortcuts", lambda *_: False)
    monkeypatch.setattr(ShortcutWriter, "idle_states", lambda *_: set())
    assert findings() == quick and any(quick)


def test_the_start_of_json_is_told_from_what_can_never_become_json():
    text = json.dumps({"a": [1.5e-30, -2, True, None, 'é"\\\n{'], "": {"b": [False, {}]}}, indent=1)
    assert all(begins_json(text[:end]) for end in range(1, len(text) + 1))
    hopeless = [
        "{}{",
        "[1 2",
        '{"a" 1',
        "{1",
        "[,",
        "[1,]",
        "[}",
        "tx",
        '"\\x',
        "01",
        '"a" "',
        "1,",
    ]
    assert [each for each in hopeless if begins_json(each)] == []


@pytest.mark.parametrize("path", outside("protocols/order/*.jsonl"), ids=lambda path: path.stem)
def test_the_first_error_is_where_the_protocols_own_code_has_it(tmp_path, path):
    rules = parse_yaml((path.parent.parent / f"rules/{path.stem}.yaml").read_bytes())
    catalog = runwire.load_catalog(write_protocol(tmp_path, stream=rules))
    for case in map(json.loads, path.read_bytes().splitlines()):
        checker = runwire.Checker(catalog)
        steps = (checker.feed(jsonl([event])) for event in case["events"])
        refused = (n for n, step in enumerate(steps) if any(f.severity == "error" for f in step))
        assert next(refused, None) == case["first_error"], case["name"]
