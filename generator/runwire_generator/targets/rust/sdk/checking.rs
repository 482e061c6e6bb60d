//! Applies the stream rules of one envelope. An event goes to the run that it names, or else to
//! the latest.

use std::borrow::Cow;
use std::sync::Arc;

use super::description::{Envelope, SENTINEL};
use super::finding::Finding;
use super::hashing::QuickMap;
use super::interpreter::{Interpreter, Run};
use super::subject::Subject;
use super::view::View;

#[derive(Clone)]
pub struct Checker {
    pub envelope: &'static Envelope,
    /// In the order of their first events, each with its id. Only the first can lack one.
    runs: Vec<(Option<Arc<str>>, Run)>,
    by_id: QuickMap<Arc<str>, usize>,
    latest: usize,
    joined_length: usize,
    /// Room for the key that an action reads.
    parts: Vec<u8>,
}

impl Checker {
    pub fn new(envelope: &'static Envelope) -> Self {
        Self {
            envelope,
            runs: Vec::new(),
            by_id: QuickMap::default(),
            latest: 0,
            joined_length: 0,
            parts: Vec::new(),
        }
    }

    pub fn take(&mut self, event: View, kind: Option<&str>, position: u64) -> Vec<Finding> {
        let (envelope, tables) = (self.envelope, &self.envelope.order);
        let id = self.run_id(event);
        self.latest = match self.find_run(id.as_deref()) {
            Some(index) => index,
            None => self.add_run(id.as_deref()),
        };
        let run = &mut self.runs[self.latest].1;
        run.position = position;
        run.instances.recycle();
        let (listed, indexes) = tables.actions_of(kind);
        let mut findings = Vec::new();
        let mut interpreter = Interpreter {
            envelope,
            tables,
            run,
            kind: listed,
            joined_length: &mut self.joined_length,
            findings: &mut findings,
        };

        let (subject, sequence) = (Subject::of(event), envelope.sequence.as_ref());
        if let Some(sequence) = sequence.filter(|rule| rule.kinds.is_empty()) {
            interpreter.check_number(sequence, event);
        }
        // Other numbers are checked once the event has had its chance to reopen the run.
        let mut actions = indexes.iter().map(|&index| &tables.actions[index]);
        let of_run = actions
            .clone()
            .filter(|each| Some(each.scope) == tables.run_scope);
        let opening = of_run.filter(|each| !each.can_end).count();
        for action in actions.by_ref().take(opening) {
            interpreter.apply(action, &subject, &mut self.parts);
        }
        let numbered = sequence.filter(|rule| is_among(kind, &rule.kinds));
        if let Some(sequence) = numbered {
            interpreter.check_number(sequence, event);
        }
        if listed.is_some() && !envelope.counters.is_empty() {
            interpreter.check_counters(event, numbered.is_some());
        }
        for action in actions {
            interpreter.apply(action, &subject, &mut self.parts);
        }
        findings
    }

    pub fn take_sentinel(&mut self, position: u64) -> Vec<Finding> {
        match self.envelope.order.by_kind.get(SENTINEL) {
            Some(_) => self.take(View::Absent, Some(SENTINEL), position),
            None => Vec::new(),
        }
    }

    pub fn finish(mut self, findings: &mut Vec<Finding>) {
        let is_alone = self.runs.len() == 1;
        for (id, run) in &mut self.runs {
            let is_proven = id.is_some() && self.envelope.ids_prove_runs;
            // Odd events beside a run, which need no start, need no end either.
            let needs_end = run.state != 0 || is_alone || is_proven;
            let mut interpreter = Interpreter {
                envelope: self.envelope,
                tables: &self.envelope.order,
                run,
                kind: None,
                joined_length: &mut self.joined_length,
                findings,
            };
            interpreter.end(needs_end);
        }
    }

    /// The sequence number that an event should have, if it is numbered.
    pub fn due_number(&self, event: View, kind: Option<&str>) -> Option<i128> {
        let sequence = self.envelope.sequence.as_ref()?;
        let is_for_some = !sequence.kinds.is_empty();
        if is_for_some && !is_among(kind, &sequence.kinds) {
            return None;
        }
        let Some(index) = self.find_run(self.run_id(event).as_deref()) else {
            return Some(sequence.first);
        };
        let run = &self.runs[index].1;
        let has_ended = run.has_ended(&self.envelope.order);
        let may_restart = is_for_some || (sequence.may_restart && has_ended);
        if may_restart && self.reopens(run, kind) {
            return Some(sequence.first);
        }
        Some(run.numbering.next)
    }

    /// Takes back the latest event, given a checker that has had all but that.
    pub fn undo(&mut self, earlier: &Self) {
        if let Some(run) = earlier.runs.get(self.latest) {
            self.runs[self.latest].clone_from(run);
        } else if let Some((Some(id), _)) = self.runs.pop() {
            self.by_id.remove(&id);
        }
        (self.latest, self.joined_length) = (earlier.latest, earlier.joined_length);
    }

    #[inline]
    fn run_id<'a>(&self, event: View<'a>) -> Option<Cow<'a, str>> {
        match event.at(self.envelope.run.as_ref()?) {
            View::Boolean(_) => None,
            // Such as the time that it began.
            stated @ View::Number(_) => stated.tag().or_else(|| Some(stated.json())),
            stated => stated.tag(),
        }
    }

    #[inline]
    fn find_run(&self, id: Option<&str>) -> Option<usize> {
        let (latest_id, _) = self.runs.get(self.latest)?;
        match id {
            Some(id) if latest_id.as_deref() != Some(id) => self.by_id.get(id).copied(),
            _ => Some(self.latest),
        }
    }

    fn add_run(&mut self, id: Option<&str>) -> usize {
        let (id, index) = (id.map(Arc::<str>::from), self.runs.len());
        if let Some(id) = &id {
            self.by_id.insert(Arc::clone(id), index);
        }
        self.runs.push((id, Run::new(self.envelope)));
        index
    }

    fn reopens(&self, run: &Run, kind: Option<&str>) -> bool {
        let tables = &self.envelope.order;
        let Some(scope) = tables.run_scope.filter(|_| run.state != 0) else {
            return false;
        };
        let cells = &tables.scopes[scope].rows[run.state].cells;
        let (_, indexes) = tables.actions_of(kind);
        indexes
            .iter()
            .map(|&index| &tables.actions[index])
            .any(|action| {
                action.scope == scope && action.r#where.is_empty() && cells[action.column].begins
            })
    }
}

fn is_among(kind: Option<&str>, kinds: &[String]) -> bool {
    kinds.iter().any(|each| Some(each.as_str()) == kind)
}
