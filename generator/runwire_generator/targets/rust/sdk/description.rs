//! What the SDK knows of its catalog beyond types: kinds, framing, and the tables of the order rules.
//!
//! A scope has a row for each state, and a column for each name in its expression. Every cell is
//! filled, so recovery from a fault is decided by the tables. Scopes, states, columns, fields and
//! actions go by their index, and severities by a level from 0 for none to 3 for an error.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::catalog::DESCRIPTION;
use super::choose::Trial;
use super::parse::{Kind, Node};
use super::read::{from_text, narrowed, Items, Read};
use super::scalar::Scalar;
use super::view::View;
use super::Error;

/// The kind of the server-sent event that has this text as its data.
pub const SENTINEL: &str = "[DONE]";

/// The names that lead to a field.
pub type Steps = Vec<String>;
pub type Level = usize;

/// Declares structs that are read from JSON, where a member that has its default is left out.
macro_rules! described {
    ($(
        $(#[$doc:meta])*
        struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* }
    )*) => {$(
        $(#[$doc])*
        #[derive(Default)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl Read for $name {
            fn read(node: Node, trial: &mut Trial) -> Result<Self, Error> {
                Ok(Self { $($field: member(node, stringify!($field), trial)?,)* })
            }
        }
    )*};
}

described! {
    struct Description {
        /// The main one is first.
        envelopes: Vec<Envelope>,
    }

    struct Envelope {
        kinds: KindRules,
        run: Option<Steps>,
        /// A run with an id needs an end, even if none of its events has begun it.
        ids_prove_runs: bool,
        sequence: Option<Sequence>,
        counters: Vec<Counter>,
        order: Tables,
        framing: Option<Framing>,
    }

    /// How an event's kind is found: by `tag` and `splits`, else by `keys`, else by its type.
    struct KindRules {
        tag: Option<Steps>,
        /// By the value of the tag, the field whose text follows it after a slash.
        splits: ByName<Steps>,
        /// Members, each with the kind that it tells. The first that is there counts, even if null.
        keys: Vec<(String, String)>,
        /// By kind, the fields that a writer fills in.
        tags: ByName<Vec<(Steps, super::Json)>>,
    }

    struct Sequence {
        field: Steps,
        pointer: String,
        /// Those that are numbered. Empty for all events.
        kinds: Vec<String>,
        first: i128,
        may_restart: bool,
        gap_level: Level,
        order_level: Level,
    }

    struct Counter {
        field: Steps,
        pointer: String,
        level: Level,
        /// The sequence has this field too, and reports a fall in the kinds that it lists.
        is_sequence: bool,
    }

    struct Framing {
        /// `any`, `optional`, `required` or `kind`.
        naming: String,
        sentinel: Option<String>,
        sentinel_name: Option<String>,
        keep_alives: KeepAlives,
        /// Unless the name is the kind, whether all data is `json`, `text` or `either`.
        data_form: String,
        /// The same by name, where the name is the kind.
        data_forms: ByName<String>,
    }

    /// The `keepalive` of a framing.
    struct KeepAlives {
        /// An empty name is for an event that has none.
        names: Vec<String>,
        data: Vec<String>,
    }

    struct Tables {
        scopes: Vec<Scope>,
        run_scope: Option<usize>,
        fields: Vec<Field>,
        actions: Vec<Action>,
        /// For every listed kind, its actions in the order in which they apply.
        by_kind: ByName<Vec<usize>>,
        by_pattern: Vec<PatternAction>,
    }

    struct Scope {
        name: String,
        /// Row 0 is for an instance that has not begun.
        rows: Vec<Row>,
        levels: ByName<Level>,
        /// What makes an instance complete, in the words of a finding.
        ending: Vec<String>,
        /// What its beginning is to its parent.
        in_parent: Option<Action>,
        key_length: usize,
        first_number: Option<i128>,
        /// An instance is remembered after its end.
        is_kept: bool,
        overlaps: bool,
        /// Joined text must be one `whole` JSON value, or a `prefix` of one.
        joined_json: Option<String>,
        is_duplex: bool,
    }

    struct Row {
        cells: Vec<Cell>,
        /// What may come next, in the words of a finding.
        expected: Vec<String>,
        is_complete: bool,
        has_ended: bool,
        /// Nothing can follow. A state inside an abort has ended, but need not be final.
        is_final: bool,
        /// What would take an incomplete instance further.
        awaited: Vec<String>,
    }

    /// What an event does to an instance.
    struct Cell {
        state: usize,
        rule: Option<String>,
        /// A new instance takes the place of the present one, if there is one.
        begins: bool,
        /// The present instance stays open beneath the new one.
        stacks: bool,
        aborts: bool,
        /// The rule is reported every time, and not once for the instance.
        repeats: bool,
        /// The scopes whose instances must now be complete.
        due_children: Vec<usize>,
    }

    /// A place that the rules read, in an event or in an item of one of its arrays.
    struct Field {
        /// The fields of the arrays that enclose it, outermost first.
        arrays: Vec<usize>,
        path: Steps,
        pointer: String,
    }

    /// A selector: which events or items it takes, and the column that they go to.
    struct Action {
        scope: usize,
        column: usize,
        each: Vec<usize>,
        r#where: Vec<ValueTest>,
        key: Vec<KeyField>,
        matches: Vec<Match>,
        join: Option<Join>,
        /// Where a finding about the key points.
        pointer: String,
        /// What findings call the event, if its kind does not tell it.
        name: String,
        can_end: bool,
        /// It is left out where it would break a rule, as its event is drift.
        is_tentative: bool,
    }

    /// An action for kinds that the catalog does not list.
    struct PatternAction {
        /// Kinds in which `*` is any text. Without any, it takes all events.
        patterns: Vec<String>,
        action: usize,
    }

    struct ValueTest {
        field: usize,
        values: Vec<Scalar<'static>>,
        is_negated: bool,
    }

    struct KeyField {
        field: usize,
        is_optional: bool,
    }

    struct Match {
        /// The first that is there counts.
        fields: Vec<usize>,
        opener_fields: Vec<usize>,
        /// By the opener's value, what is allowed.
        cases: Option<ByName<Case>>,
        is_compared: bool,
        inherited_scope: Option<usize>,
        inherited_key: Vec<KeyField>,
        /// Absent counts as null and is compared, as the field is required or tells the event's kind.
        is_always_there: bool,
    }

    struct Join {
        parts: Vec<usize>,
        equals: Vec<usize>,
    }
}

