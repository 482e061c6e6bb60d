//! The tokens of a JSON text, and the values that they make up.

use std::borrow::Cow;

use super::escape::unescaped;
use super::values::Error;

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
    pub kind: Kind,
    pub is_escaped: bool,
    pub text: &'a str,
    /// How many tokens it has, with itself.
    pub count: usize,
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

    #[cold]
    pub fn refusal(self, expected: &str) -> Error {
        Error {
            is_of_other_type: true,
            ..Error::new(format!("expected {expected}, got {}", self.kind().name()))
        }
    }

    #[inline]
    pub fn of_kind(self, kind: Kind) -> Result<Self, Error> {
        if self.kind() == kind {
            return Ok(self);
        }
        Err(self.refusal(&kind.name()))
    }

    #[inline]
    pub fn string(self) -> Result<Cow<'a, str>, Error> {
        let quoted = self.of_kind(Kind::String)?.text();
        let text = &quoted[1..quoted.len() - 1];
        if !self.0[0].is_escaped {
            return Ok(Cow::Borrowed(text));
        }
        let half = || Error::new("a string holds half a surrogate pair");
        unescaped(text).map(Cow::Owned).ok_or_else(half)
    }

    /// Whether the value is a certain string.
    #[inline]
    pub fn is(self, expected: &str) -> bool {
        let token = &self.0[0];
        if token.is_escaped {
            return self.string().is_ok_and(|text| text == expected);
        }
        let quoted = token.text.as_bytes();
        token.kind == Kind::String && &quoted[1..quoted.len() - 1] == expected.as_bytes()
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

    pub fn items(self) -> Nodes<'a> {
        Nodes(&self.0[1..])
    }

    pub fn members(self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        let mut items = self.items();
        std::iter::from_fn(move || items.next().zip(items.next()))
    }

    /// Of two members with one name, the last counts.
    pub fn member(self, name: &str) -> Option<Node<'a>> {
        let members = self.of_kind(Kind::Object).ok()?.members();
        let named = members.filter(|(key, _)| key.is(name));
        named.last().map(|(_, value)| value)
    }
}

/// The tokens of some values in a row.
#[derive(Clone)]
pub struct Nodes<'a>(&'a [Token<'a>]);

impl<'a> Iterator for Nodes<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        let (item, later) = self.0.split_at(self.0.first()?.count);
        self.0 = later;
        Some(Node(item))
    }
}
