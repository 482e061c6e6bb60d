//! Reads typed values from indexed JSON.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use super::choose::Trial;
use super::parse::{Kind, Node, Nodes};
use super::scan;
use super::transcode::json_text;
use super::values::{Code, Customary, Error, Json, Loose};

/// A type that can be decoded: those of the catalog, and what they are made of.
pub trait Read: Sized {
    #[doc(hidden)]
    fn read(node: Node, trial: &mut Trial) -> Result<Self, Error>;
}

pub fn from_text<T: Read>(text: &str) -> Result<T, Error> {
    T::read(Node(&scan::tokens(text)?), &mut Trial::default())
}

pub fn deserialize<'de, T: Read, D: Deserializer<'de>>(source: D) -> Result<T, D::Error> {
    from_text(&json_text(source)?).map_err(serde::de::Error::custom)
}

/// Reads a value that is valid whether or not it fits.
fn attempt<T: Read>(node: Node, trial: &mut Trial) -> Option<T> {
    let (doubts, unlisted) = (trial.doubts, trial.unlisted);
    let value = T::read(node, trial).ok();
    trial.doubts = doubts;
    if value.is_none() {
        trial.unlisted = unlisted;
    }
    value
}

macro_rules! plain {
    ($type:ty, |$node:ident| $body:expr) => {
        impl Read for $type {
            fn read($node: Node, _: &mut Trial) -> Result<Self, Error> {
                $body
            }
        }
    };
}

plain!(String, |node| Ok(node.string()?.into_owned()));
plain!(bool, |n| Ok(n.of_kind(Kind::Boolean)?.text() == "true"));
plain!((), |node| node.of_kind(Kind::Null).map(drop));
plain!(i64, |node| narrowed(node));
plain!(u64, |node| narrowed(node));
plain!(f64, |node| double(node));

pub fn narrowed<T: TryFrom<i128>>(node: Node) -> Result<T, Error> {
    let name = std::any::type_name::<T>();
    let misfit = |_| Error::new(format!("the integer does not fit in {name}"));
    node.integer()?.try_into().map_err(misfit)
}

fn double(node: Node) -> Result<f64, Error> {
    let is_exact = |n: f64| n.abs() < 2f64.powi(53) || format!("{n:.0}") == node.text();
    match (node.kind(), node.text().parse::<f64>()) {
        (Kind::Number, Ok(double)) => Ok(double),
        (Kind::Integer, Ok(double)) if is_exact(double) => Ok(double),
        (Kind::Integer, _) => Err(Error::new("the integer does not fit in f64")),
        _ => Err(node.refusal("number")),
    }
}

impl Read for Json {
    fn read(node: Node, trial: &mut Trial) -> Result<Self, Error> {
        Ok(trial.keep_raw(node))
    }
}

impl<T: Read> Read for Box<T> {
    fn read(node: Node, trial: &mut Trial) -> Result<Self, Error> {
        T::read(node, trial).map(Box::new)
    }
}

impl<T: Read> Read for Option<T> {
    fn read(node: Node, trial: &mut Trial) -> Result<Self, Error> {
        let is_value = node.kind() != Kind::Null;
        is_value.then(|| T::read(node, trial)).transpose()
    }
}

impl<T: Read> Read for Vec<T> {
    fn read(node: Node, trial: &mut Trial) -> Result<Self, Error> {
        Items::of(node)?.rest(trial)
    }
}

impl<T: Read> Read for BTreeMap<String, T> {
    fn read(node: Node, trial: &mut Trial) -> Result<Self, Error> {
        let mut fields = Fields::new(&[], &mut []);
        fields.fill(node)?;
        fields.extra(Others::Valid, trial)
    }
}

impl<T: Read> Read for Customary<T> {
    fn read(node: Node, trial: &mut Trial) -> Result<Self, Error> {
        Ok(attempt(node, trial).map_or_else(|| Self::Raw(trial.keep_raw(node)), Self::Value))
    }
}

impl<T: Read> Read for Loose<T> {
    fn read(node: Node, trial: &mut Trial) -> Result<Self, Error> {
        match T::read(node, trial) {
            Err(error) if error.is_of_other_type => Json::read(node, trial).map(Self::Raw),
            result => result.map(Self::Value),
        }
    }
}

/// What it means if an object has members that its struct does not name.
#[derive(Clone, Copy)]
pub enum Others {
    Valid,
    Invalid,
    /// They are valid, but the struct is for a variant that the catalog does not list.
    Unlisted,
}

/// Hands out the members of an object in the order of some names.
pub struct Fields<'a, 'f> {
    names: &'static [&'static str],
    /// A place for each name. The caller knows how many there are, and keeps them on the stack.
    found: &'f mut [Option<Node<'a>>],
    rest: Vec<(Cow<'a, str>, Node<'a>)>,
    next: usize,
}

