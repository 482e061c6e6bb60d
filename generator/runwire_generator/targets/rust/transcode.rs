//! Gets JSON text out of any deserializer.
//!
//! serde_json hands over its own text, if it is asked as `RawValue` asks. Under `flatten` and in a
//! tagged or untagged enum, serde has parsed the text into a buffer, which is written out again.

use std::fmt::{self, Display, Write};

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::raw::quoted;

const RAW_VALUE: &str = "$serde_json::private::RawValue";
const NUMBER: &str = "$serde_json::private::Number";

pub fn json_text<'de, D: Deserializer<'de>>(source: D) -> Result<String, D::Error> {
    let mut text = String::new();
    let writer = JsonWriter {
        text: &mut text,
        asked_for_raw: true,
    };
    source.deserialize_newtype_struct(RAW_VALUE, writer)?;
    Ok(text)
}

/// With its feature `arbitrary_precision`, serde_json passes a number on as a map.
fn numbers_are_maps() -> bool {
    serde_json::from_str::<Value>(&format!(r#"{{"{NUMBER}":"1"}}"#)).is_ok_and(|n| n.is_number())
}

struct JsonWriter<'a> {
    text: &'a mut String,
    asked_for_raw: bool,
}

impl JsonWriter<'_> {
    fn inner(&mut self) -> JsonWriter<'_> {
        JsonWriter {
            text: self.text,
            asked_for_raw: false,
        }
    }

    fn write<E: Error>(self, value: impl Display) -> Result<(), E> {
        write!(self.text, "{value}").map_err(E::custom)
    }

    /// Each item and member is followed by a comma, which the last must lose.
    fn close<E: Error>(self, mark: char) -> Result<(), E> {
        if self.text.ends_with(',') {
            self.text.pop();
        }
        self.write(mark)
    }
}

impl<'de> DeserializeSeed<'de> for JsonWriter<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(mut self, source: D) -> Result<(), D::Error> {
        source.deserialize_any(self.inner())
    }
}

macro_rules! displayed {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: Error>(self, value: $type) -> Result<(), E> {
            self.write(value)
        }
    )*};
}

impl<'de> Visitor<'de> for JsonWriter<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    displayed!(visit_bool: bool, visit_i64: i64, visit_u64: u64);
    displayed!(visit_i128: i128, visit_u128: u128);

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        self.write(Value::from(value))
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<(), E> {
        self.write(quoted(value))
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.write("null")
    }

    fn visit_none<E: Error>(self) -> Result<(), E> {
        self.visit_unit()
    }

    fn visit_some<D: Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        self.deserialize(source)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        self.deserialize(source)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        self.text.push('[');
        while items.next_element_seed(self.inner())?.is_some() {
            self.text.push(',');
        }
        self.close(']')
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        let mut key = members.next_key::<String>()?;
        let holds_text = match key.as_deref() {
            Some(RAW_VALUE) => self.asked_for_raw,
            Some(NUMBER) => numbers_are_maps(),
            _ => false,
        };
        if holds_text {
            return self.write(members.next_value::<String>()?);
        }
        self.text.push('{');
        while let Some(name) = key {
            self.text.push_str(&quoted(&name));
            self.text.push(':');
            members.next_value_seed(self.inner())?;
            self.text.push(',');
            key = members.next_key()?;
        }
        self.close('}')
    }
}
