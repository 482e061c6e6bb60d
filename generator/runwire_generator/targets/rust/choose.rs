//! Chooses the variant of an enum.

use std::collections::BTreeMap;

use super::parse::{Kind, Node};
use super::values::{Code, Error, Json};

/// What one decoding has found out so far.
#[derive(Default)]
pub struct Trial {
    /// Counts what was kept although a closed list or object does not allow it.
    pub doubts: usize,
    /// Counts the members that no field took. Maps and plain JSON have no fields.
    pub unlisted: usize,
    is_choosing: bool,
    attempts: usize,
    /// By the addresses of candidates and value, each choice that had others inside it. Trying
    /// those again would take exponential time.
    choices: BTreeMap<(usize, usize), Result<usize, Error>>,
}

impl Trial {
    /// Keeps a value that gets no type, so that no member inside it is listed.
    #[inline]
    pub fn keep_raw(&mut self, node: Node) -> Json {
        if self.is_choosing {
            let values = (0..node.0.len()).map(|at| Node(&node.0[at..at + node.0[at].count]));
            let objects = values.filter(|value| value.kind() == Kind::Object);
            self.unlisted += objects.flat_map(Node::members).count();
        }
        Json::of_valid(node.text())
    }
}

type Names = &'static [&'static str];

pub enum Pick<T: 'static> {
    Is(fn(Node, &mut Trial) -> Result<T, Error>),
    /// The one with the fewest doubts: of those, the one that lists most of the members present
    /// at every depth, and then the first.
    First(&'static [Self]),
    /// The path of a tag, what to do without one, with an unlisted one, and with each other.
    ByTag(
        Names,
        &'static Self,
        &'static Self,
        &'static [(&'static str, Self)],
    ),
    ByType(&'static [(Kind, Self)]),
    /// The first whose required members are there, or else whose tag is.
    ByEnvelope(&'static [(Names, Self)]),
}

impl<T> Pick<T> {
    pub fn read(&self, node: Node, trial: &mut Trial) -> Result<T, Error> {
        let chosen = match self {
            Self::Is(read) => return read(node, trial),
            Self::First(candidates) => return first_fit(candidates, node, trial),
            Self::ByTag(path, absent, unlisted, listed) => {
                let value = path.iter().try_fold(node, |at, step| at.member(step));
                match value.and_then(Node::tag) {
                    Some(tag) => find(listed, |name| *name == tag).unwrap_or(unlisted),
                    None => absent,
                }
            }
            Self::ByType(options) => by_type(options, node)?,
            Self::ByEnvelope(all) => {
                let has = |name: &&str| node.member(name).is_some();
                let has_tag = |pick: &&Self| matches!(pick, Self::ByTag(at, ..) if has(&at[0]));
                find(all, |required| required.iter().all(has))
                    .or_else(|| all.iter().map(|(_, pick)| pick).find(has_tag))
                    .unwrap_or(&all[0].1)
            }
        };
        chosen.read(node, trial)
    }
}

fn find<K, V>(table: &[(K, V)], test: impl Fn(&K) -> bool) -> Option<&V> {
    let entry = table.iter().find(|(key, _)| test(key));
    entry.map(|(_, value)| value)
}

fn by_type<'a, V>(options: &'a [(Kind, V)], node: Node) -> Result<&'a V, Error> {
    let is_numeric = |kind: Kind| matches!(kind, Kind::Integer | Kind::Number);
    let fits = |&kind: &Kind| kind == node.kind() || (is_numeric(kind) && is_numeric(node.kind()));
    find(options, fits).ok_or_else(|| {
        let names: Vec<_> = options.iter().map(|(kind, _)| kind.name()).collect();
        node.refusal(&names.join(" or "))
    })
}

/// How badly a variant that reads a value fits it. Doubts weigh more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Misfit {
    doubts: usize,
    unlisted: usize,
}

impl Misfit {
    const NONE: Self = Self {
        doubts: 0,
        unlisted: 0,
    };
    const WORST: Self = Self {
        doubts: usize::MAX,
        unlisted: usize::MAX,
    };

    fn of(trial: &Trial) -> Self {
        Self {
            doubts: trial.doubts,
            unlisted: trial.unlisted,
        }
    }
}

fn first_fit<T>(candidates: &[Pick<T>], node: Node, trial: &mut Trial) -> Result<T, Error> {
    let key = (candidates.as_ptr() as usize, node.0.as_ptr() as usize);
    trial.attempts += 1;
    if let Some(known) = trial.choices.get(&key) {
        return candidates[known.clone()?].read(node, trial);
    }
    let (before, attempts) = (Misfit::of(trial), trial.attempts);
    let was_choosing = std::mem::replace(&mut trial.is_choosing, true);
    let mut best: Option<(Misfit, usize, T)> = None;
    let mut errors = Vec::new();
    for (index, candidate) in candidates.iter().enumerate() {
        (trial.doubts, trial.unlisted) = (0, 0);
        match candidate.read(node, trial) {
            Ok(value) => {
                let misfit = Misfit::of(trial);
                if misfit < best.as_ref().map_or(Misfit::WORST, |best| best.0) {
                    best = Some((misfit, index, value));
                }
            }
            Err(error) => errors.push(error),
        }
        if matches!(best, Some((Misfit::NONE, ..))) {
            break;
        }
    }
    trial.is_choosing = was_choosing;
    let outcome = best.ok_or_else(|| {
        let deepest = errors.into_iter().rev().max_by_key(progress);
        deepest.expect("a choice has candidates")
    });
    if trial.attempts != attempts {
        let index = outcome.as_ref().map(|best| best.1).map_err(Error::clone);
        trial.choices.insert(key, index);
    }
    let (misfit, _, value) = outcome?;
    trial.doubts = before.doubts + misfit.doubts;
    trial.unlisted = before.unlisted + misfit.unlisted;
    Ok(value)
}

/// The variant that got furthest is likeliest to be the one that was meant.
fn progress(error: &Error) -> (usize, Code) {
    (error.pointer.matches('/').count(), error.code)
}
