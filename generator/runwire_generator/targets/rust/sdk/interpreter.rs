//! Runs the tables of the order rules.
//!
//! Each action of an event's kind reads a key, and `step` looks up the cell for the state of the
//! instance with that key. Take `start delta* stop`, keyed by `/id`:
//!
//! ```text
//! {"type": "start", "id": 1}    no instance 1; the cell begins one, in state 1
//! {"type": "delta", "id": 2}    no instance 2; the cell reports `unopened`, and guesses one
//! {"type": "stop", "id": 2}     passes, thanks to the guess
//! the end of the input          instance 1 is not complete: `unclosed`
//! ```
//!
//! Two things keep one fault from giving many findings. An instance that has had a finding is
//! silenced, and so is the beginning of its children. And a run that may lack events gets no
//! finding but `missing-end`, until it reopens.

use std::collections::BTreeMap;

use super::description::{Action, Cell, Envelope, Level, Row, Tables};
use super::finding::{cell_message, one_of, scope_phrase, Fault, Finding, Severity};
use super::instances::{Id, Instances};
use super::keys::Key;
use super::numbering::Numbering;
use super::scalar::Scalar;
use super::subject::Subject;
use super::view::View;

/// That one run remembers at a time.
const MAX_INSTANCES: usize = 250_000;
pub const WARNING: Level = 2;

/// What is remembered of a run.
#[derive(Clone)]
pub struct Run {
    pub instances: Instances,
    /// That of the scope `run`.
    pub state: usize,
    /// Something may be lost, so a broken rule proves nothing.
    pub may_lack_events: bool,
    /// As for an instance, but for the scopes that have no parent.
    pub numbers: BTreeMap<usize, i128>,
    pub numbering: Numbering,
    /// That of its latest event.
    pub position: u64,
}

impl Run {
    pub fn new(envelope: &Envelope) -> Self {
        Self {
            instances: Instances::default(),
            state: 0,
            may_lack_events: false,
            numbers: BTreeMap::new(),
            numbering: Numbering::new(envelope),
            position: 0,
        }
    }

    pub fn has_ended(&self, tables: &Tables) -> bool {
        let has_ended = |scope: usize| tables.scopes[scope].rows[self.state].has_ended;
        tables.run_scope.is_some_and(has_ended)
    }
}

/// Applies the tables to a run, for one event or for the end of the input.
pub struct Interpreter<'a> {
    pub envelope: &'static Envelope,
    pub tables: &'static Tables,
    pub run: &'a mut Run,
    /// That of the event, if the catalog lists it.
    pub kind: Option<&'static str>,
    /// Characters of joined text that are held, for all runs.
    pub joined_length: &'a mut usize,
    pub findings: &'a mut Vec<Finding>,
}

/// An action, with the key that it has read.
#[derive(Clone, Copy)]
struct Move<'a> {
    action: &'static Action,
    key: Key<'a>,
    is_tentative: bool,
}