pub enum Case {
    Values(Vec<Scalar<'static>>),
    /// A reference to a schema.
    Schema(String),
}

/// `one_way` leaves out the duplex scopes.
pub fn envelopes(one_way: bool) -> &'static [Envelope] {
    static LOADED: [OnceLock<Description>; 2] = [OnceLock::new(), OnceLock::new()];
    let load = || {
        let mut loaded: Description = from_text(DESCRIPTION).expect("the generator wrote it");
        if one_way {
            for envelope in &mut loaded.envelopes {
                envelope.order.drop_duplex_scopes();
            }
        }
        loaded
    };
    &LOADED[usize::from(one_way)].get_or_init(load).envelopes
}

impl KindRules {
    /// `of_type` is the kind of an event of its type that states none.
    pub fn kind<'a>(&'a self, event: View<'a>, of_type: Option<&'a str>) -> Option<Cow<'a, str>> {
        if let Some(head) = self.stated_tag(event) {
            let split = self.splits.get(&head);
            return Some(match split.and_then(|steps| event.at(steps).text()) {
                Some(tail) => [&head, "/", &tail].concat().into(),
                None => head,
            });
        }
        if self.keys.is_empty() {
            return of_type.map(Cow::from);
        }
        let mut keys = self.keys.iter();
        let telling = keys.find(|(key, _)| !matches!(event.member(key), View::Absent));
        telling.map(|(_, kind)| kind.into())
    }

    #[inline]
    pub fn stated_tag<'a>(&self, event: View<'a>) -> Option<Cow<'a, str>> {
        event.at(self.tag.as_ref()?).tag()
    }
}

