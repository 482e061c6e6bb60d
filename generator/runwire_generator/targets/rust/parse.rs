//! Indexes a JSON text. A `serde_json::Value` would round large integers, and forget the text.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::values::Error;

const DEEPEST: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    Null,
    Array,
    Object,
}

impl Kind {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// A value, or a key. What is inside an array or object follows it.
pub struct Token<'a> {
    kind: Kind,
    text: &'a str,
    /// How many tokens it has, with itself.
    count: usize,
}

pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, Error> {
    // The library's message could quote the line.
    serde_json::from_str::<IgnoredAny>(text).map_err(|_| Error::new("not JSON"))?;
    let bytes = text.as_bytes();
    let mut tokens: Vec<Token> = Vec::with_capacity(64);
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut end = 0;
    while let Some(&first) = bytes.get(end) {
        let start = end;
        end += 1;
        let kind = match first {
            b'{' | b'[' if open.len() == DEEPEST => {
                return Err(Error::new("the line nests too deeply"));
            }
            b'{' | b'[' => {
                open.push((tokens.len(), start));
                [Kind::Array, Kind::Object][usize::from(first == b'{')]
            }
            b'}' | b']' => {
                let (index, opening) = open.pop().expect("the text is valid");
                tokens[index].count = tokens.len() - index;
                tokens[index].text = &text[opening..end];
                continue;
            }
            b'"' => {
                end = end_of_string(text, end);
                Kind::String
            }
            b' ' | b'\t' | b'\r' | b'\n' | b',' | b':' => continue,
            _ => {
                let is_more = |c: &&u8| c.is_ascii_alphanumeric() || b"+-.".contains(c);
                end += bytes[end..].iter().take_while(is_more).count();
                scalar_kind(&text[start..end])?
            }
        };
        tokens.push(Token {
            kind,
            text: &text[start..end],
            count: 1,
        });
    }
    Ok(tokens)
}

fn end_of_string(text: &str, mut end: usize) -> usize {
    loop {
        let quote = end + text[end..].find('"').expect("the text is valid");
        let slashes = text[..quote].bytes().rev().take_while(|&c| c == b'\\');
        end = quote + 1;
        if slashes.count() & 1 == 0 {
            return end;
        }
    }
}

fn scalar_kind(text: &str) -> Result<Kind, Error> {
    match text {
        "null" => Ok(Kind::Null),
        "true" | "false" => Ok(Kind::Boolean),
        _ if !text.contains(['.', 'e', 'E']) => Ok(Kind::Integer),
        _ if text.parse().is_ok_and(f64::is_finite) => Ok(Kind::Number),
        _ => Err(Error::new("a number is too large for a double")),
    }
}

/// The tokens of one value.
#[derive(Clone, Copy)]
pub struct Node<'a>(pub &'a [Token<'a>]);

impl<'a> Node<'a> {
    pub fn kind(self) -> Kind {
        self.0[0].kind
    }

    pub fn text(self) -> &'a str {
        self.0[0].text
    }

    pub fn refusal(self, expected: &str) -> Error {
        Error {
            is_of_other_type: true,
            ..Error::new(format!("expected {expected}, got {}", self.kind().name()))
        }
    }

    pub fn of_kind(self, kind: Kind) -> Result<Self, Error> {
        if self.kind() == kind {
            return Ok(self);
        }
        Err(self.refusal(&kind.name()))
    }

    pub fn string(self) -> Result<Cow<'a, str>, Error> {
        let text = self.of_kind(Kind::String)?.text();
        if !text.contains('\\') {
            return Ok(Cow::Borrowed(&text[1..text.len() - 1]));
        }
        serde_json::from_str(text)
            .map(Cow::Owned)
            .map_err(|_| Error::new("a string holds half a surrogate pair"))
    }

    /// The name that the value has as a tag, if it can be one.
    pub fn tag(self) -> Option<Cow<'a, str>> {
        match self.kind() {
            Kind::String => self.string().ok(),
            Kind::Boolean => Some(self.text().into()),
            _ => self.integer().ok().map(|whole| whole.to_string().into()),
        }
    }

    pub fn integer(self) -> Result<i128, Error> {
        let too_large = || Error::new("the integer is too large");
        match (self.kind(), self.text()) {
            (Kind::Integer, text) => text.parse().map_err(|_| too_large()),
            (Kind::Number, text) => match text.parse::<f64>() {
                // Up to 15 digits come back from a double as they were.
                Ok(double) if double.abs() >= 2f64.powi(53) => match double.to_string().parse() {
                    Ok(whole) if text.len() <= 17 => Ok(whole),
                    _ => Err(too_large()),
                },
                Ok(double) if double.fract() == 0.0 => Ok(double as i128),
                _ => Err(self.refusal("integer")),
            },
            _ => Err(self.refusal("integer")),
        }
    }

    pub fn items(self) -> impl Iterator<Item = Node<'a>> {
        let mut rest = &self.0[1..];
        std::iter::from_fn(move || {
            let (item, later) = rest.split_at(rest.first()?.count);
            rest = later;
            Some(Node(item))
        })
    }

    pub fn members(self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        let mut items = self.items();
        std::iter::from_fn(move || items.next().zip(items.next()))
    }

    /// Of two members with one name, the last counts.
    pub fn member(self, name: &str) -> Option<Node<'a>> {
        let members = self.of_kind(Kind::Object).ok()?.members();
        let named = members.filter(|(key, _)| key.string().is_ok_and(|key| key == name));
        named.last().map(|(_, value)| value)
    }
}
