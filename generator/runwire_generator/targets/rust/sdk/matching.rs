//! Applies the `match` of scopes, which compares later events with the opening one.

use super::catalog::case_error;
use super::description::{Action, Case, Match};
use super::finding::{one_of, Fault};
use super::instances::Id;
use super::interpreter::Interpreter;
use super::keys::Key;
use super::scalar::Scalar;
use super::subject::Subject;
use super::view::View;

/// The value that an event has for a `match`.
enum Found<'a> {
    Stated(View<'a>),
    Inherited(&'a Scalar<'static>),
}

impl<'a> Found<'a> {
    #[inline]
    fn scalar(&self) -> Scalar<'a> {
        match *self {
            Self::Stated(value) => Scalar::of(value),
            Self::Inherited(value) => value.clone(),
        }
    }

    fn case_error(&self, reference: &str) -> Option<String> {
        match self {
            Self::Stated(value) => case_error(reference, &value.json()),
            Self::Inherited(value) => case_error(reference, &value.json()),
        }
    }
}

impl Interpreter<'_> {
    pub fn opening_values(&self, action: &Action, subject: &Subject) -> Vec<Scalar<'static>> {
        let value = |check: &Match| match self.find(check, &check.opener_fields, subject) {
            Some(found) => found.scalar().into_owned(),
            None => Scalar::Null,
        };
        action.matches.iter().map(value).collect()
    }

    /// The first `match` that an event breaks.
    pub fn mismatch(&self, id: Id, action: &Action, subject: &Subject) -> Option<Fault> {
        let checks = action.matches.iter().zip(&self.run.instances[id].values);
        let mut compared = checks.filter(|(check, _)| check.is_compared);
        compared.find_map(|(check, opener)| {
            let found = match self.find(check, &check.fields, subject) {
                None if check.is_always_there => Found::Stated(View::Null),
                found => found?,
            };
            let text = match &check.cases {
                None => self.difference(id, &found.scalar(), opener)?,
                Some(cases) => {
                    let name = opener.case_name()?;
                    misfit(&found, &name, cases.get(&name)?)?
                }
            };
            Some(Fault::new("mismatch", text).at(self.pointer(check, subject)))
        })
    }

    /// Of two open instances, takes the older if only that one matches, and puts it on top.
    pub fn choose(&mut self, newest: Id, action: &Action, subject: &Subject) -> Id {
        let fits = |id| self.mismatch(id, action, subject).is_none();
        match self.run.instances[newest].below {
            Some(older) if !fits(newest) && fits(older) => {
                self.run.instances.raise(older, newest);
                older
            }
            _ => newest,
        }
    }

    #[inline]
    fn find<'a>(
        &'a self,
        check: &Match,
        fields: &[usize],
        subject: &Subject<'a>,
    ) -> Option<Found<'a>> {
        if let Some(value) = subject.read_first(self.tables, fields) {
            return Some(Found::Stated(value));
        }
        let (scope, parts) = (check.inherited_scope?, &mut Vec::new());
        if !subject.read_key(self.tables, &check.inherited_key, parts) {
            return None;
        }
        let other = self.run.instances.newest(Key { scope, parts })?;
        self.run.instances[other]
            .values
            .first()
            .map(Found::Inherited)
    }

    #[inline]
    fn difference(&self, id: Id, value: &Scalar, opener: &Scalar) -> Option<String> {
        if value == opener {
            return None;
        }
        let (this, now, before) = (self.this(id), value.shown(), opener.shown());
        if now == before {
            return Some(format!("differs from what {this} began with"));
        }
        Some(format!("is {now}, but {this} began with {before}"))
    }

    /// Where the value stands or, if it is inherited, where it would.
    fn pointer(&self, check: &Match, subject: &Subject) -> &'static str {
        let (tables, mut fields) = (self.tables, check.fields.iter());
        let stated = fields.find(|&&field| subject.read(tables, field).is_there());
        let field = stated.or(check.fields.first());
        field.map_or("", |&field| &tables.fields[field].pointer)
    }
}

fn misfit(found: &Found, name: &str, case: &Case) -> Option<String> {
    match case {
        Case::Schema(reference) => {
            Some(format!("for \"{name}\": {}", found.case_error(reference)?))
        }
        Case::Values(allowed) if allowed.contains(&found.scalar()) => None,
        Case::Values(allowed) => {
            let listed = one_of(allowed.iter().map(Scalar::json));
            let expected = if listed.is_empty() { "none" } else { &listed };
            let value = found.scalar().shown();
            Some(format!(
                "{value} does not go with \"{name}\": expected {expected}"
            ))
        }
    }
}
