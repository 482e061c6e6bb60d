//! Checks of the Rust SDK, for test_rust_sdk.py. An argument names one.
mod named;
mod rpc;
mod tokens;

use std::io::{self, BufReader, Read};

use reply_events::{self as reply, kind, Event, ReadError, Reader, Verifier, WriteError, Writer};
use serde::Deserialize;
use serde_json::{json, Value};

fn event(value: Value) -> Event {
    reply::from_value(&value).unwrap()
}

fn delta(n: i64, role: &str, text: &str) -> Event {
    event(json!({"type": "delta", "n": n, "id": "secret", "role": role, "text": text}))
}

fn open(n: i64) -> Event {
    event(json!({"type": "open", "n": n, "id": "secret", "role": "secret"}))
}

fn start(n: i64) -> Event {
    Event::Start(reply::StartEvent {
        n,
        ..Default::default()
    })
}

fn stop(n: i64) -> Event {
    Event::Stop(reply::StopEvent {
        n,
        ..Default::default()
    })
}

fn findings() {
    fn shared<T: Send + Sync>(value: T) -> T {
        value
    }
    let mut verifier = shared(Verifier::new());
    assert_eq!(verifier.push(&start(0)), []);
    assert_eq!(verifier.push(&open(1)), []);
    let found = &verifier.push(&delta(2, "secret2", ""))[0];
    assert_eq!(
        found.to_string(),
        "event 3: error mismatch: differs from what this block began with"
    );
    assert_eq!((found.scope, found.pointer), ("block", "/role"));
    assert_eq!(verifier.push(&start(7))[0].rule, "sequence-gap");
    assert_eq!(verifier.end()[0].rule, "missing-end");
    assert_eq!(reply::kind_of(&open(0)).as_deref(), Some(kind::OPEN));
}

fn joins() {
    let rules = |parts: &[&str], whole: &str| {
        let mut events = vec![start(0), open(1)];
        events.extend(
            parts
                .iter()
                .zip(2..)
                .map(|(part, n)| delta(n, "secret", part)),
        );
        events.push(event(
            json!({"type": "close", "n": events.len(), "id": "secret", "whole": whole}),
        ));
        let mut verifier = Verifier::new();
        Vec::from_iter(
            events
                .iter()
                .flat_map(|each| verifier.push(each))
                .map(|each| each.rule),
        )
    };
    assert_eq!(rules(&["[1,", "2]"], "[1,3]"), ["bad-join"]);
    for hopeful in [
        "[1,2]",
        "-",
        "[1.",
        "1e",
        "{\"a\":tr",
        "\"\\u00",
        "\"\\",
        "[\"\\\\u\"]",
    ] {
        assert!(rules(&[hopeful], hopeful).is_empty(), "{hopeful}");
    }
    for hopeless in ["[1,]", "01", "{1", "\"\\uz", "\"\\x", "1,", "tx"] {
        assert_eq!(rules(&[hopeless], hopeless), ["bad-join"], "{hopeless}");
    }
}

fn refusals() {
    let rule = |outcome| match outcome {
        Err(WriteError::Order(findings)) => findings[0].rule,
        other => panic!("{other:?}"),
    };
    let mut writer = Writer::new(Vec::new());
    assert_eq!(rule(writer.write(&stop(0))), "missing-start");
    writer.write_kind(kind::START, &json!({})).unwrap();
    writer.write(&open(0)).unwrap();
    writer.write(&delta(0, "secret", "1")).unwrap();
    for _ in 0..2 {
        assert_eq!(rule(writer.write(&delta(0, "other", "?"))), "mismatch");
        assert_eq!(rule(writer.write(&stop(0))), "unclosed");
        assert_eq!(rule(writer.close()), "missing-end");
    }
    for (kind, fields) in [
        (kind::DELTA, json!({"id": 5})),
        (kind::STOP, json!(1)),
        ("?", json!({})),
    ] {
        assert!(matches!(
            writer.write_kind(kind, &fields),
            Err(WriteError::BadEvent(_))
        ));
    }
    writer.write(&delta(0, "secret", "2")).unwrap();
    writer
        .write_kind(kind::CLOSE, &json!({"id": "secret", "whole": "12"}))
        .unwrap();
    for each in [stop(0), start(9), stop(9)] {
        writer.write(&each).unwrap();
    }
    writer.close().unwrap();
    assert!(matches!(writer.write(&start(0)), Err(WriteError::Closed)));
    let text = String::from_utf8(writer.into_inner()).unwrap();
    assert!(
        text.starts_with("event: start\ndata: {\"n\":0,\"type\":\"start\"}\n\n"),
        "{text}"
    );
    assert!(text.ends_with("}\n\ndata: [END]\n\n"));
    let numbers = Reader::new(text.as_bytes()).map(|each| json!(each.unwrap())["n"].clone());
    assert_eq!(Vec::from_iter(numbers), [0, 1, 2, 3, 4, 5, 0, 1]);
}

