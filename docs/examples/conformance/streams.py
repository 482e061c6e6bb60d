"""Answers `runwire conformance --test TEST`. Takes the name of a Python package, and TEST."""

import importlib
import json
import sys

sys.path.append("")  # The package can be in the working folder.
events = importlib.import_module(sys.argv[1])
sdk = importlib.import_module(f"{sys.argv[1]}.sdk")


def verifier_answers(lines):
    verifier = sdk.Verifier()
    for line in lines:
        if line.strip():
            findings = verifier.push(events.decode(line))
        else:
            findings, verifier = verifier.end(), sdk.Verifier()
        yield [finding._asdict() for finding in findings]


def read_bytewise(format, digits=""):
    found = []
    chunks = (bytes([byte]) for byte in bytes.fromhex(digits))
    for event in sdk.Reader(chunks, format=format, on_error=lambda error: found.append(None)):
        found.append(json.loads(events.encode(event)))
    return found


def reader_answers(lines):
    for line in lines:
        yield read_bytewise(*line.decode().split())


answers = {"verifier": verifier_answers, "reader": reader_answers}[sys.argv[2]]
for answer in answers(sys.stdin.buffer):
    print("ok", json.dumps(answer))
