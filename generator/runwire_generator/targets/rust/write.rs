//! Writes the members of objects and the items of tuples.

use std::collections::BTreeMap;

use serde::ser::{Error, Serialize, SerializeMap, SerializeSeq, Serializer};
use serde_json::value::RawValue;

use super::raw;
use super::values::{Customary, Json, Loose};

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        JsonText(self.text()).serialize(out)
    }
}

struct JsonText<'a>(&'a str);

impl Serialize for JsonText<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match serde_json::from_str::<&RawValue>(self.0) {
            Ok(whole) => whole.serialize(out),
            // A `RawValue` cannot hold serde_json's private key, but an ordinary map can.
            Err(_) if self.0.starts_with('{') => {
                let entry = |(key, value)| (raw::string(key), JsonText(value));
                out.collect_map(raw::members(self.0).map(entry))
            }
            Err(_) if self.0.starts_with('[') => out.collect_seq(raw::parts(self.0).map(JsonText)),
            Err(error) => Err(Error::custom(error)),
        }
    }
}

macro_rules! value_or_raw {
    ($type:ident) => {
        impl<T: Serialize> Serialize for $type<T> {
            fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                match self {
                    Self::Value(value) => value.serialize(out),
                    Self::Raw(json) => json.serialize(out),
                }
            }
        }
    };
}

value_or_raw!(Customary);
value_or_raw!(Loose);

pub struct Object<M> {
    map: M,
    /// Fields that are not set, and whose value may be among the extra members.
    unset: Vec<&'static str>,
}

type Name = &'static str;
type Constant = Option<&'static str>;

impl<M: SerializeMap> Object<M> {
    pub fn new(map: M) -> Self {
        let unset = Vec::new();
        Self { map, unset }
    }

    pub fn required<T: Serialize>(
        &mut self,
        name: Name,
        _: Constant,
        value: &T,
    ) -> Result<(), M::Error> {
        self.map.serialize_entry(name, value)
    }

    pub fn optional<T: Serialize>(
        &mut self,
        name: Name,
        _: Constant,
        value: &Option<T>,
    ) -> Result<(), M::Error> {
        let mut values = value.iter();
        values.try_for_each(|value| self.required(name, None, value))
    }

    pub fn lenient<T: Serialize>(
        &mut self,
        name: Name,
        _: Constant,
        value: &Option<T>,
    ) -> Result<(), M::Error> {
        self.unset.extend(value.is_none().then_some(name));
        self.optional(name, None, value)
    }

    pub fn omitted(&mut self, name: Name, constant: Constant, omit: &bool) -> Result<(), M::Error> {
        self.optional(name, None, &constant.filter(|_| !omit))
    }

    pub fn end<T: Serialize>(
        mut self,
        names: &[&str],
        extra: &BTreeMap<String, T>,
    ) -> Result<M::Ok, M::Error> {
        for (name, value) in extra {
            if !names.contains(&name.as_str()) || self.unset.contains(&name.as_str()) {
                self.map.serialize_entry(name, value)?;
            }
        }
        self.map.end()
    }
}

pub struct Array<S> {
    pub items: S,
    /// Items that are not set. They are null if another follows.
    pub gaps: usize,
}

impl<S: SerializeSeq> Array<S> {
    pub fn required<T: Serialize>(&mut self, item: &T) -> Result<(), S::Error> {
        for _ in 0..std::mem::take(&mut self.gaps) {
            self.items.serialize_element(&())?;
        }
        self.items.serialize_element(item)
    }

    pub fn optional<T: Serialize>(&mut self, item: &Option<T>) -> Result<(), S::Error> {
        self.gaps += usize::from(item.is_none());
        self.rest(item.as_slice())
    }

    pub fn rest<T: Serialize>(&mut self, items: &[T]) -> Result<(), S::Error> {
        items.iter().try_for_each(|item| self.required(item))
    }
}
