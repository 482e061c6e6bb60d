//! Small stand-ins for JSON values, which are equal only for equal values.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::hashing::digest;
use super::raw;
use super::view::View;

/// Of a string that is remembered as it is, in characters.
const MAX_KEPT_LENGTH: usize = 256;
const LONGEST_QUOTE: usize = 24;

#[derive(Clone, Debug, PartialEq)]
pub enum Scalar<'a> {
    Null,
    Boolean(bool),
    /// Also for `1.0`.
    Integer(i128),
    Number(f64),
    Text(Cow<'a, str>),
    /// Of an object, an array, or a long string or integer.
    Digest(u128),
}

impl<'a> Scalar<'a> {
    #[inline]
    pub fn of(value: View<'a>) -> Self {
        match value {
            View::Text(text) if text.len() <= MAX_KEPT_LENGTH => Self::Text(text.into()),
            View::Integer(whole) => Self::Integer(whole.into()),
            View::Absent | View::Null => Self::Null,
            _ => Self::of_unusual(value),
        }
    }

    fn of_unusual(value: View<'a>) -> Self {
        if let Some(text) = value.text() {
            if text.len() <= MAX_KEPT_LENGTH || text.chars().nth(MAX_KEPT_LENGTH).is_none() {
                return Self::Text(text);
            }
            return Self::Digest(digest(('"', text)));
        }
        match (value, value.integer()) {
            (_, Some(whole)) => Self::Integer(whole),
            (View::Boolean(truth), _) => Self::Boolean(truth),
            (View::Number(number), _) => Self::Number(number),
            _ => Self::Digest(digest_of_json(&value.json())),
        }
    }

    pub fn into_owned(self) -> Scalar<'static> {
        match self {
            Self::Null => Scalar::Null,
            Self::Boolean(truth) => Scalar::Boolean(truth),
            Self::Integer(whole) => Scalar::Integer(whole),
            Self::Number(number) => Scalar::Number(number),
            Self::Text(text) => Scalar::Text(text.into_owned().into()),
            Self::Digest(digest) => Scalar::Digest(digest),
        }
    }

    /// Adds a part to a key: a letter for its type, two bytes for its length, and its bytes.
    #[inline]
    pub fn append_to(&self, key: &mut Vec<u8>) {
        let mut append = |letter: u8, bytes: &[u8]| {
            let [low, high] = (bytes.len() as u16).to_le_bytes();
            key.extend_from_slice(&[letter, low, high]);
            key.extend_from_slice(bytes);
        };
        match self {
            Self::Null => append(b'0', &[]),
            Self::Boolean(truth) => append(b'b', &[u8::from(*truth)]),
            Self::Integer(whole) => match i64::try_from(*whole) {
                Ok(short) => append(b'i', &short.to_le_bytes()),
                Err(_) => append(b'I', &whole.to_le_bytes()),
            },
            Self::Number(number) => append(b'n', &number.to_le_bytes()),
            Self::Text(text) => append(b't', text.as_bytes()),
            Self::Digest(digest) => append(b'd', &digest.to_le_bytes()),
        }
    }

    /// The entry of `cases` for the value. Entries are text, even for numbers.
    pub fn case_name(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Null | Self::Digest(_) => None,
            Self::Text(text) => Some(Cow::Borrowed(text)),
            _ => Some(self.json().into()),
        }
    }

    pub fn json(&self) -> String {
        match self {
            Self::Null => "null".into(),
            Self::Boolean(truth) => truth.to_string(),
            Self::Integer(whole) => whole.to_string(),
            Self::Number(number) => View::Number(*number).json().into(),
            Self::Text(text) => raw::quoted(text),
            Self::Digest(_) => raw::quoted("(value withheld)"),
        }
    }

    /// How a finding shows a value of the stream.
    pub fn shown(&self) -> String {
        match self {
            Self::Null => "none".into(),
            Self::Text(_) => "(text withheld)".into(),
            Self::Digest(_) => "(value withheld)".into(),
            _ => self.json().chars().take(LONGEST_QUOTE).collect(),
        }
    }
}

/// The order of an object's members does not count.
fn digest_of_json(text: &str) -> u128 {
    let inner = |text| {
        let mut key = Vec::new();
        Scalar::of(View::of_json(text)).append_to(&mut key);
        key
    };
    if text.starts_with('{') {
        let members = raw::members(text).map(|(name, value)| (raw::string(name), inner(value)));
        digest(('{', members.collect::<BTreeMap<_, _>>()))
    } else if text.starts_with('[') {
        digest(('[', raw::parts(text).map(inner).collect::<Vec<_>>()))
    } else {
        digest(('0', text))
    }
}
