//! Checks a JSON text and lists its tokens. A `serde_json::Value` would round large integers, and
//! forget the text.

use serde::de::IgnoredAny;

use super::escape::{end_of_plain, escape_at};
use super::parse::{Kind, Token};
use super::values::Error;

const DEEPEST: usize = 128;

enum Fault {
    Syntax,
    Depth,
    Overflow,
}

pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, Error> {
    let tokens = Vec::with_capacity((text.len() / 4).clamp(16, 128));
    let mut scanner = Scanner { text, tokens };
    // Scanning stops at a limit, but bad syntax further on is the more severe fault.
    let is_json = || serde_json::from_str::<IgnoredAny>(text).is_ok();
    match scanner.value(scanner.space(0), 0) {
        Ok(end) if end == text.len() => Ok(scanner.tokens),
        Err(Fault::Depth) if is_json() => Err(Error::new("the line nests too deeply")),
        Err(Fault::Overflow) if is_json() => Err(Error::new("a number is too large for a double")),
        _ => Err(Error::new("not JSON")),
    }
}

/// Each method is given a place in the text, and returns the place after what it read.
struct Scanner<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
}

impl Scanner<'_> {
    /// Gives zero at the end, and no rule accepts that.
    fn peek(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn space(&self, mut at: usize) -> usize {
        while matches!(self.peek(at), b' ' | b'\t' | b'\r' | b'\n') {
            at += 1;
        }
        at
    }

    /// Adds a token, and skips the white space after it.
    #[inline]
    fn push(&mut self, kind: Kind, start: usize, end: usize, is_escaped: bool) -> usize {
        self.tokens.push(Token {
            kind,
            is_escaped,
            text: &self.text[start..end],
            count: 1,
        });
        self.space(end)
    }

    #[inline]
    fn value(&mut self, at: usize, depth: usize) -> Result<usize, Fault> {
        match self.peek(at) {
            b'"' => self.string(at),
            b'{' => self.container(Kind::Object, b'}', at, depth),
            b'[' => self.container(Kind::Array, b']', at, depth),
            b't' => self.word(Kind::Boolean, "true", at),
            b'f' => self.word(Kind::Boolean, "false", at),
            b'n' => self.word(Kind::Null, "null", at),
            _ => self.number(at),
        }
    }

    fn container(
        &mut self,
        kind: Kind,
        closing: u8,
        start: usize,
        depth: usize,
    ) -> Result<usize, Fault> {
        if depth == DEEPEST {
            return Err(Fault::Depth);
        }
        let index = self.tokens.len();
        let mut at = self.push(kind, start, start + 1, false);
        let mut has_more = self.peek(at) != closing;
        while has_more {
            if kind == Kind::Object {
                self.expect(b'"', at)?;
                at = self.string(at)?;
                at = self.expect(b':', at)?;
            }
            at = self.value(at, depth + 1)?;
            has_more = self.peek(at) == b',';
            if has_more {
                at = self.space(at + 1);
            }
        }
        let after = self.expect(closing, at)?;
        self.tokens[index].count = self.tokens.len() - index;
        self.tokens[index].text = &self.text[start..at + 1];
        Ok(after)
    }

    fn expect(&self, mark: u8, at: usize) -> Result<usize, Fault> {
        let is_there = self.peek(at) == mark;
        is_there.then(|| self.space(at + 1)).ok_or(Fault::Syntax)
    }

    #[inline]
    fn string(&mut self, start: usize) -> Result<usize, Fault> {
        let bytes = self.text.as_bytes();
        let (mut at, mut is_escaped) = (end_of_plain(bytes, start + 1), false);
        while self.peek(at) != b'"' {
            let (_, length) = escape_at(bytes, at).ok_or(Fault::Syntax)?;
            (at, is_escaped) = (end_of_plain(bytes, at + length), true);
        }
        Ok(self.push(Kind::String, start, at + 1, is_escaped))
    }

    fn word(&mut self, kind: Kind, word: &str, at: usize) -> Result<usize, Fault> {
        if !self.text.as_bytes()[at..].starts_with(word.as_bytes()) {
            return Err(Fault::Syntax);
        }
        Ok(self.push(kind, at, at + word.len(), false))
    }

    fn number(&mut self, start: usize) -> Result<usize, Fault> {
        let mut at = start + usize::from(self.peek(start) == b'-');
        at = match self.peek(at) {
            b'0' => at + 1,
            _ => self.digits(at)?,
        };
        let mut kind = Kind::Integer;
        if self.peek(at) == b'.' {
            (kind, at) = (Kind::Number, self.digits(at + 1)?);
        }
        let mut may_overflow = kind == Kind::Number && at - start > 308;
        if matches!(self.peek(at), b'e' | b'E') {
            at += usize::from(matches!(self.peek(at + 1), b'+' | b'-'));
            (kind, at, may_overflow) = (Kind::Number, self.digits(at + 1)?, true);
        }
        if may_overflow && !self.text[start..at].parse().is_ok_and(f64::is_finite) {
            return Err(Fault::Overflow);
        }
        Ok(self.push(kind, start, at, false))
    }

    fn digits(&self, start: usize) -> Result<usize, Fault> {
        let mut at = start;
        while self.peek(at).is_ascii_digit() {
            at += 1;
        }
        (at > start).then_some(at).ok_or(Fault::Syntax)
    }
}
