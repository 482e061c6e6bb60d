//! The values that events are made of, besides those of the catalog.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The members of an object that the catalog does not name.
pub type Extra = BTreeMap<String, Json>;

/// An RFC 3339 time. It stays text, so it keeps its nanoseconds.
pub type Timestamp = String;

/// Any JSON value. It stays text, so that no number is rounded.
#[derive(Clone)]
pub struct Json(pub(super) Box<str>);

impl Json {
    /// Writes any value as JSON.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> serde_json::Result<Self> {
        serde_json::to_string(value).map(|text| Self::of_valid(&text))
    }

    /// Reads the value as a type of yours, or as a `serde_json::Value`.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> serde_json::Result<T> {
        serde_json::from_str(&self.0)
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// In valid JSON a line break can only be white space.
    pub(super) fn of_valid(text: &str) -> Self {
        // Without an early exit, the loop takes many bytes at a time.
        if text.bytes().fold(u8::MAX, u8::min) < b' ' {
            return Self(text.replace(['\n', '\r'], "").into());
        }
        Self(text.into())
    }
}

impl Default for Json {
    fn default() -> Self {
        Self::of_valid("null")
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self::of_valid(&value.to_string())
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        let value = |json: &Self| json.parse::<Value>().ok();
        self.0 == other.0 || value(self).is_some_and(|own| Some(own) == value(other))
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A value that is valid whatever it holds, as a payload with a convention is.
#[derive(Clone, Debug, PartialEq)]
pub enum Customary<T> {
    Value(T),
    /// It does not fit `T`.
    Raw(Json),
}

/// A value whose schema describes one JSON type, but does not insist on it.
#[derive(Clone, Debug, PartialEq)]
pub enum Loose<T> {
    Value(T),
    /// It has another JSON type.
    Raw(Json),
}

/// What went wrong. Variants that fail equally deep are ranked in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Code {
    WrongConstant,
    MissingField,
    Other,
}

/// Why a line is no event, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub pointer: String,
    pub reason: String,
    pub(super) code: Code,
    pub(super) is_of_other_type: bool,
    /// A bit for each step of the pointer, from the lowest: whether the catalog names it.
    pub(super) named_steps: u32,
}

impl Error {
    pub(super) fn new(reason: impl Into<String>) -> Self {
        Self {
            pointer: String::new(),
            reason: reason.into(),
            code: Code::Other,
            is_of_other_type: false,
            named_steps: 0,
        }
    }

    pub(super) fn with_code(self, code: Code) -> Self {
        Self { code, ..self }
    }

    pub(super) fn inside(self, step: impl fmt::Display) -> Self {
        let token = step.to_string().replace('~', "~0").replace('/', "~1");
        Self {
            pointer: format!("/{token}{}", self.pointer),
            code: self.code,
            named_steps: (self.named_steps << 1) | 1,
            ..Self::new(self.reason)
        }
    }

    pub(super) fn inside_map(self, key: &str) -> Self {
        let mut error = self.inside(key);
        error.named_steps &= !1;
        error
    }

    /// Puts `*` for the keys of maps, which are text of the stream, and for steps beyond the bits.
    pub(super) fn without_keys(self) -> Self {
        let shown = |(step, index): (&str, u32)| match self.named_steps.checked_shr(index) {
            Some(bits) if bits & 1 == 1 => format!("/{step}"),
            _ => "/*".into(),
        };
        let steps = self.pointer.split('/').skip(1).zip(0..);
        let pointer = steps.map(shown).collect();
        Self { pointer, ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colon = if self.pointer.is_empty() { "" } else { ": " };
        write!(f, "{}{colon}{}", self.pointer, self.reason)
    }
}

impl std::error::Error for Error {}
