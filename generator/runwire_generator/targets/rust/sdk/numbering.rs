//! Checks the sequence numbers and counters of a run.
//!
//! Where the numbers go 1, 2, 4, the third event gets `sequence-gap`. The run may then lack events,
//! so its scopes report nothing until it begins anew.

use super::description::{Envelope, Sequence};
use super::finding::Fault;
use super::interpreter::Interpreter;
use super::scalar::Scalar;
use super::view::View;

#[derive(Clone)]
pub struct Numbering {
    /// One more than the highest sequence number.
    pub next: i128,
    /// The latest number that came below `next`, and what `next` was then.
    fallen: Option<(i128, i128)>,
    /// The latest value of each counter.
    counts: Vec<Scalar<'static>>,
}

impl Numbering {
    pub fn new(envelope: &Envelope) -> Self {
        Self {
            next: envelope.sequence.as_ref().map_or(1, |rule| rule.first),
            fallen: None,
            counts: vec![Scalar::Null; envelope.counters.len()],
        }
    }

    /// The run begins anew. Returns false if its numbers carry over, and with them any doubt.
    pub fn restart(&mut self, envelope: &Envelope) -> bool {
        self.counts.fill(Scalar::Null);
        match &envelope.sequence {
            Some(sequence) if sequence.kinds.is_empty() => return sequence.may_restart,
            Some(sequence) => (self.next, self.fallen) = (sequence.first, None),
            None => {}
        }
        true
    }
}

impl Interpreter<'_> {
    pub fn check_number(&mut self, sequence: &'static Sequence, event: View) {
        let number = match event.at(&sequence.field) {
            View::Number(number) => Some(number as i128),
            stated => stated.integer(),
        };
        let Some(number) = number else {
            return;
        };
        let (run, first) = (&mut *self.run, sequence.first);
        if sequence.may_restart && number == first && run.has_ended(self.tables) {
            (run.numbering.next, run.numbering.fallen) = (first, None);
        }
        let Numbering { next, fallen, .. } = &mut run.numbering;
        let expected = *next;
        let shown = |number| Scalar::Integer(number).shown();
        if number < expected && (expected != first || fallen.is_some()) {
            run.may_lack_events = true;
            // Events that count on from one that fell are the same fault.
            if fallen.replace((number, expected)) != Some((number.saturating_sub(1), expected)) {
                let text = format!("{} follows {}", shown(number), shown(expected - 1));
                let fault = Fault::new("sequence-order", text).at(&sequence.pointer);
                self.add_finding("run", sequence.order_level, fault);
            }
            return;
        }
        *next = number.saturating_add(1);
        if number < expected {
            // A count that starts below the first number.
            *fallen = Some((number, *next));
        } else if number > expected && sequence.gap_level > 0 {
            run.may_lack_events = true;
            let text = format!(
                "the number is {}: expected {}",
                shown(number),
                shown(expected)
            );
            let fault = Fault::new("sequence-gap", text).at(&sequence.pointer);
            self.add_finding("run", sequence.gap_level, fault);
        }
    }

    pub fn check_counters(&mut self, event: View, is_numbered: bool) {
        for (index, counter) in self.envelope.counters.iter().enumerate() {
            let stated = event.at(&counter.field);
            let value = match (stated.integer(), stated) {
                (Some(whole), _) => Scalar::Integer(whole),
                (None, View::Number(number)) => Scalar::Number(number),
                _ => continue,
            };
            let previous = std::mem::replace(&mut self.run.numbering.counts[index], value.clone());
            if is_below(&value, &previous) && !(is_numbered && counter.is_sequence) {
                let text = format!("falls from {} to {}", previous.shown(), value.shown());
                let fault = Fault::new("sequence-order", text).at(&counter.pointer);
                self.add_finding("run", counter.level, fault);
            }
        }
    }
}

fn is_below(value: &Scalar, other: &Scalar) -> bool {
    match (value, other) {
        (Scalar::Integer(value), Scalar::Integer(other)) => value < other,
        (Scalar::Integer(value), Scalar::Number(other)) => (*value as f64) < *other,
        (Scalar::Number(value), Scalar::Integer(other)) => *value < *other as f64,
        (Scalar::Number(value), Scalar::Number(other)) => value < other,
        _ => false,
    }
}
