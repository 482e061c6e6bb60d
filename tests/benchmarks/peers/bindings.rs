//! Times Rust bindings against serde_json, for languages.py.
mod events;

use std::hint::black_box;
use std::time::Instant;

fn seconds<T, E: std::fmt::Debug>(lines: &[&str], decode: fn(&str) -> Result<T, E>) -> f64 {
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
    let untyped = |line: &str| serde_json::from_str::<serde_json::Value>(line);
    for _ in 0..arguments[2].parse().unwrap() {
        let (own, peer) = (seconds(&lines, events::decode), seconds(&lines, untyped));
        println!("decode {} {own} {peer}", lines.len());
    }
}
