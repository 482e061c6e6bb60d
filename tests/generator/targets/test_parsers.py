"""Holds the JSON code in each runtime to the language's own library, on seeded texts."""

import json
import random

import pytest

from tests.generator.targets.constructs import STRING, ref
from tests.generator.targets.toolchains import program, run
from tests.support import record, require, write_json

COUNT = 20_000
SPACES = ["", "", "", "", " ", "\t", "\r\n"]
PIECES = ["a", "plain words", "é", "✓", "😀", "\x7f", "/", " ", ",", "1e999 ", "{"]
PIECES += [*(f"\\{c}" for c in '"\\/bfnrt'), "\\u0000", "\\u00E9", "\\uffff", "\\ud83d\\ude00"]
HALVES = ["\\ud83d", "\\udc00"]
NUMBERS = ["0", "-0", "7", "-12", "0.5", "-1.25e-3", "1E+2", "999999999999999", "1e308", "1e-999"]
LARGE = ["9007199254740993", "-18446744073709551617", "1e309", "-1.5E+0999", f"{10**309}.0"]
LARGE += [f"{10**250}e99"]
JUNK = [b"", b"\xff", b"\xc3", b"\xed\xa0\x80", b"\\u12", b"\\u+123", b"null", b"\xef\xbb\xbf"]
JUNK += [bytes([c]) for c in b'"\\{}[],: -+.e0x\0\n\x0c\x1f']
SCALARS = [{"type": name} for name in ("string", "number", "boolean", "null")]
CONTAINERS = [
    {"type": "array", "items": ref("Value")},
    {"type": "object", "additionalProperties": ref("Value")},
]
SCHEMA = {
    **record(typed=ref("Value"), raw={}, text=STRING),
    "title": "Sample",
    "$defs": {"Value": {"anyOf": SCALARS + CONTAINERS}},
}

GO = r"""
package main

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"example/events"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"unicode/utf8"
)

var accepted int

func plain(text []byte) (value any) {
	if err := json.Unmarshal(text, &value); err != nil {
		return err.Error()
	}
	return value
}

func agrees(line []byte) bool {
	// Any bytes as a string, but for half a surrogate pair, which only the bindings keep.
	text := strings.ReplaceAll(string(line), "\xed\xa0", "")
	own, _ := events.Encode(&events.Sample{Text: &text})
	peer, _ := json.Marshal(map[string]string{"text": text})
	if !utf8.Valid(own) || !reflect.DeepEqual(plain(own), plain(peer)) {
		return false
	}

	compact := bytes.NewBufferString(`{"raw":`)
	fault := json.Compact(compact, line)
	own, err := events.Encode(&events.Sample{Raw: line})
	if fmt.Sprint(err) != fmt.Sprint(fault) || err == nil && string(own) != compact.String()+"}" {
		return false
	}

	event, err := events.Decode(line)
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	if isJSON := utf8.Valid(line) && json.Valid(line); !isJSON || err != nil {
		reason := fmt.Sprint(err)
		return !isJSON && reason == "not JSON" || isJSON && excused.MatchString(reason)
	}
	own, _ = events.Encode(event)
	accepted++
	return reflect.DeepEqual(plain(own), plain(line))
}

var excused = regexp.MustCompile("too large|not fit|^expected object")

func main() {
	all, _ := os.ReadFile("texts")
	for _, text := range strings.Fields(string(all)) {
		if line, _ := hex.DecodeString(text); !agrees(line) {
			panic(fmt.Sprintf("%q", line))
		}
	}
	fmt.Println(accepted)
}
"""
RUST = r"""
mod events;
use serde_json::{from_str, Value};

/// A typed number comes back as a double, which serde_json may read a little off.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => {
            a.as_f64().map(|n| n as f32) == b.as_f64().map(|n| n as f32)
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| same(a, b))
        }
        _ => a == b,
    }
}

fn agrees(line: &str) -> bool {
    let text = line.strip_prefix('\u{feff}').unwrap_or(line);
    let is_json = from_str::<serde::de::IgnoredAny>(text).is_ok();
    match (events::decode(line), from_str::<Value>(text)) {
        (Ok(event), Ok(peer)) => same(&from_str(&events::encode(&event)).unwrap(), &peer),
        // Raw JSON may hold half a surrogate pair, or an integer of any size.
        (Ok(_), Err(_)) => is_json && (text.contains("\\ud") || text.contains("00000000")),
        (Err(error), Ok(peer)) => !peer.is_object() || error.reason.contains("not fit"),
        (Err(error), Err(_)) => is_json != (error.reason == "not JSON"),
    }
}

fn main() {
    let mut accepted = 0;
    for hex in std::fs::read_to_string("texts").unwrap().lines() {
        let byte = |at: usize| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        if let Ok(line) = String::from_utf8((0..hex.len()).step_by(2).map(byte).collect()) {
            assert!(agrees(&line), "{line:?}");
            accepted += usize::from(events::decode(&line).is_ok());
        }
    }
    println!("{accepted}");
}
"""
TYPESCRIPT = r"""
import { decode, encode, DecodeError } from "./events/index.js";

for (const line of LINES) {
  try {
    console.log(encode(decode(line)));
  } catch (error) {
    console.log(JSON.stringify((error as DecodeError).message));
  }
}
"""


