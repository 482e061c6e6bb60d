//! Holds a stream of decoded events to the order rules of its catalog.

use std::fmt;

use super::catalog::{classify, Class};
use super::checking::Checker;
use super::description::envelopes;
use super::finding::Finding;
use super::view::{Inspect, View};
use super::Event;

/// Checks the order of one stream.
#[derive(Clone)]
pub struct Verifier {
    /// One for each envelope.
    checkers: Vec<Checker>,
    /// The index of the latest event's envelope.
    latest: usize,
    position: u64,
}

impl Verifier {
    pub fn new() -> Self {
        Self::with(false)
    }

    /// For one direction of a connection. It leaves out the duplex scopes.
    pub fn one_way() -> Self {
        Self::with(true)
    }

    /// Takes the next event, and returns the rules that it breaks.
    #[must_use]
    pub fn push(&mut self, event: &Event) -> Vec<Finding> {
        let (class, event) = (classify(event), event.view());
        self.latest = class.envelope;
        self.position += 1;
        let checker = &mut self.checkers[self.latest];
        let kind = checker.envelope.kinds.kind(event, class.kind);
        checker.take(event, kind.as_deref(), self.position)
    }

    /// Closes the stream, and returns what it lacks.
    #[must_use]
    pub fn end(self) -> Vec<Finding> {
        self.end_with_sentinel(false)
    }

    /// As `end`, for a stream that may have ended with the catalog's sentinel.
    #[must_use]
    pub fn end_with_sentinel(mut self, saw_sentinel: bool) -> Vec<Finding> {
        let mut findings = Vec::new();
        if saw_sentinel {
            findings = self.checkers[self.latest].take_sentinel(self.position + 1);
        }
        for checker in self.checkers {
            checker.finish(&mut findings);
        }
        findings.sort_by_key(|finding| finding.position);
        findings
    }

    /// The sequence number that an event should have next, if it is numbered.
    pub(super) fn due_number(&self, event: View, class: Class) -> Option<i128> {
        let checker = &self.checkers[class.envelope];
        let kind = checker.envelope.kinds.kind(event, class.kind);
        checker.due_number(event, kind.as_deref())
    }

    /// Takes back the latest `push`, given a verifier that has had all but that.
    pub(super) fn undo(&mut self, earlier: &Self) {
        self.checkers[self.latest].undo(&earlier.checkers[self.latest]);
        (self.latest, self.position) = (earlier.latest, earlier.position);
    }

    fn with(one_way: bool) -> Self {
        Self {
            checkers: envelopes(one_way).iter().map(Checker::new).collect(),
            latest: 0,
            position: 0,
        }
    }
}

impl Default for Verifier {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Verifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Verifier");
        shown
            .field("position", &self.position)
            .finish_non_exhaustive()
    }
}