impl Interpreter<'_> {
    /// `parts` is room for a key.
    #[inline]
    pub fn apply(&mut self, action: &'static Action, event: &Subject, parts: &mut Vec<u8>) {
        match action.each.is_empty() {
            true => self.apply_to(action, event, parts),
            false => self.apply_to_items(action, &action.each, event, parts),
        }
    }

    /// The input is over.
    pub fn end(&mut self, needs_end: bool) {
        if let Some(index) = self.tables.run_scope {
            let scope = &self.tables.scopes[index];
            if !scope.rows[self.run.state].is_complete {
                if needs_end {
                    let text = format!("the run has no end: expected {}", one_of(&scope.ending));
                    let fault = Fault::new("missing-end", text);
                    self.add_finding(&scope.name, scope.level(fault.rule), fault);
                }
                return;
            }
        }
        self.demand_complete(None, &self.run.instances.outermost());
    }

    fn apply_to_items(
        &mut self,
        action: &'static Action,
        arrays: &[usize],
        subject: &Subject,
        parts: &mut Vec<u8>,
    ) {
        let Some((&array, inner)) = arrays.split_first() else {
            return self.apply_to(action, subject, parts);
        };
        subject.read(self.tables, array).each_item(&mut |item| {
            self.apply_to_items(action, inner, &subject.with_item(item), parts);
        });
    }

    #[inline]
    fn apply_to(&mut self, action: &'static Action, subject: &Subject, parts: &mut Vec<u8>) {
        let tables = self.tables;
        for test in &action.r#where {
            let value = Scalar::of(subject.read(tables, test.field));
            if test.values.contains(&value) == test.is_negated {
                return;
            }
        }
        if subject.read_key(tables, &action.key, parts) {
            let (scope, is_tentative) = (action.scope, action.is_tentative);
            let key = Key { scope, parts };
            let next = Move {
                action,
                key,
                is_tentative,
            };
            self.step(next, subject);
        }
    }

    /// Moves the instance with a key. Returns it, unless the event is skipped.
    fn step(&mut self, next: Move, subject: &Subject) -> Option<Id> {
        let Move { action, key, .. } = next;
        let scope = &self.tables.scopes[key.scope];
        let has_matches = !action.matches.is_empty();
        let mut present = self.run.instances.newest(key);
        if has_matches {
            present = present.map(|newest| self.choose(newest, action, subject));
        }
        let row = &scope.rows[present.map_or(0, |id| self.run.instances[id].state)];
        let cell = &row.cells[action.column];
        if cell.rule.is_some() && next.is_tentative {
            return None;
        }

        let id = match cell.begins {
            true => self.begin(present, row, cell, next)?,
            false => present?,
        };
        if cell.begins {
            if has_matches && !self.run.instances[id].is_guessed {
                self.run.instances[id].values = self.opening_values(action, subject);
            }
        } else if let Some(rule) = &cell.rule {
            self.report_cell(id, None, row, rule, action);
            if cell.repeats {
                self.run.instances[id].silence = 0;
            }
            if row.has_ended {
                return None;
            }
        } else if has_matches {
            if let Some(fault) = self.mismatch(id, action, subject) {
                self.report(id, None, fault);
            }
        }
        if let Some(join) = &action.join {
            self.join(id, join, subject);
        }
        self.enter(id, cell);
        Some(id)
    }

    /// Gives an instance the state of a cell.
    #[inline]
    fn enter(&mut self, id: Id, cell: &Cell) {
        self.run.instances[id].state = cell.state;
        let index = self.run.instances[id].scope;
        let scope = &self.tables.scopes[index];
        if cell.aborts {
            self.forget_children(id);
            self.take_text(id);
        }
        if scope.rows[cell.state].is_final {
            self.settle(id);
            let instance = &self.run.instances[id];
            let is_remembered = scope.is_kept || (instance.silence > 0 && !scope.overlaps);
            if instance.below.is_some() || !is_remembered {
                self.run.instances.remove(id);
            }
        } else if !cell.due_children.is_empty() && self.run.instances[id].has_children() {
            let mut due = self.run.instances.children(id);
            due.retain(|&child| cell.due_children.contains(&self.run.instances[child].scope));
            self.demand_complete(Some(id), &due);
            // One that was reported is kept, so that its late end passes.
            due.retain(|&child| self.run.instances[child].silence == 0);
            self.forget_all(&due);
        }
        if self.tables.run_scope == Some(index) {
            self.run.state = cell.state;
        }
    }

    #[inline(never)]
    fn begin(
        &mut self,
        mut old: Option<Id>,
        row: &Row,
        cell: &'static Cell,
        next: Move,
    ) -> Option<Id> {
        let Move { action, key, .. } = next;
        let (scope, rule) = (&self.tables.scopes[key.scope], cell.rule.as_deref());
        let is_unopened = rule == Some("unopened");
        if is_unopened && (scope.level("unopened") == 0 || self.run.has_ended(self.tables)) {
            return None;
        }
        if self.run.instances.count() >= MAX_INSTANCES {
            self.give_up(key.scope);
            return None;
        }
        let mut parent = None;
        if let Some(in_parent) = &scope.in_parent {
            let length = self.tables.scopes[in_parent.scope].key_length;
            let of_parent = Move {
                action: in_parent,
                key: key.shortened(in_parent.scope, length),
                is_tentative: next.is_tentative || in_parent.is_tentative,
            };
            parent = Some(self.step(of_parent, &Subject::of(View::Absent))?);
            // A parent that begins anew forgets its children.
            old = old.and_then(|_| self.run.instances.newest(key));
        }

        let id = self.run.instances.create(key, parent, self.run.position);
        if let Some(old) = old.filter(|_| !cell.stacks) {
            self.replace(old, id, rule);
        }
        if let Some(rule) = rule {
            if !self.report_cell(id, parent, row, rule, action) && is_unopened {
                self.run.instances.remove(id);
                return None;
            }
            self.run.instances[id].is_guessed = is_unopened || rule == "missing-start";
            self.run.may_lack_events |= rule == "missing-start";
        }
        if let Some(first) = scope.first_number {
            if let Some(number) = key.number() {
                self.count(id, number, first, action, rule.is_none());
            }
        }
        self.run.instances.insert(id);
        Some(id)
    }

    fn replace(&mut self, old: Id, new: Id, rule: Option<&str>) {
        let instances = &mut self.run.instances;
        let is_run = self.tables.run_scope == Some(instances[old].scope);
        if rule.is_some() || (instances[old].is_guessed && !is_run) {
            instances[new].silence = instances[old].silence;
        } else {
            self.settle(old);
        }
        self.forget(old);
        // A run begins anew, so what was lost before does no more harm.
        let reopens = is_run && rule != Some("already-open");
        if reopens && self.run.numbering.restart(self.envelope) && self.run.may_lack_events {
            self.forget_all(&self.run.instances.outermost());
            self.run.may_lack_events = false;
        }
    }

    fn count(&mut self, id: Id, number: i128, first: i128, action: &'static Action, checks: bool) {
        let (scope, parent) = (self.run.instances[id].scope, self.run.instances[id].parent);
        let numbers = match parent {
            Some(parent) => &mut self.run.instances[parent].numbers,
            None => &mut self.run.numbers,
        };
        let due = numbers.insert(scope, number.saturating_add(1));
        let due = due.unwrap_or(first);
        if !checks || number == due {
            return;
        }
        let rule = if number > due {
            "sequence-gap"
        } else {
            "sequence-order"
        };
        let [number, due] = [number, due].map(|each| Scalar::Integer(each).shown());
        let text = format!("{} has the number {number}: expected {due}", self.this(id));
        if self.report(id, parent, Fault::new(rule, text).at(&action.pointer)) {
            self.silence(parent, self.run.instances[id].silence);
        }
    }

    /// An instance is over: checks its children and its joined text, and lets go of both.
    fn settle(&mut self, id: Id) {
        if self.run.instances[id].has_children() {
            self.demand_complete(Some(id), &self.run.instances.children(id));
            self.forget_children(id);
        }
        if self.run.instances[id].holds_anything() {
            self.check_joined_json(id);
        }
    }

    #[inline(never)]
    fn demand_complete(&mut self, parent: Option<Id>, instances: &[Id]) {
        let mut silence = 0;
        for &id in instances {
            let instance = &self.run.instances[id];
            let row = &self.tables.scopes[instance.scope].rows[instance.state];
            if row.is_complete {
                self.settle(id);
                continue;
            }
            let (this, opening) = (self.this(id), instance.position);
            let text = match row.awaited.is_empty() {
                true => format!("{this} is never closed"),
                false => format!("{this} never gets {}", one_of(&row.awaited)),
            };
            if self.report(id, parent, Fault::new("unclosed", text)) {
                if let Some(finding) = self.findings.last_mut() {
                    finding.position = opening;
                }
                silence = silence.max(self.run.instances[id].silence);
            } else {
                self.demand_complete(Some(id), &self.run.instances.children(id));
            }
        }
        // Only now, so that every sibling gets its finding.
        self.silence(parent, silence);
    }

    fn silence(&mut self, id: Option<Id>, level: Level) {
        if let Some(id) = id {
            let instance = &mut self.run.instances[id];
            instance.silence = instance.silence.max(level);
        }
    }

    fn forget(&mut self, id: Id) {
        self.forget_children(id);
        self.take_text(id);
        self.run.instances.remove(id);
    }

    fn forget_children(&mut self, id: Id) {
        while let Some(child) = self.run.instances.youngest_child(id) {
            self.forget(child);
        }
    }

    /// The newest of a key is the quickest to remove.
    fn forget_all(&mut self, instances: &[Id]) {
        instances.iter().rev().for_each(|&id| self.forget(id));
    }

    fn give_up(&mut self, scope: usize) {
        if !self.run.may_lack_events {
            let text = "the run has over 250,000 keys, so its order is no longer checked";
            let fault = Fault::new("order-limit", text.into());
            self.add_finding(&self.tables.scopes[scope].name, WARNING, fault);
        }
        self.run.may_lack_events = true;
        for id in self.run.instances.outermost().into_iter().rev() {
            match self.tables.run_scope == Some(self.run.instances[id].scope) {
                true => self.forget_children(id),
                false => self.forget(id),
            }
        }
    }

    #[cold]
    fn report_cell(
        &mut self,
        id: Id,
        parent: Option<Id>,
        row: &Row,
        rule: &'static str,
        action: &'static Action,
    ) -> bool {
        let name = Some(action.name.as_str()).filter(|name| !name.is_empty());
        let text = cell_message(rule, &self.this(id), row, name.or(self.kind));
        self.report(id, parent, Fault::new(rule, text).at(&action.pointer))
    }

    /// Reports a broken rule, unless the instance or the given parent is silenced.
    #[cold]
    pub fn report(&mut self, id: Id, parent: Option<Id>, fault: Fault) -> bool {
        let instances = &mut self.run.instances;
        let scope = &self.tables.scopes[instances[id].scope];
        let level = scope.level(fault.rule);
        let of_parent = parent.map_or(0, |parent| instances[parent].silence);
        if self.run.may_lack_events || level <= instances[id].silence.max(of_parent) {
            return false;
        }
        instances[id].silence = level;
        self.add_finding(&scope.name, level, fault);
        true
    }

    #[cold]
    pub fn add_finding(&mut self, scope: &'static str, level: Level, fault: Fault) {
        self.findings
            .extend(Severity::of(level).map(|severity| Finding {
                rule: fault.rule,
                severity,
                scope,
                message: fault.message,
                position: self.run.position,
                pointer: fault.pointer,
            }));
    }

    /// What a finding calls an instance.
    pub fn this(&self, id: Id) -> String {
        scope_phrase(self.tables, self.run.instances[id].scope)
    }
}
