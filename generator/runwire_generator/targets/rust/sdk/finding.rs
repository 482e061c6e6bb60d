//! Findings of the order rules, and their wording.

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::description::{Level, Row, Tables};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }

    pub(super) fn of(level: Level) -> Option<Self> {
        let all = [Self::Note, Self::Warning, Self::Error];
        all.get(level.checked_sub(1)?).copied()
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A broken rule. It quotes no text of the stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub scope: &'static str,
    pub message: String,
    /// Of the event that it is about, from 1. For `unclosed`, that is the opening one.
    pub position: u64,
    /// The field that it is about, or nothing.
    pub pointer: &'static str,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (position, severity, rule) = (self.position, self.severity, self.rule);
        write!(f, "event {position}: {severity} {rule}: {}", self.message)
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut object = out.serialize_struct("Finding", 6)?;
        object.serialize_field("rule", self.rule)?;
        object.serialize_field("severity", self.severity.as_str())?;
        object.serialize_field("scope", self.scope)?;
        object.serialize_field("message", &self.message)?;
        object.serialize_field("position", &self.position)?;
        object.serialize_field("pointer", self.pointer)?;
        object.end()
    }
}

/// What is wrong, before it is known how severe that is.
pub struct Fault {
    pub rule: &'static str,
    pub message: String,
    pub pointer: &'static str,
}

impl Fault {
    pub fn new(rule: &'static str, message: String) -> Self {
        Self {
            rule,
            message,
            pointer: "",
        }
    }

    pub fn at(self, pointer: &'static str) -> Self {
        Self { pointer, ..self }
    }
}

pub fn scope_phrase(tables: &Tables, scope: usize) -> String {
    if tables.run_scope == Some(scope) {
        return "the run".into();
    }
    format!("this {}", tables.scopes[scope].name)
}

pub fn one_of<T: AsRef<str>>(words: impl IntoIterator<Item = T>) -> String {
    let words = Vec::from_iter(words);
    let words = Vec::from_iter(words.iter().map(T::as_ref));
    match words.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => words.concat(),
    }
}

/// `this` names the instance, and `event` is what the catalog calls the event, if anything.
pub fn cell_message(rule: &str, this: &str, row: &Row, event: Option<&str>) -> String {
    let expected = one_of(row.expected.iter().filter(|w| Some(w.as_str()) != event));
    let event = event.unwrap_or("this event");
    match (rule, expected.as_str()) {
        ("missing-start", "") => "the run has not started: expected its start first".into(),
        ("missing-start", _) => format!("the run has not started: expected {expected} first"),
        ("already-open", _) => format!("{this} is already open"),
        ("reused", _) => format!("{this} has ended, and cannot begin again"),
        ("out-of-order", "") => format!("{this} cannot have {event} here"),
        ("out-of-order", _) => format!("{this} cannot have {event} here: expected {expected}"),
        _ if row.has_ended => format!("{this} has ended"),
        (_, "") => format!("{this} is not open"),
        _ => format!("{this} is not open: expected {expected} first"),
    }
}
