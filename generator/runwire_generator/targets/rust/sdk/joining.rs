//! Applies the `join` of scopes, which checks what the parts of a text add up to.

use serde::de::IgnoredAny;

use super::description::Join;
use super::finding::Fault;
use super::instances::{Id, Joined};
use super::interpreter::{Interpreter, WARNING};
use super::subject::Subject;
use super::view::View;

/// Characters of joined text that are held at a time, for all runs.
const MAX_JOINED_LENGTH: usize = 1 << 24;

impl Interpreter<'_> {
    pub fn join(&mut self, id: Id, join: &Join, subject: &Subject) {
        let tables = self.tables;
        let text_of = |fields| subject.read_first(tables, fields).and_then(View::text);
        if let Some(part) = text_of(&join.parts) {
            self.add_part(id, &part);
        }
        let instance = &self.run.instances[id];
        let Joined::Text(joined, _) = &instance.joined else {
            return;
        };
        // The texts are compared in place, and their lengths first.
        if text_of(&join.equals).is_some_and(|whole| whole != *joined) {
            let scope = &tables.scopes[instance.scope].name;
            let text = format!("this differs from the joined parts of its {scope}");
            self.report(id, None, Fault::new("bad-join", text));
        }
    }

    /// Lets go of the joined text too.
    pub fn check_joined_json(&mut self, id: Id) {
        let joined = self.take_text(id);
        let scope = &self.tables.scopes[self.run.instances[id].scope];
        let passes = match scope.joined_json.as_deref() {
            None => true,
            Some("whole") => joined.is_empty() || parsed(&joined).is_ok(),
            Some(_) => begins_json(&joined),
        };
        if !passes {
            let text = format!("the joined parts of {} are not JSON", self.this(id));
            self.report(id, None, Fault::new("bad-join", text));
        }
    }

    pub fn take_text(&mut self, id: Id) -> String {
        let Joined::Text(text, length) = std::mem::take(&mut self.run.instances[id].joined) else {
            return String::new();
        };
        *self.joined_length -= length;
        text
    }

    fn add_part(&mut self, id: Id, part: &str) {
        let added = part.chars().count();
        match &mut self.run.instances[id].joined {
            Joined::TooLong => return,
            Joined::Text(text, length) => {
                text.push_str(part);
                *length += added;
            }
            nothing => *nothing = Joined::Text(part.into(), added),
        }
        *self.joined_length += added;
        if *self.joined_length > MAX_JOINED_LENGTH {
            self.take_text(id);
            self.run.instances[id].joined = Joined::TooLong;
            let scope = &self.tables.scopes[self.run.instances[id].scope];
            let text = format!(
                "the joined parts of {} are too long to check",
                self.this(id)
            );
            self.add_finding(&scope.name, WARNING, Fault::new("order-limit", text));
        }
    }
}

fn parsed(text: &str) -> serde_json::Result<IgnoredAny> {
    // serde_json refuses its private keys, which begin with `$`. To JSON, `_` is the same.
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&text.replace('$', "_")))
}

/// Whether more text could make this one JSON value.
fn begins_json(text: &str) -> bool {
    let may_go_on = |text: &str| parsed(text).map_or_else(|error| error.is_eof(), |_| true);
    // serde_json does not judge an escape that is cut off, and refuses a number that is.
    if ends_inside_unicode_escape(text) {
        return may_go_on(&format!("{text}0000"));
    }
    may_go_on(text) || may_go_on(&format!("{text}0"))
}

fn ends_inside_unicode_escape(text: &str) -> bool {
    let mut near_end = text
        .rmatch_indices("\\u")
        .take_while(|(at, _)| text.len() - at < 6);
    near_end.any(|(at, _)| (at - text[..at].trim_end_matches('\\').len()) & 1 == 0)
}
