//! The keys by which instances are found.

use std::hash::{Hash, Hasher};

use super::hashing::digest;

/// Enough for a number and a UUID.
const PACKED_BYTES: usize = 64;

/// A scope, and the parts that `Scalar::append_to` wrote. A child's parts begin with its parent's.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub scope: usize,
    pub parts: &'a [u8],
}

impl<'a> Key<'a> {
    /// The key of an enclosing scope, whose keys have `length` parts.
    pub fn shortened(self, scope: usize, length: usize) -> Self {
        let parts = &self.parts[..self.each_part().take(length).map(<[u8]>::len).sum()];
        Self { scope, parts }
    }

    /// The last part, if it is an integer.
    pub fn number(self) -> Option<i128> {
        match self.each_part().last()? {
            [b'i', _, _, bytes @ ..] => Some(i64::from_le_bytes(bytes.try_into().ok()?).into()),
            [b'I', _, _, bytes @ ..] => bytes.try_into().ok().map(i128::from_le_bytes),
            _ => None,
        }
    }

    #[inline]
    pub fn packed(self) -> PackedKey {
        let mut bytes = [0; PACKED_BYTES];
        let (scope, rest) = bytes.split_at_mut(4);
        scope.copy_from_slice(&(self.scope as u32).to_le_bytes());
        match rest.get_mut(..self.parts.len()) {
            Some(room) => room.copy_from_slice(self.parts),
            // No part begins with a zero.
            None => rest[1..17].copy_from_slice(&digest(self.parts).to_le_bytes()),
        }
        PackedKey(bytes)
    }

    fn each_part(self) -> impl Iterator<Item = &'a [u8]> {
        let mut rest = self.parts;
        std::iter::from_fn(move || {
            let length = u16::from_le_bytes([*rest.get(1)?, *rest.get(2)?]);
            let (part, later) = rest.split_at(3 + usize::from(length));
            rest = later;
            Some(part)
        })
    }
}

/// A key of a fixed size, which needs no allocation. A longer one is held by its digest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PackedKey([u8; PACKED_BYTES]);

impl Hash for PackedKey {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for chunk in self.0.chunks_exact(16) {
            hasher.write_u128(chunk.try_into().map_or(0, u128::from_le_bytes));
        }
    }
}
