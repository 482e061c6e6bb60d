//! Looks into decoded values by the names that their fields have on the wire. Nothing is copied.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;

use super::raw;
use super::values::{Customary, Json, Loose};

/// A decoded value, seen as JSON.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Absent,
    Null,
    Boolean(bool),
    Integer(i64),
    Text(&'a str),
    Unsigned(u64),
    Number(f64),
    Typed(&'a dyn Container),
    /// The text of an object, an array, a string, or an integer beyond `i64`.
    Raw(&'a str),
}

pub trait Inspect {
    fn view(&self) -> View<'_>;
}

/// A decoded object or array.
pub trait Container {
    fn json(&self) -> String;

    fn each_item<'a>(&'a self, _visit: &mut dyn FnMut(View<'a>)) {}

    fn member(&self, name: &str) -> View<'_> {
        item(name, |visit| self.each_item(visit))
    }
}

impl<'a> View<'a> {
    pub fn of_json(text: &'a str) -> Self {
        let text = text.trim();
        match text.as_bytes().first() {
            None | Some(b'n') => Self::Null,
            Some(b't') => Self::Boolean(true),
            Some(b'f') => Self::Boolean(false),
            Some(b'"' | b'{' | b'[') => Self::Raw(text),
            _ if text.contains(['.', 'e', 'E']) => text.parse().map_or(Self::Null, Self::Number),
            _ => text.parse().map_or(Self::Raw(text), Self::Integer),
        }
    }

    /// The rules treat null as absent.
    #[inline]
    pub fn is_there(self) -> bool {
        !matches!(self, Self::Absent | Self::Null)
    }

    #[inline]
    pub fn at(self, steps: &[String]) -> Self {
        steps.iter().fold(self, |value, step| value.member(step))
    }

    #[inline]
    pub fn member(self, name: &str) -> Self {
        match self {
            Self::Typed(container) => container.member(name),
            Self::Raw(text) => self.raw_member(text, name),
            _ => Self::Absent,
        }
    }

    fn raw_member(self, text: &'a str, name: &str) -> Self {
        if text.starts_with('{') {
            return raw::member(text, name).map_or(Self::Absent, Self::of_json);
        }
        item(name, |visit| self.each_item(visit))
    }

    /// Does nothing unless the value is an array.
    pub fn each_item(self, visit: &mut dyn FnMut(View<'a>)) {
        match self {
            Self::Typed(container) => container.each_item(visit),
            Self::Raw(text) if text.starts_with('[') => {
                raw::parts(text).map(Self::of_json).for_each(visit);
            }
            _ => {}
        }
    }

    #[inline]
    pub fn text(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Text(text) => Some(text.into()),
            Self::Raw(text) if text.starts_with('"') => Some(raw::string(text)),
            _ => None,
        }
    }

    /// A number without a fraction, however it is written.
    #[inline]
    pub fn integer(self) -> Option<i128> {
        match self {
            Self::Integer(whole) => Some(whole.into()),
            Self::Unsigned(whole) => Some(whole.into()),
            Self::Number(n) if n.fract() == 0.0 && n.abs() < i128::MAX as f64 => Some(n as i128),
            Self::Raw(text) => text.parse().ok(),
            _ => None,
        }
    }

    /// The name that the value has as a tag, if it can be one.
    #[inline]
    pub fn tag(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Boolean(truth) => Some(truth.to_string().into()),
            _ => self
                .text()
                .or_else(|| Some(self.integer()?.to_string().into())),
        }
    }

    pub fn json(self) -> Cow<'a, str> {
        match self {
            Self::Absent | Self::Null => "null".into(),
            Self::Boolean(truth) => truth.to_string().into(),
            Self::Integer(whole) => whole.to_string().into(),
            Self::Unsigned(whole) => whole.to_string().into(),
            Self::Number(number) => json(&number).into(),
            Self::Text(text) => raw::quoted(text).into(),
            Self::Typed(container) => container.json().into(),
            Self::Raw(text) => text.into(),
        }
    }
}