def string(dice, pieces):
    return '"' + "".join(dice.choices(pieces, k=dice.choice([0, 1, 2, 9]))) + '"'


def value(dice, depth):
    def spaced(text):
        return dice.choice(SPACES) + text + dice.choice(SPACES)

    count = dice.randrange(4)
    match dice.randrange(5 if depth else 3):
        case 0:
            text = string(dice, PIECES + HALVES * (dice.random() < 0.2))
        case 1:
            text = dice.choice(LARGE if dice.random() < 0.1 else NUMBERS)
        case 2:
            text = dice.choice(["true", "false", "null"])
        case 3:
            text = "[" + spaced(",".join(value(dice, depth - 1) for _ in range(count))) + "]"
        case _:
            pairs = (
                f"{spaced(string(dice, PIECES))}:{value(dice, depth - 1)}" for _ in range(count)
            )
            text = "{" + spaced(",".join(pairs)) + "}"
    return spaced(text)


def whole_texts(dice, count):
    for _ in range(count):
        names = dice.choices(["typed", "typ\\u0065d", "raw", "new"], k=dice.randint(1, 2))
        yield "{" + ",".join(f'"{name}":{value(dice, 3)}' for name in names) + "}"


def damaged(dice, text):
    at = dice.randrange(len(text) + 1)
    return text[:at] + dice.choice(JUNK) + text[at + dice.choice([0, 1, 1, len(text)]) :] or b" "


@pytest.fixture
def schema(tmp_path):
    return write_json(tmp_path / "sample.json", SCHEMA)


@pytest.mark.slow
@pytest.mark.parametrize(("language", "source"), [("go", GO), ("rust", RUST)], ids=["go", "rust"])
def test_reading_and_writing(tmp_path, schema, language, source):
    dice = random.Random(1)
    texts = [text.encode() for text in whole_texts(dice, COUNT)]
    texts += [damaged(dice, text) for text in texts]
    if language == "go":
        texts += [b'{"raw":%s%s}' % (b"[" * depth, b"]" * depth) for depth in (9_999, 10_000)]
    (tmp_path / "texts").write_text("\n".join(text.hex() for text in texts))
    accepted = int(program(language, schema, tmp_path, source))
    assert COUNT * 0.7 < accepted < COUNT * 1.5


@pytest.mark.slow
def test_the_depth_limit_of_rust(tmp_path, schema):
    source = """
mod events;

fn main() {
    for (depth, end) in [(127, "}"), (128, "}"), (128, "")] {
        let line = format!("{{\\"raw\\":{}{}{end}", "[".repeat(depth), "]".repeat(depth));
        println!("{}", events::decode(&line).map_or_else(|error| error.reason, |_| "ok".into()));
    }
}
"""
    printed = program("rust", schema, tmp_path, source)
    assert printed.splitlines() == ["ok", "the line nests too deeply", "not JSON"]


def test_typescript_finds_every_large_number(tmp_path, schema):
    """Even in a member that a later one replaces, which `JSON.parse` does not show."""

    def finite(text):
        if abs(float(text)) == float("inf"):
            raise OverflowError
        return float(text)

    def expected(line):
        try:
            return json.loads(line, parse_float=finite)
        except OverflowError:
            return "a number is too large for a double"

    dice = random.Random(1)
    lines = [f'{{"raw":{value(dice, 3)},"new":{value(dice, 1)}}}' for _ in range(3000)]
    lines += [f'{{"raw":{number},"raw":1}}' for number in LARGE]
    source = TYPESCRIPT.replace("LINES", json.dumps(lines))
    printed = program("typescript", schema, tmp_path, source).split("\n")[:-1]
    assert list(map(json.loads, printed)) == list(map(expected, lines))


def test_typescript_takes_no_inherited_property_for_a_member(tmp_path):
    names = run(
        require("node"), "-p", "`${Object.getOwnPropertyNames(Object.prototype)}`", cwd=tmp_path
    )
    schema = write_json(
        tmp_path / "s.json", record(**dict.fromkeys(names.strip().split(","), STRING))
    )
    source = TYPESCRIPT.replace("LINES", json.dumps(["{}", '{"__proto__":1}']))
    printed = program("typescript", schema, tmp_path, source)
    assert printed.splitlines() == ["{}", '"/__proto__: expected string, got integer"']
