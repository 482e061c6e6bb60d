//! Reads decoded events from JSON Lines or server-sent events.

use std::fmt;
use std::io::{self, BufRead};

use super::description::{Framing, SENTINEL};
use super::frames::{framing_for, trimmed, Format, Frame, Splitter};
use super::{decode, raw, scan, Error, Event};

const MAX_EVENT_BYTES: usize = 64 << 20;

/// Why a reader gave no event.
#[derive(Debug)]
pub enum ReadError {
    /// A part of the stream is no event. Reading can go on. `line` counts from 1.
    BadEvent { line: u64, error: Error },
    /// The source failed, and the reader has ended.
    Io(io::Error),
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadEvent { line, error } => write!(f, "line {line}: {error}"),
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for ReadError {}

/// An iterator over the events of one stream.
#[derive(Debug)]
pub struct Reader<R> {
    source: R,
    splitter: Splitter,
    saw_sentinel: bool,
    has_failed: bool,
}

impl<R: BufRead> Reader<R> {
    pub fn new(source: R) -> Self {
        let mut splitter = Splitter::default();
        splitter.max_bytes = MAX_EVENT_BYTES;
        Self {
            source,
            splitter,
            saw_sentinel: false,
            has_failed: false,
        }
    }

    /// Without this, the first line that is not blank tells the format.
    #[must_use]
    pub fn format(mut self, format: Format) -> Self {
        self.splitter.format = Some(format);
        self
    }

    /// Sets the size of the largest event, which is 64 MiB otherwise.
    #[must_use]
    pub fn max_bytes(mut self, max_bytes: usize) -> Self {
        self.splitter.max_bytes = max_bytes;
        self
    }

    /// Whether the stream has ended with the catalog's sentinel.
    pub fn saw_sentinel(&self) -> bool {
        self.saw_sentinel
    }

    pub fn into_inner(self) -> R {
        self.source
    }

    fn next_event(&mut self) -> Result<Option<Event>, ReadError> {
        let framing = framing_for(self.splitter.format).map_err(ReadError::Io)?;
        if framing.is_none() {
            self.splitter.format = Some(Format::Jsonl);
        }
        while !self.saw_sentinel {
            let frame = self.splitter.next_frame(&mut self.source);
            let Some(frame) = frame.map_err(ReadError::Io)? else {
                break;
            };
            let line = frame.line;
            match self.event_of(frame, framing) {
                Ok(None) => {}
                Ok(event) => return Ok(event),
                Err(error) => {
                    let error = error.without_keys();
                    return Err(ReadError::BadEvent { line, error });
                }
            }
        }
        Ok(None)
    }

    /// Gives nothing for a frame that is skipped.
    fn event_of(
        &mut self,
        frame: Frame,
        framing: Option<&Framing>,
    ) -> Result<Option<Event>, Error> {
        let Some(data) = frame.data else {
            let most = self.splitter.max_bytes;
            return Err(Error::new(format!("the event is longer than {most} bytes")));
        };
        let (Some(name), Some(framing)) = (frame.name, framing) else {
            return decode(utf8(&data)?).map(Some);
        };
        if trimmed(&data) == framing.sentinel.as_deref().unwrap_or(SENTINEL).as_bytes() {
            self.saw_sentinel = framing.sentinel.is_some();
            return Ok(None);
        }
        let name = String::from_utf8_lossy(&name);
        if is_skipped(framing, &name, &data) {
            return Ok(None);
        }
        server_sent_event(framing, &name, &data).map(Some)
    }
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Result<Event, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_failed {
            return None;
        }
        let event = self.next_event();
        // A loop that skips errors must not spin on a source that keeps failing.
        self.has_failed = matches!(event, Err(ReadError::Io(_)));
        event.transpose()
    }
}

impl<R: BufRead> std::iter::FusedIterator for Reader<R> {}

/// Whether a server-sent event says nothing. One of a listed kind always does.
pub fn is_skipped(framing: &Framing, name: &str, data: &[u8]) -> bool {
    if framing.data_forms.get(kind_named(name)).is_some() {
        return false;
    }
    let (text, stated) = (trimmed(data), &framing.keep_alives);
    let has_stated_name = stated.names.iter().any(|each| each == name);
    match text {
        [] => data.is_empty() || framing.data_form == "json",
        [b'{', inside @ .., b'}'] if trimmed(inside).is_empty() => {
            has_stated_name || is_usual_keep_alive(name)
        }
        _ if text == name.as_bytes() && is_usual_keep_alive(name) => true,
        _ => {
            // An object with members is an event all the same, and unnamed text may be a torn one.
            let is_stated = (has_stated_name && !name.is_empty())
                || stated.data.iter().any(|each| each.as_bytes() == text);
            is_stated && !(text.starts_with(b"{") && checked_json(text).is_ok())
        }
    }
}

fn is_usual_keep_alive(name: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let parts = ["heartbeat", "keepalive", "keep-alive"];
    words.any(|word| word == "ping")
        || parts.iter().any(|part| name.contains(part))
        || matches!(name, "done" | "end" | "close")
}

fn kind_named(name: &str) -> &str {
    match name {
        "" => "message",
        _ => name,
    }
}

fn server_sent_event(framing: &Framing, name: &str, data: &[u8]) -> Result<Event, Error> {
    let as_text = || raw::quoted(&String::from_utf8_lossy(data));
    let json_or_text = || checked_json(data).map_or_else(|_| as_text(), String::from);
    if framing.naming != "kind" {
        return match framing.data_form.as_str() {
            "json" => decode(utf8(data)?),
            "text" => decode(&as_text()),
            _ => decode(&json_or_text()),
        };
    }
    let kind = kind_named(name);
    let value = match framing.data_forms.get(kind).map(String::as_str) {
        None if name.is_empty() => {
            return Err(Error::new(
                "the event has no \"event:\" line, and so no kind",
            ));
        }
        Some("json") => checked_json(data)?.into(),
        Some("text") if !trimmed(data).starts_with(b"\"") => as_text(),
        _ => json_or_text(),
    };
    let kind = raw::quoted(kind);
    decode(&format!(r#"{{"event":{kind},"data":{value}}}"#))
}

fn checked_json(data: &[u8]) -> Result<&str, Error> {
    let text = utf8(data)?;
    scan::tokens(text).map(|_| text)
}

fn utf8(data: &[u8]) -> Result<&str, Error> {
    std::str::from_utf8(data).map_err(|_| Error::new("not UTF-8"))
}