fn chunks() {
    let lines = "{\"type\":\"start\",\"n\":0}\n\n{\"type\":\"stop\",\"n\":1}";
    let server_sent = ": hi\nevent: start\ndata: {\"type\":\"start\",\ndata:\"n\":0}\n\n\
        event: ping\ndata: {}\n\nid: 1\ndata: {\"type\":\"stop\",\"n\":1}\n\n\
        data: [END]\n\ndata: not read\n\n";
    for text in [lines, server_sent] {
        for (newline, size) in ["\n", "\r", "\r\n"]
            .into_iter()
            .flat_map(|n| [(n, 1), (n, 999)])
        {
            let data = format!("\u{feff}{}", text.replace('\n', newline));
            let mut reader = Reader::new(BufReader::with_capacity(size, data.as_bytes()));
            assert_eq!(
                Vec::from_iter(reader.by_ref().map(Result::unwrap)),
                [start(0), stop(1)]
            );
            assert_eq!(reader.saw_sentinel(), text == server_sent);
        }
    }
}

fn bad_events() {
    let events = [
        &"x".repeat(99),
        "{secret",
        r#"{"type":"stop"}"#,
        r#"{"type":"stop","n":1}"#,
    ];
    for (before, after, lines) in [("", "\n", [1, 2, 3]), ("data: ", "\n\n", [1, 3, 5])] {
        let data = events.map(|each| [before, each, after].concat()).concat();
        for size in [1, 999] {
            let mut reader =
                Reader::new(BufReader::with_capacity(size, data.as_bytes())).max_bytes(30);
            for line in lines {
                let error = reader.next().unwrap().unwrap_err().to_string();
                assert!(error.starts_with(&format!("line {line}: ")) && !error.contains("secret"));
            }
            assert_eq!(Vec::from_iter(reader.map(Result::unwrap)), [stop(1)]);
        }
    }
    let mut endless = Reader::new(BufReader::new(io::repeat(b'x'))).max_bytes(1000);
    let error = endless.next().unwrap().unwrap_err();
    assert_eq!(
        error.to_string(),
        "line 1: the event is longer than 1000 bytes"
    );

    let line = r#"{"method":"add","sums":{"secret":{"sum":""}}}"#;
    let error = rpc::Reader::new(line.as_bytes())
        .next()
        .unwrap()
        .unwrap_err();
    assert!(error.to_string().starts_with("line 1: /sums/*/sum: "));

    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::BrokenPipe.into())
        }
    }
    let read = Vec::from_iter(Reader::new(BufReader::new(Broken)).take(2));
    assert!(matches!(read[..], [Err(ReadError::Io(_))]));
    assert!(rpc::Reader::new(io::empty())
        .format(rpc::Format::Sse)
        .next()
        .unwrap()
        .is_err());
}

fn names_as_kinds() {
    let mut values = vec![("step", json!({"n": 1}))];
    values.extend(["a\n b", "12", "\"q\"", "\r", ""].map(|text| ("log", json!(text))));
    let mut writer = named::Writer::new(Vec::new());
    for (name, data) in &values {
        writer.write_kind(name, &json!({"data": data})).unwrap();
    }
    let bytes = writer.into_inner();
    assert!(bytes.starts_with(b"event: step\ndata: {\"n\":1}\n\nevent: log\ndata: a\ndata:  b\n\n"));
    let read = named::Reader::new(bytes.as_slice()).map(|each| json!(each.unwrap()));
    assert!(read.eq(values
        .iter()
        .map(|(name, data)| json!({"event": name, "data": data}))));
}

fn bare_text() {
    let mut writer = tokens::Writer::new(Vec::new());
    let written = ["\"a\"", " ", "b\nc", "", "a\r", "[END]"]
        .map(|text| writer.write(&tokens::from_value(text).unwrap()).is_ok());
    assert_eq!(written, [true, true, true, false, false, false]);
    let expected = b"data: \"a\"\n\ndata:  \n\ndata: b\ndata: c\n\n";
    assert_eq!(writer.into_inner(), expected);
}

