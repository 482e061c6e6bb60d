//! Times Rust bindings against serde_json, and their verifier against `decode` alone, for languages.py.
mod events;

use std::fmt::Debug;
use std::hint::black_box;
use std::time::Instant;

fn seconds<T, E: Debug>(lines: &[&str], mut decode: impl FnMut(&str) -> Result<T, E>) -> f64 {
    let started = Instant::now();
    for line in lines {
        black_box(decode(line).unwrap());
    }
    started.elapsed().as_secs_f64()
}

fn main() {
    let arguments: Vec<_> = std::env::args().collect();
    let text = std::fs::read_to_string(&arguments[1]).unwrap();
    let lines: Vec<_> = text.lines().collect();
    // Each event is checked as it is decoded, while it is in the cache.
    let verified = || {
        let mut verifier = events::Verifier::new();
        let taken = seconds(&lines, |line| {
            events::decode(line).map(|event| assert!(verifier.push(&event).is_empty()))
        });
        let started = Instant::now();
        assert!(verifier.end().is_empty());
        taken + started.elapsed().as_secs_f64()
    };
    let untyped = |line: &str| serde_json::from_str::<serde_json::Value>(line);
    for _ in 0..arguments[2].parse().unwrap() {
        let (own, peer) = (seconds(&lines, events::decode), seconds(&lines, untyped));
        println!("decode {} {own} {peer}", lines.len());
        println!("decode+push {} {} {own}", lines.len(), verified());
    }
}