impl Tables {
    /// Returns the kind if it is listed, and its actions.
    pub fn actions_of(&self, kind: Option<&str>) -> (Option<&str>, Cow<'_, [usize]>) {
        if let Some((listed, actions)) = kind.and_then(|kind| self.by_kind.entry(kind)) {
            return (Some(listed), actions.into());
        }
        let takes = |each: &&PatternAction| {
            let fits_any = |kind| each.patterns.iter().any(|pattern| fits(pattern, kind));
            each.patterns.is_empty() || kind.is_some_and(fits_any)
        };
        let taking = self.by_pattern.iter().filter(takes);
        (None, taking.map(|each| each.action).collect())
    }

    fn drop_duplex_scopes(&mut self) {
        let stays = |action: &usize| !self.scopes[self.actions[*action].scope].is_duplex;
        for (_, actions) in &mut self.by_kind.0 {
            actions.retain(stays);
        }
        self.by_pattern.retain(|each| stays(&each.action));
        self.run_scope = self.run_scope.filter(|&run| !self.scopes[run].is_duplex);
    }
}

impl Scope {
    pub fn level(&self, rule: &str) -> Level {
        self.levels.get(rule).copied().unwrap_or(0)
    }
}

/// The earliest place for the text between two stars is never a wrong one.
fn fits(pattern: &str, kind: &str) -> bool {
    let mut pieces = pattern.split('*');
    let (first, last) = (pieces.next().unwrap_or_default(), pieces.next_back());
    let rest = kind.strip_prefix(first);
    let rest = rest.and_then(|rest| pieces.try_fold(rest, |r, p| Some(r.split_once(p)?.1)));
    rest.is_some_and(|rest| last.map_or(rest.is_empty(), |last| rest.ends_with(last)))
}

/// A map that is sorted by the length of its names first, so that a search compares few texts.
pub struct ByName<T>(Vec<(String, T)>);

impl<T> ByName<T> {
    #[inline]
    pub fn entry(&self, name: &str) -> Option<(&str, &T)> {
        let start = self.0.partition_point(|(own, _)| own.len() < name.len());
        let later = self.0[start..].iter();
        let mut alike = later.take_while(|(own, _)| own.len() == name.len());
        let (own, value) = alike.find(|(own, _)| own == name)?;
        Some((own, value))
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<&T> {
        self.entry(name).map(|(_, value)| value)
    }
}

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Read> Read for ByName<T> {
    fn read(node: Node, trial: &mut Trial) -> Result<Self, Error> {
        let mut entries = Vec::from_iter(BTreeMap::<String, T>::read(node, trial)?);
        entries.sort_by_key(|(name, _)| name.len());
        Ok(Self(entries))
    }
}

fn member<T: Read + Default>(node: Node, field: &str, trial: &mut Trial) -> Result<T, Error> {
    let found = node.member(field.trim_start_matches("r#"));
    found.map_or_else(|| Ok(T::default()), |value| T::read(value, trial))
}

impl Read for usize {
    fn read(node: Node, _: &mut Trial) -> Result<Self, Error> {
        narrowed(node)
    }
}

impl Read for i128 {
    fn read(node: Node, _: &mut Trial) -> Result<Self, Error> {
        node.integer()
    }
}

impl<A: Read, B: Read> Read for (A, B) {
    fn read(node: Node, trial: &mut Trial) -> Result<Self, Error> {
        let mut items = Items::of(node)?;
        let pair = (items.required(trial)?, items.required(trial)?);
        items.end().map(|()| pair)
    }
}

impl Read for Scalar<'static> {
    fn read(node: Node, _: &mut Trial) -> Result<Self, Error> {
        Ok(Scalar::of(View::of_json(node.text())).into_owned())
    }
}

impl Read for Case {
    fn read(node: Node, trial: &mut Trial) -> Result<Self, Error> {
        match node.kind() {
            Kind::String => Read::read(node, trial).map(Self::Schema),
            _ => Read::read(node, trial).map(Self::Values),
        }
    }
}
