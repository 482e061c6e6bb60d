//! Answers `runwire conformance --test TEST`, as src/main.rs beside Rust bindings in src/events.
//! Its last argument is TEST.
mod events;

fn main() {
    use events::sdk::{Format, Reader, Verifier};

    let tests_reader = std::env::args()
        .next_back()
        .is_some_and(|test| test == "reader");
    let mut verifier = Verifier::new();
    for line in std::io::stdin().lines() {
        let line = line.expect("standard input is UTF-8");
        let answer = if tests_reader {
            let (name, digits) = line.split_once(' ').unwrap_or((&line, ""));
            let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).expect("it is hexadecimal");
            let bytes: Vec<_> = (0..digits.len()).step_by(2).map(byte).collect();
            let bytewise = std::io::BufReader::with_capacity(1, bytes.as_slice());
            let format = if name == "sse" {
                Format::Sse
            } else {
                Format::Jsonl
            };
            let reader = Reader::new(bytewise).format(format);
            serde_json::to_string(&reader.map(Result::ok).collect::<Vec<_>>())
        } else if line.is_empty() {
            serde_json::to_string(&std::mem::take(&mut verifier).end())
        } else {
            let event = events::decode(&line).expect("each event fits the schema");
            serde_json::to_string(&verifier.push(&event))
        };
        println!("ok {}", answer.expect("the answer is JSON"));
    }
}
