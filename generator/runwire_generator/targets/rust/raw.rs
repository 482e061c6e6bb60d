//! Walks text that is known to be JSON, without listing its tokens.

use std::borrow::Cow;

use super::escape::{end_of_plain, unescaped};

/// The texts of the items of an array. Of an object, those of each key and then of its value.
pub fn parts(container: &str) -> impl Iterator<Item = &str> {
    let mut rest = container.trim_start().get(1..).unwrap_or_default();
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
        let (part, later) = rest.split_at(end_of_value(rest.as_bytes()));
        rest = later;
        (!part.is_empty()).then_some(part)
    })
}

/// The texts of each key, with its quotes, and of its value.
pub fn members(object: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut parts = parts(object);
    std::iter::from_fn(move || parts.next().zip(parts.next()))
}

/// Of two members with one name, the last counts.
pub fn member<'a>(object: &'a str, name: &str) -> Option<&'a str> {
    let named = members(object).filter(|(key, _)| string(key) == name);
    named.last().map(|(_, value)| value)
}

/// A string with half a surrogate pair keeps its escapes.
pub fn string(quoted: &str) -> Cow<'_, str> {
    let text = &quoted[1..quoted.len() - 1];
    let plain = text.contains('\\').then(|| unescaped(text)).flatten();
    plain.map_or(Cow::Borrowed(text), Cow::Owned)
}

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Sets a field, and adds the objects that lead to it. What is no object stays as it is.
pub fn with_field(value: &str, steps: &[String], new: &str) -> String {
    let Some((name, later)) = steps.split_first() else {
        return new.into();
    };
    if !value.starts_with('{') {
        return value.into();
    }
    let set = with_field(member(value, name).unwrap_or("{}"), later, new);
    let mut written = Vec::new();
    if member(value, name).is_none() {
        written.push(format!("{}:{set}", quoted(name)));
    }
    for (key, old) in members(value) {
        let kept = if string(key) == *name { &set } else { old };
        written.push(format!("{key}:{kept}"));
    }
    format!("{{{}}}", written.join(","))
}

fn end_of_value(bytes: &[u8]) -> usize {
    let (mut at, mut depth) = (0, 0_usize);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => at = closing_quote(bytes, at),
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth > 0 => depth -= 1,
            b'}' | b']' | b',' | b':' | b' ' | b'\t' | b'\r' | b'\n' if depth == 0 => break,
            _ => {}
        }
        at += 1;
    }
    at
}

fn closing_quote(bytes: &[u8], opening: usize) -> usize {
    let mut at = end_of_plain(bytes, opening + 1);
    while bytes.get(at) == Some(&b'\\') {
        at = end_of_plain(bytes, at + 2);
    }
    at
}
