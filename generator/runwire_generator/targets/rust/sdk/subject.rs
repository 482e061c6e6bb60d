//! Reads the fields that the tables name. For `/choices/*/index`, the subject is a choice.

use super::description::{KeyField, Tables};
use super::scalar::Scalar;
use super::view::View;

/// An event, or the item at hand of an array that a selector goes through.
pub struct Subject<'a> {
    value: View<'a>,
    depth: usize,
    outer: Option<&'a Subject<'a>>,
}

impl<'a> Subject<'a> {
    pub fn of(event: View<'a>) -> Self {
        Self {
            value: event,
            depth: 0,
            outer: None,
        }
    }

    pub fn with_item(&'a self, item: View<'a>) -> Self {
        Self {
            value: item,
            depth: self.depth + 1,
            outer: Some(self),
        }
    }

    #[inline]
    pub fn read(&self, tables: &Tables, field: usize) -> View<'a> {
        let (field, mut holder) = (&tables.fields[field], self);
        while let Some(outer) = holder.outer.filter(|_| holder.depth > field.arrays.len()) {
            holder = outer;
        }
        holder.value.at(&field.path)
    }

    #[inline]
    pub fn read_first(&self, tables: &Tables, fields: &[usize]) -> Option<View<'a>> {
        let mut values = fields.iter().map(|&field| self.read(tables, field));
        values.find(|value| value.is_there())
    }

    /// Writes the parts of a key. Fails if one that it needs is absent, or is no scalar.
    #[inline]
    pub fn read_key(&self, tables: &Tables, fields: &[KeyField], parts: &mut Vec<u8>) -> bool {
        parts.clear();
        for each in fields {
            let value = self.read(tables, each.field);
            let is_usable = match value {
                View::Absent | View::Null => each.is_optional,
                View::Typed(_) => false,
                View::Raw(text) => !text.starts_with(['{', '[']),
                _ => true,
            };
            if !is_usable {
                return false;
            }
            Scalar::of(value).append_to(parts);
        }
        true
    }
}
