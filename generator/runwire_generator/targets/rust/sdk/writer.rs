//! Frames events, and refuses those that would break the order of the stream.
//!
//! A verifier changes as it checks, so the writer has two. An event goes to the trial one first,
//! and to the other once it is written. After a refusal the trial one is restored from the other,
//! so only a refusal costs a copy.

use std::fmt;
use std::io::{self, Write};

use serde::Serialize;

use super::catalog::{classify, Class};
use super::description::{envelopes, Framing, SENTINEL};
use super::finding::{Finding, Severity};
use super::frames::{framing_for, trimmed, Format};
use super::reader::is_skipped;
use super::verifier::Verifier;
use super::view::{Inspect, View};
use super::{decode, encode, json_of, raw, Error, Event};

/// Why a writer did not write. After all but `Io`, it goes on as if it had not been asked.
#[derive(Debug)]
pub enum WriteError {
    /// The event, or the end of the stream, would break these rules.
    Order(Vec<Finding>),
    /// The value is no event of the catalog.
    BadEvent(Error),
    Closed,
    Io(io::Error),
}

impl fmt::Display for WriteError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Order(findings) => {
                f.write_str(&Vec::from_iter(findings.iter().map(Finding::to_string)).join("; "))
            }
            Self::BadEvent(error) => error.fmt(f),
            Self::Closed => f.write_str("the writer is closed"),
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for WriteError {}

impl From<Error> for WriteError {
    fn from(error: Error) -> Self {
        Self::BadEvent(error.without_keys())
    }
}

impl From<io::Error> for WriteError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// Writes one stream, and flushes each event. Its methods return the warnings and notes.
///
/// Dropping it writes nothing, as a stream that failed must not look whole.
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
    format: Option<Format>,
    trial: Verifier,
    written: Verifier,
    is_closed: bool,
}

impl<W: Write> Writer<W> {
    pub fn new(sink: W) -> Self {
        Self::with(sink, Verifier::new())
    }

    /// For one direction of a connection. It leaves out the duplex scopes.
    pub fn one_way(sink: W) -> Self {
        Self::with(sink, Verifier::one_way())
    }

    /// Without this, events are server-sent if the catalog has a `framing`.
    #[must_use]
    pub fn format(mut self, format: Format) -> Self {
        self.format = Some(format);
        self
    }

    /// Writes an event with its sequence number.
    pub fn write(&mut self, event: &Event) -> Result<Vec<Finding>, WriteError> {
        self.write_json(encode(event), classify(event))
    }

    /// Writes fields as an event of the main envelope, with the tag of a kind and its number.
    pub fn write_kind<T: Serialize + ?Sized>(
        &mut self,
        kind: &str,
        fields: &T,
    ) -> Result<Vec<Finding>, WriteError> {
        let Some((kind, tags)) = envelopes(false)[0].kinds.tags.entry(kind) else {
            return Err(Error::new("the catalog lists no such kind").into());
        };
        let mut json = json_of(fields)?.to_string();
        for (steps, tag) in tags {
            json = raw::with_field(&json, steps, tag.text());
        }
        let kind = Some(kind);
        self.write_json(json, Class { envelope: 0, kind })
    }

    /// Ends the stream with its sentinel, if it has one. If it may not end here, it stays open.
    pub fn close(&mut self) -> Result<Vec<Finding>, WriteError> {
        if self.is_closed {
            return Ok(Vec::new());
        }
        let frame = match framing_for(self.format)? {
            Some(Framing {
                sentinel: Some(sentinel),
                sentinel_name,
                ..
            }) => frame(sentinel_name.as_deref(), sentinel)?,
            _ => String::new(),
        };
        let findings = self.written.clone().end_with_sentinel(!frame.is_empty());
        let warnings = self.send(&frame, findings)?;
        self.is_closed = true;
        Ok(warnings)
    }