fn results() {
    let sum = rpc::Writer {
        sum: 3,
        ..Default::default()
    };
    let decoded = rpc::decode_result("add", &json!({"sum": 3}));
    assert_eq!(decoded, Ok(rpc::MethodResult::Writer(sum)));
    assert_eq!(
        rpc::decode_result("?", &1),
        Ok(rpc::MethodResult::Unlisted(json!(1).into()))
    );
    let rules = |mut verifier: rpc::Verifier, method: &str, result: Value| {
        let events = [
            json!({"id": 1, "method": method}),
            json!({"id": 1.0, "result": result}),
        ];
        let found = events
            .iter()
            .flat_map(|each| verifier.push(&rpc::from_value(each).unwrap()));
        Vec::from_iter(found.map(|each| each.rule))
    };
    assert!(rules(rpc::Verifier::new(), "add", json!({"sum": 3})).is_empty());
    assert!(rules(rpc::Verifier::new(), "log", json!(null)).is_empty());
    assert!(rules(rpc::Verifier::one_way(), "log", json!(1)).is_empty());
    for (method, result) in [
        ("add", json!({"sum": "3"})),
        ("add", json!(null)),
        ("log", json!(1)),
    ] {
        assert_eq!(rules(rpc::Verifier::new(), method, result), ["mismatch"]);
    }
}

fn variants() {
    let chosen = |text| rpc::decode_as::<rpc::Choice>(text).unwrap();
    assert!(matches!(chosen(r#"{"a": 1}"#), rpc::Choice::Few(_)));
    assert!(matches!(
        chosen(r#"{"b": 1, "c": {"d": 2}}"#),
        rpc::Choice::Many(_)
    ));
}

fn serde_buffers() {
    #[derive(Debug, Deserialize, PartialEq)]
    struct Flat {
        host: String,
        #[serde(flatten)]
        event: Event,
    }
    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(tag = "op")]
    enum Tagged {
        Message { event: Event },
    }
    #[derive(Debug, Deserialize, PartialEq)]
    #[serde(untagged)]
    enum Untagged {
        Event(Event),
        Other(Value),
    }
    let members = r#""type":"stop","n":1,"x":[{},[],null,true,-1.5,18446744073709551615,"\"\n"]"#;
    let text = format!("{{{members}}}");
    let event = || reply::decode(&text).unwrap();
    let flat: Flat = serde_json::from_str(&format!(r#"{{"host":"h",{members}}}"#)).unwrap();
    assert_eq!(
        flat,
        Flat {
            host: "h".into(),
            event: event()
        }
    );
    let tagged: Tagged =
        serde_json::from_str(&format!(r#"{{"event":{text},"op":"Message"}}"#)).unwrap();
    assert_eq!(tagged, Tagged::Message { event: event() });
    assert_eq!(
        serde_json::from_str::<Untagged>(&text).unwrap(),
        Untagged::Event(event())
    );
    assert!(matches!(
        serde_json::from_str(r#"{"type":"stop"}"#),
        Ok(Untagged::Other(_))
    ));
}

fn exact_text() {
    let private = r#"{"$serde_json::private::RawValue":"1"}"#;
    for free in [private, &format!("[{private}]"), "18446744073709551617"] {
        let line = format!(r#"{{"type":"stop","n":18446744073709551,"x":{free}}}"#);
        assert_eq!(reply::encode(&reply::decode(&line).unwrap()), line);
    }
    let line = r#"{"type":"stop","n":1,"x":18446744073709551617}"#;
    assert_eq!(reply::encode(&serde_json::from_str(line).unwrap()), line);
    let line = r#"{"hash":18446744073709551615,"c":1e20}"#;
    let large: rpc::Large = rpc::decode_as(line).unwrap();
    assert_eq!((large.hash, large.c), (u64::MAX, 1e20));
}

fn main() {
    match std::env::args().nth(1).unwrap().as_str() {
        "findings" => findings(),
        "joins" => joins(),
        "refusals" => refusals(),
        "chunks" => chunks(),
        "bad_events" => bad_events(),
        "names_as_kinds" => names_as_kinds(),
        "bare_text" => bare_text(),
        "results" => results(),
        "variants" => variants(),
        "serde_buffers" => serde_buffers(),
        "exact_text" => exact_text(),
        other => panic!("no check is called {other}"),
    }
    println!("passed");
}
