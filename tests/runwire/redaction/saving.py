"""The ways in which people save a stream, and in which it gets damaged."""

import gzip
import json


def _each(form):
    return lambda lines: "".join(
        form.format(line, n=n % 2) for n, line in enumerate(lines)
    ).encode()


def _indented(lines):
    return "".join(json.dumps(json.loads(line), indent=2) + "\n" for line in lines)


def _array(lines, **how):
    return json.dumps([*map(json.loads, lines)], **how).encode()


def _data_on_several_lines(lines):
    events = ("".join(f"data: {row}\n" for row in _indented([line]).splitlines()) for line in lines)
    return "".join(f"id: {n}\n: hello\n{event}\n" for n, event in enumerate(events)).encode()


def _partial_lines(lines):
    time = "2026-03-14T09:26:53.5Z"
    records = "{0} stdout P {1}\n{0} stderr F a warning\n{0} stdout F {2}\n"
    return "".join(records.format(time, line[:25], line[25:]) for line in lines).encode()


plain = _each("{}\n")
FORMS = {
    "plain": plain,
    "CRLF and blank lines": _each("{}\r\n\r\n"),
    "CR": _each("{}\r"),
    "BOM": lambda lines: b"\xef\xbb\xbf" + plain(lines),
    "UTF-16": lambda lines: plain(lines).decode().encode("utf-16"),
    "gzip": lambda lines: gzip.compress(plain(lines)),
    "gzip that is cut off": lambda lines: gzip.compress(plain(lines))[:-30],
    "no last newline": lambda lines: plain(lines)[:-1],
    "two on a line": lambda lines: plain(lines).replace(b"}\n{", b"}{", 1),
    "array": _array,
    "indented array": lambda lines: _array(lines, indent=1),
    "indented": lambda lines: _indented(lines).encode(),
    "indented behind a prefix": lambda lines: _each("app-1  | {}\n")(_indented(lines).splitlines()),
    "server-sent": _each("event: update\ndata: {}\n\n"),
    "server-sent with CR": _each("data: {}\r\r"),
    "server-sent without blank lines": _each("data:{}\n"),
    "server-sent on several lines": _data_on_several_lines,
    "server-sent with pings": _each("event: my-ping\ndata: {{}}\n\ndata: {}\n\n"),
    "two services": _each("agent-{n}  | {}\n"),
    "GitHub": _each("build (3.11)\tRun the agent\t2026-03-14T09:26:53.1234567Z {}\n"),
    "GitLab": _each("2026-03-14T09:26:53.123456Z 01O {}\n"),
    "Jenkins": _each("[2026-03-14T09:26:53.123Z] {}\n"),
    "syslog": _each("Mar  4 09:26:53 host.example agent[4242]: {}\n"),
    "Heroku": _each("2026-03-14T09:26:53.123456+00:00 app[worker.1]: {}\n"),
    "docker build": _each("#12 3.456 {}\n"),
    "Cloud Build": _each('Step #2 - "run agent": {}\n'),
    "kubectl": _each("[pod/agent-7d9f/main] {}\n"),
    "pm2": _each("0|agent  | {}\n"),
    "act": _each("[CI/build]   | {}\n"),
    "concurrently": _each("[{n}] {}\n"),
    "Kubernetes": _partial_lines,
    "terminal": _each("\x1b]0;a title\x07\x1b[32m{}\x1b[0m\r\n"),
    "spinner": _each("\u280b working\r{}\n"),
}

NOISE = [
    "warning: could not read /home/ann/notes.txt",
    "Loaded cached credentials.",
    "Starting",
    "50% ",
    "[debug] got ",
    "level=info msg=\"hello there\" user='ann' ",
    "error: ",
    "api.example.com: down",
    "    at main (/app/index.js:10:5)",
    "4111111111111111",
    '"a string"',
    "[1, 2]",
    "{",
    "}",
    "{ code: 42 }",
    "##[group]Run the agent",
    "\0\0\0",
    "\u2026",
]


def damaged(data, dice):
    """Cut, drop, repeat or add something, at a line's start or anywhere."""
    starts = [0, *(at + 1 for at, byte in enumerate(data) if byte == ord("\n"))]
    at, start, other = dice.randrange(len(data)), dice.choice(starts), dice.choice(starts)
    later = next((each for each in starts if each > at), len(data))
    noise = dice.choice(NOISE).encode()
    return (
        dice.choice(
            [
                data[:at],
                data[at:],
                data[:at] + data[later:],
                data[:at] + data[later - 1 :],
                data[:start] + data[other:],
                data[:start] + noise + data[start:],
                data[:start] + noise + b"\n" + data[start:],
                data[:at] + noise + b"\n" + data[at:],
                data[:at] + dice.choice([b"\xff", b"\\q", b"\n", b"\\ud83d"]) + data[at:],
            ]
        )
        or data
    )
