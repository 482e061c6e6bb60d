//! Cuts a stream into the texts of events.
//!
//! A read may end anywhere, so the start of a line is held until its end comes:
//!
//! ```text
//! event: a\r       ends a line
//! \ndata: {"n"     the LF belongs to that CR; the rest is held
//! : 1}\n\n         gives the frame of line 2, with the name a and the data {"n": 1}
//! ```
//!
//! What passes the size limit is reported at once, and dropped up to the end of its event.

use std::io::{self, BufRead};
use std::mem::take;

use super::description::{envelopes, Framing};

const BOM: &[u8] = "\u{feff}".as_bytes();
const LINE_OVERHEAD: usize = "\u{feff}data: ".len();

/// How a stream frames its events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// JSON Lines.
    Jsonl,
    /// Server-sent events, for a catalog that has a `framing`.
    Sse,
}

/// The catalog's framing, unless the format is JSON Lines.
pub fn framing_for(format: Option<Format>) -> io::Result<Option<&'static Framing>> {
    match (format, &envelopes(false)[0].framing) {
        (Some(Format::Jsonl), _) => Ok(None),
        (Some(Format::Sse), None) => Err(io::Error::new(
            io::ErrorKind::Unsupported,
            "the catalog has no \"framing\", so its events are not server-sent",
        )),
        (_, framing) => Ok(framing.as_ref()),
    }
}

#[derive(Debug)]
pub struct Frame {
    pub line: u64,
    /// None in JSON Lines, and empty for a server-sent event without a name.
    pub name: Option<Vec<u8>>,
    /// None if it is too long.
    pub data: Option<Vec<u8>>,
}

#[derive(Debug, Default)]
pub struct Splitter {
    /// Without one, the first line that is not blank tells it.
    pub format: Option<Format>,
    pub max_bytes: usize,
    held: Vec<u8>,
    follows_cr: bool,
    skips_line: bool,
    ended_lines: u64,
    is_exhausted: bool,
    // The server-sent event at hand.
    name: Vec<u8>,
    data: Vec<u8>,
    data_line: Option<u64>,
    skips_event: bool,
}

impl Splitter {
    /// Takes no more from the source than the frame, so it never waits for a later one.
    pub fn next_frame(&mut self, source: &mut dyn BufRead) -> io::Result<Option<Frame>> {
        while !self.is_exhausted {
            let chunk = match source.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                chunk => chunk?,
            };
            self.is_exhausted = chunk.is_empty();
            // The last line needs no end, and the last event no blank line.
            let (used, frame) = match self.is_exhausted {
                true => (0, self.end_line()),
                false => self.feed(chunk),
            };
            source.consume(used);
            if frame.is_some() {
                return Ok(frame);
            }
        }
        Ok(self.end_event())
    }

    /// Takes at most one line, and returns how many bytes that was.
    fn feed(&mut self, chunk: &[u8]) -> (usize, Option<Frame>) {
        if take(&mut self.follows_cr) && chunk[0] == b'\n' {
            return (1, None);
        }
        let end = line_end(chunk);
        if !self.skips_line {
            let room = self.max_bytes.saturating_add(LINE_OVERHEAD);
            let room = room.saturating_sub(self.held.len());
            self.held.extend_from_slice(&chunk[..end.min(room)]);
            if end > room {
                return (end, self.skip_line());
            }
        }
        let Some(&mark) = chunk.get(end) else {
            return (end, None);
        };
        self.follows_cr = mark == b'\r';
        (end + 1, self.end_line())
    }

    fn line(&self) -> u64 {
        self.ended_lines + 1
    }

    fn take_line(&mut self) -> Vec<u8> {
        let mut line = take(&mut self.held);
        if self.ended_lines == 0 && line.starts_with(BOM) {
            line.drain(..BOM.len());
        }
        if self.format.is_none() && !trimmed(&line).is_empty() {
            self.format = Some(match split_field(&line).0 {
                b"" | b"data" | b"event" | b"id" | b"retry" => Format::Sse,
                _ => Format::Jsonl,
            });
        }
        line
    }

    fn json_line(&self, data: Option<Vec<u8>>) -> Frame {
        Frame {
            line: self.line(),
            name: None,
            data: data.filter(|data| data.len() <= self.max_bytes),
        }
    }

    fn skip_line(&mut self) -> Option<Frame> {
        self.skips_line = true;
        let is_comment = self.take_line().starts_with(b":");
        match self.format {
            Some(Format::Sse) if is_comment => None,
            Some(Format::Sse) => self.skip_event(),
            _ => Some(self.json_line(None)),
        }
    }

    fn skip_event(&mut self) -> Option<Frame> {
        self.data = Vec::new();
        let was_reported = std::mem::replace(&mut self.skips_event, true);
        (!was_reported).then(|| Frame {
            line: self.data_line.unwrap_or(self.line()),
            name: Some(take(&mut self.name)),
            data: None,
        })
    }

    fn end_line(&mut self) -> Option<Frame> {
        let line = self.take_line();
        let frame = match self.format {
            _ if take(&mut self.skips_line) => None,
            Some(Format::Sse) if line.is_empty() => self.end_event(),
            Some(Format::Sse) => self.take_field(&line),
            _ if trimmed(&line).is_empty() => None,
            _ => Some(self.json_line(Some(line))),
        };
        self.ended_lines += 1;
        frame
    }

    fn take_field(&mut self, line: &[u8]) -> Option<Frame> {
        match split_field(line) {
            (b"event", value) => self.name = value.into(),
            (b"data", value) if !self.skips_event => {
                match self.data_line {
                    Some(_) => self.data.push(b'\n'),
                    None => self.data_line = Some(self.line()),
                }
                self.data.extend_from_slice(value);
                if self.data.len() > self.max_bytes {
                    return self.skip_event();
                }
            }
            _ => {}
        }
        None
    }

    fn end_event(&mut self) -> Option<Frame> {
        let (name, data) = (Some(take(&mut self.name)), Some(take(&mut self.data)));
        let was_skipped = take(&mut self.skips_event);
        let line = self.data_line.take().filter(|_| !was_skipped)?;
        Some(Frame { line, name, data })
    }
}

/// The place of the first CR or LF, or else the length.
fn line_end(bytes: &[u8]) -> usize {
    let is_end = |&byte: &u8| byte == b'\n' || byte == b'\r';
    // Without an early exit, the inner loop takes a whole block at a time.
    let lacks_end = |block: &&[u8]| block.iter().fold(0, |n, b| n | u8::from(is_end(b))) == 0;
    let start = bytes.chunks_exact(32).take_while(lacks_end).count() * 32;
    let found = bytes[start..].iter().position(is_end);
    found.map_or(bytes.len(), |at| start + at)
}

fn split_field(line: &[u8]) -> (&[u8], &[u8]) {
    let mut halves = line.splitn(2, |&byte| byte == b':');
    let field = halves.next().unwrap_or_default();
    let value = halves.next().unwrap_or_default();
    (field, value.strip_prefix(b" ").unwrap_or(value))
}

pub fn trimmed(bytes: &[u8]) -> &[u8] {
    let is_text = |byte: &u8| !byte.is_ascii_whitespace();
    match (
        bytes.iter().position(is_text),
        bytes.iter().rposition(is_text),
    ) {
        (Some(first), Some(last)) => &bytes[first..=last],
        _ => &[],
    }
}