impl<'a, 'f> Fields<'a, 'f> {
    pub fn new(names: &'static [&'static str], found: &'f mut [Option<Node<'a>>]) -> Self {
        Self {
            names,
            found,
            rest: Vec::new(),
            next: 0,
        }
    }

    pub fn fill(&mut self, node: Node<'a>) -> Result<(), Error> {
        let (names, mut next) = (self.names, 0);
        for (key, value) in node.of_kind(Kind::Object)?.members() {
            let key = key.string()?;
            // Members mostly come in the order of the schema.
            let mut order = (next..names.len()).chain(0..next);
            match order.find(|&i| names[i] == key) {
                Some(index) => (self.found[index], next) = (Some(value), index + 1),
                None => self.rest.push((key, value)),
            }
        }
        Ok(())
    }

    #[inline]
    fn take(&mut self) -> (&'static str, Option<Node<'a>>) {
        self.next += 1;
        (self.names[self.next - 1], self.found[self.next - 1])
    }

    #[cold]
    fn missing(&self) -> Error {
        let error = Error::new("a required field is missing").with_code(Code::MissingField);
        error.inside(self.names[self.next - 1])
    }

    pub fn constant(&mut self, constant: &str) -> Result<(), Error> {
        match self.omitted(Some(constant), &mut Trial::default())? {
            true => Err(self.missing()),
            false => Ok(()),
        }
    }

    pub fn omitted(&mut self, constant: Option<&str>, _: &mut Trial) -> Result<bool, Error> {
        let (name, Some(node)) = self.take() else {
            return Ok(true);
        };
        let constant = constant.unwrap_or_default();
        if node.is(constant) {
            return Ok(false);
        }
        let error = node.refusal(&format!("{constant:?}"));
        Err(error.with_code(Code::WrongConstant).inside(name))
    }

    #[inline]
    pub fn required<T: Read>(&mut self, only: Option<&str>, trial: &mut Trial) -> Result<T, Error> {
        self.optional(only, trial)?.ok_or_else(|| self.missing())
    }

    #[inline]
    pub fn optional<T: Read>(
        &mut self,
        only: Option<&str>,
        trial: &mut Trial,
    ) -> Result<Option<T>, Error> {
        let (name, Some(node)) = self.take() else {
            return Ok(None);
        };
        trial.doubts += usize::from(only.is_some() && node.tag().as_deref() != only);
        T::read(node, trial).map(Some).map_err(|e| e.inside(name))
    }

    /// A value that does not fit stays among the extra members.
    pub fn lenient<T: Read>(
        &mut self,
        _: Option<&str>,
        trial: &mut Trial,
    ) -> Result<Option<T>, Error> {
        let (name, Some(node)) = self.take() else {
            return Ok(None);
        };
        let value = attempt(node, trial);
        self.rest
            .extend(value.is_none().then(|| (name.into(), node)));
        Ok(value)
    }

    #[inline]
    pub fn extra<T: Read>(
        &mut self,
        others: Others,
        trial: &mut Trial,
    ) -> Result<BTreeMap<String, T>, Error> {
        trial.doubts += usize::from(matches!(others, Others::Unlisted));
        if self.rest.is_empty() {
            return Ok(BTreeMap::new());
        }
        let entries = entries(&mut self.rest, trial)?;
        trial.unlisted += entries.len();
        if matches!(others, Others::Invalid) {
            trial.doubts += entries.len();
        }
        Ok(entries)
    }
}

/// Reads members in the order of their names. Of two with one name, only the last is read.
fn entries<T: Read>(
    members: &mut Vec<(Cow<str>, Node)>,
    trial: &mut Trial,
) -> Result<BTreeMap<String, T>, Error> {
    members.reverse();
    members.sort_by(|(a, _), (b, _)| a.cmp(b));
    members.dedup_by(|(a, _), (b, _)| a == b);
    let mut entries = BTreeMap::new();
    for (key, node) in members.drain(..) {
        let value = T::read(node, trial).map_err(|error| error.inside_map(&key))?;
        entries.insert(key.into_owned(), value);
    }
    Ok(entries)
}

/// Hands out the items of an array.
pub struct Items<'a>(std::iter::Enumerate<Nodes<'a>>);

impl<'a> Items<'a> {
    pub fn of(node: Node<'a>) -> Result<Self, Error> {
        Ok(Self(node.of_kind(Kind::Array)?.items().enumerate()))
    }

    pub fn required<T: Read>(&mut self, trial: &mut Trial) -> Result<T, Error> {
        let item = self.optional(trial)?;
        item.ok_or_else(|| Error::new("expected more items"))
    }

    pub fn optional<T: Read>(&mut self, trial: &mut Trial) -> Result<Option<T>, Error> {
        let read = |(index, node)| T::read(node, trial).map_err(|error| error.inside(index));
        self.0.next().map(read).transpose()
    }

    pub fn rest<T: Read>(&mut self, trial: &mut Trial) -> Result<Vec<T>, Error> {
        let mut items = Vec::with_capacity(self.0.clone().count());
        while let Some(item) = self.optional(trial)? {
            items.push(item);
        }
        Ok(items)
    }

    pub fn end(mut self) -> Result<(), Error> {
        match self.0.next() {
            Some((most, _)) => Err(Error::new(format!("expected at most {most} items"))),
            None => Ok(()),
        }
    }
}

macro_rules! deserializable {
    ($([$($parameter:ident)?] $type:ty),*) => {$(
        impl<'de, $($parameter: Read)?> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
                deserialize(source)
            }
        }
    )*};
}

deserializable!([] Json, [T] Customary<T>, [T] Loose<T>);
