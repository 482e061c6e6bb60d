//! A reader, a writer and a verifier of streams, and the decoding of any named type.

#[rustfmt::skip]
mod catalog;
mod checking;
mod description;
mod finding;
mod frames;
mod hashing;
mod instances;
mod interpreter;
mod joining;
mod keys;
mod matching;
mod numbering;
mod reader;
mod scalar;
mod subject;
mod verifier;
mod writer;

use std::borrow::Cow;

use serde::Serialize;

use super::view::Inspect;
use super::{choose, decode, encode, parse, raw, read, scan, types, view, Error, Event, Json};

pub use self::catalog::public::*;
pub use self::finding::{Finding, Severity};
pub use self::frames::Format;
pub use self::reader::{ReadError, Reader};
pub use self::verifier::Verifier;
pub use self::writer::{WriteError, Writer};
pub use super::read::Read as Decode;

/// The kind of an event, as the catalog spells it, if it has one.
pub fn kind_of(event: &Event) -> Option<Cow<'_, str>> {
    let class = catalog::classify(event);
    let rules = &description::envelopes(false)[class.envelope].kinds;
    rules.kind(event.view(), class.kind)
}

/// Decodes JSON text as any type of the catalog.
pub fn decode_as<T: Decode>(text: &str) -> Result<T, Error> {
    read::from_text(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// Decodes a `serde_json::Value`, a `Json` or another decoded value as any type of the catalog.
pub fn from_value<T: Decode>(value: &(impl Serialize + ?Sized)) -> Result<T, Error> {
    decode_as(json_of(value)?.text())
}

fn json_of(value: &(impl Serialize + ?Sized)) -> Result<Json, Error> {
    Json::of(value).map_err(|_| Error::new("the value cannot be written as JSON"))
}