    /// With a `Vec<u8>` as the sink, an async server can take the bytes of each event from here.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.sink
    }

    pub fn into_inner(self) -> W {
        self.sink
    }

    fn with(sink: W, verifier: Verifier) -> Self {
        Self {
            sink,
            format: None,
            trial: verifier.clone(),
            written: verifier,
            is_closed: false,
        }
    }

    fn write_json(&mut self, mut json: String, class: Class) -> Result<Vec<Finding>, WriteError> {
        if self.is_closed {
            return Err(WriteError::Closed);
        }
        let number = self.written.due_number(View::of_json(&json), class);
        if let Some((sequence, number)) = envelopes(false)[class.envelope]
            .sequence
            .as_ref()
            .zip(number)
        {
            json = raw::with_field(&json, &sequence.field, &number.to_string());
        }
        // What is checked is what a reader will see.
        let event = decode(&json)?;
        let frame = match framing_for(self.format)? {
            Some(framing) => server_sent(framing, &json, &event)?,
            None => json + "\n",
        };
        let findings = self.trial.push(&event);
        match self.send(&frame, findings) {
            Ok(_) => Ok(self.written.push(&event)),
            Err(error) => {
                self.trial.undo(&self.written);
                Err(error)
            }
        }
    }

    fn send(
        &mut self,
        frame: &str,
        mut findings: Vec<Finding>,
    ) -> Result<Vec<Finding>, WriteError> {
        let is_error = |finding: &Finding| finding.severity == Severity::Error;
        if findings.iter().any(is_error) {
            findings.retain(is_error);
            return Err(WriteError::Order(findings));
        }
        self.sink.write_all(frame.as_bytes())?;
        self.sink.flush()?;
        Ok(findings)
    }
}

fn server_sent(framing: &Framing, json: &str, event: &Event) -> Result<String, Error> {
    if framing.data_form == "text" {
        return frame(None, &bare_text(json, framing)?);
    }
    if matches!(framing.naming.as_str(), "any" | "optional") {
        return frame(None, json);
    }
    let (class, event) = (classify(event), event.view());
    let rules = &envelopes(false)[class.envelope].kinds;
    // Without a tag, it goes by the member that tells its kind, such as `error`.
    let name = rules.stated_tag(event).or_else(|| {
        let kind = rules.kind(event, class.kind)?;
        let telling = rules.keys.iter().find(|(_, told)| *told == kind);
        Some(telling.map_or(kind, |(key, _)| key.into()))
    });
    if framing.naming == "required" {
        return frame(name.as_deref(), json);
    }
    let data = View::of_json(json).member("data");
    let form = framing.data_forms.get(name.as_deref().unwrap_or_default());
    let text = data
        .text()
        .filter(|_| form.is_some_and(|form| form == "text"));
    let is_quoted = |text: &str| trimmed(text.as_bytes()).starts_with(b"\"");
    let text = text.filter(|text| survives_as_text(text, framing) && !is_quoted(text));
    frame(name.as_deref(), &text.unwrap_or_else(|| data.json()))
}

/// Where all data is text, there are no quotes to fall back on.
fn bare_text(json: &str, framing: &Framing) -> Result<String, Error> {
    let text = raw::string(json);
    if !survives_as_text(&text, framing) || is_skipped(framing, "", text.as_bytes()) {
        return Err(Error::new(
            "a reader would not get this text back from a server-sent event",
        ));
    }
    Ok(text.into())
}

fn survives_as_text(text: &str, framing: &Framing) -> bool {
    let bare = trimmed(text.as_bytes());
    let is_sentinel = bare == framing.sentinel.as_deref().unwrap_or(SENTINEL).as_bytes();
    !(is_sentinel || text.contains('\r'))
}

fn frame(name: Option<&str>, data: &str) -> Result<String, Error> {
    let data = data.replace('\n', "\ndata: ");
    match name.unwrap_or_default() {
        "" => Ok(format!("data: {data}\n\n")),
        name if name.contains(['\n', '\r']) => Err(Error::new(
            "a kind with a line break cannot stand in an \"event:\" line",
        )),
        name => Ok(format!("event: {name}\ndata: {data}\n\n")),
    }
}
