//! Hashes of values from the stream. Their seeds are secret, so a stream cannot aim at collisions.

use std::collections::hash_map::RandomState;
use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::OnceLock;

pub type QuickMap<K, V> = HashMap<K, V, QuickHasher>;

/// A hash that is long enough to stand for its value.
pub fn digest(value: impl Hash) -> u128 {
    static HASHES: OnceLock<[RandomState; 2]> = OnceLock::new();
    let [high, low] = HASHES.get_or_init(Default::default);
    (u128::from(high.hash_one(&value)) << 64) | u128::from(low.hash_one(&value))
}

/// One multiplication for 16 bytes. The standard hasher costs more than the rest of a step.
#[derive(Clone, Copy)]
pub struct QuickHasher {
    state: u64,
    seed: u64,
}

impl QuickHasher {
    #[inline]
    fn mix(&mut self, words: u128) {
        let (low, high) = (words as u64 ^ self.state, (words >> 64) as u64 ^ self.seed);
        let product = u128::from(low) * u128::from(high);
        self.state = product as u64 ^ (product >> 64) as u64;
    }
}

impl Default for QuickHasher {
    fn default() -> Self {
        static SEEDS: OnceLock<u128> = OnceLock::new();
        let seeds = *SEEDS.get_or_init(|| digest(()));
        let (state, seed) = (seeds as u64, (seeds >> 64) as u64);
        Self { state, seed }
    }
}

impl BuildHasher for QuickHasher {
    type Hasher = Self;

    fn build_hasher(&self) -> Self {
        *self
    }
}

impl Hasher for QuickHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.mix(bytes.len() as u128);
        for chunk in bytes.chunks(16) {
            let mut words = [0; 16];
            words[..chunk.len()].copy_from_slice(chunk);
            self.mix(u128::from_le_bytes(words));
        }
    }

    #[inline]
    fn write_u128(&mut self, words: u128) {
        self.mix(words);
    }

    fn finish(&self) -> u64 {
        self.state
    }
}