/// Finds the item of an array whose index is a step of a JSON pointer.
fn item<'a>(step: &str, each_item: impl FnOnce(&mut dyn FnMut(View<'a>))) -> View<'a> {
    let (mut found, mut index) = (View::Absent, 0_usize);
    if let Ok(wanted) = step.parse::<usize>() {
        each_item(&mut |item| {
            if index == wanted {
                found = item;
            }
            index += 1;
        });
    }
    found
}

/// Encodes a generated type.
pub fn json<T: Serialize>(value: &T) -> String {
    serde_json::to_string(value).expect("every value of these types is JSON")
}

macro_rules! inspect {
    ($([$($generics:tt)*] $type:ty, |$this:ident| $view:expr;)*) => {$(
        impl<$($generics)*> Inspect for $type {
            #[inline]
            fn view(&self) -> View<'_> {
                let $this = self;
                $view
            }
        }
    )*};
}

inspect! {
    [] (), |_this| View::Null;
    [] bool, |this| View::Boolean(*this);
    [] i64, |this| View::Integer(*this);
    [] u64, |this| View::Unsigned(*this);
    [] f64, |this| if this.is_finite() { View::Number(*this) } else { View::Null };
    [] String, |this| View::Text(this);
    [] Json, |this| View::of_json(this.text());
    [T: Inspect] Box<T>, |this| T::view(this);
    [T: Inspect] Option<T>, |this| this.as_ref().map_or(View::Null, T::view);
    [T: Inspect + Serialize] Vec<T>, |this| View::Typed(this);
    [T: Inspect + Serialize] BTreeMap<String, T>, |this| View::Typed(this);
    [T: Inspect] Customary<T>, |this| match this {
        Self::Value(value) => value.view(),
        Self::Raw(json) => json.view(),
    };
    [T: Inspect] Loose<T>, |this| match this {
        Self::Value(value) => value.view(),
        Self::Raw(json) => json.view(),
    };
}

impl<T: Inspect + Serialize> Container for Vec<T> {
    fn json(&self) -> String {
        json(self)
    }

    fn each_item<'a>(&'a self, visit: &mut dyn FnMut(View<'a>)) {
        self.iter().map(T::view).for_each(visit);
    }
}

impl<T: Inspect + Serialize> Container for BTreeMap<String, T> {
    fn json(&self) -> String {
        json(self)
    }

    fn member(&self, name: &str) -> View<'_> {
        self.get(name).map_or(View::Absent, T::view)
    }
}

/// The view of each sort of field. It is `None` if the field is not set.
pub mod field {
    pub use self::optional as lenient;
    use super::{Inspect, View};

    type Constant = Option<&'static str>;

    pub fn required<T: Inspect>(_: Constant, value: &T) -> Option<View<'_>> {
        Some(value.view())
    }

    pub fn optional<T: Inspect>(_: Constant, value: &Option<T>) -> Option<View<'_>> {
        value.as_ref().map(T::view)
    }

    pub fn omitted(constant: Constant, omit: &bool) -> Option<View<'static>> {
        constant.filter(|_| !omit).map(View::Text)
    }
}

/// The views of each sort of item of a tuple.
pub mod items {
    use super::{Inspect, View};

    pub fn required<'a, T: Inspect>(item: &'a T, visit: &mut dyn FnMut(View<'a>)) {
        visit(item.view());
    }

    pub fn optional<'a, T: Inspect>(item: &'a Option<T>, visit: &mut dyn FnMut(View<'a>)) {
        visit(item.as_ref().map_or(View::Absent, T::view));
    }

    pub fn rest<'a, T: Inspect>(items: &'a [T], visit: &mut dyn FnMut(View<'a>)) {
        items.iter().map(T::view).for_each(visit);
    }
}
