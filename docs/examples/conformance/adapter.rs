//! Answers `runwire conformance`, as src/main.rs beside Rust bindings in src/events.
mod events;

fn main() {
    for line in std::io::stdin().lines() {
        match events::decode(&line.expect("standard input is UTF-8")) {
            Ok(event) => println!("ok {}", events::encode(&event)),
            Err(error) => println!("error {error}"),
        }
    }
}
