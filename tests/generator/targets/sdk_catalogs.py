"""The catalogs that the SDK of every language is tested with.

Each function writes one into a subfolder of its own name, and returns that.
"""

from tests.support import record, write_json

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
DESCRIPTION = 'Says "hi" \\ <b>${x}</b>'


def catalog(folder, schema, **manifest):
    write_json(folder / "events.json", schema)
    manifest = {"name": "demo", "version": "1.2", "source": "events.json", **manifest}
    return str(write_json(folder / "catalog.json", manifest).parent)


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def map_of(schema):
    return {"type": "object", "additionalProperties": schema}


def _kind(name, **fields):
    return record(["type", "n", *fields], type={"const": name}, n=INTEGER, **fields)


def reply(folder, join=None, **manifest):
    """Numbered events with a sentinel, in which blocks are opened, added to and closed."""
    kinds = [
        _kind("start"),
        _kind("open", id=STRING, role=STRING),
        _kind("delta", id=STRING, role=STRING, text=STRING),
        _kind("close", id=STRING, whole=STRING),
        _kind("stop"),
        _kind('odd `"\\ */'),
    ]
    block = {"in": "run", "key": "/id", "order": "open delta* close", "match": "/role"}
    block["join"] = {"parts": "/text", "equals": "/whole", **(join or {})}
    return catalog(
        folder / "reply",
        {"oneOf": kinds},
        description=DESCRIPTION,
        envelopes={"main": {"kind": "type"}},
        framing={"event": "required", "sentinel": "[END]"},
        stream={
            "sequence": {"field": "n", "from": 0},
            "scopes": {"run": {"order": "start block* stop"}, "block": block},
        },
        **manifest,
    )


def named(folder):
    """The name of a server-sent event is its kind. In Go, `of` takes the name `KindOf`."""
    data = {"log": STRING, "step": record(["n"], n=INTEGER), "it's \\ `${x}`": INTEGER}
    data["of"] = record(counts=map_of(INTEGER))
    kinds = [record(["event", "data"], event={"const": k}, data=v) for k, v in data.items()]
    envelopes, framing = {"main": {"kind": "event"}}, {"event": "kind"}
    return catalog(folder / "named", {"oneOf": kinds}, envelopes=envelopes, framing=framing)


def rpc(folder):
    """JSON-RPC. Only a rule names the type `Text`, and `Writer` must keep its name."""
    unsigned = {"type": "integer", "format": "uint64", "minimum": 0}
    types = {
        "Writer": record(["sum"], sum=INTEGER),
        "Text": {"type": ["string", "null"]},
        "Few": record(a=INTEGER),
        "Many": record(a=INTEGER, b={"properties": {"c": STRING}}),
        "Choice": {"anyOf": [ref("Few"), ref("Many")]},
        "Large": record(["hash", "c"], hash=unsigned, c={"const": 1e20}),
    }
    fields = {"choice": ref("Choice"), "large": ref("Large"), "sums": map_of(ref("Writer"))}
    call = record(["method"], method={"enum": ["add", "log", "forward"]}, **fields)
    schema = {
        "properties": {"jsonrpc": {"const": "2.0"}, "id": INTEGER},
        "anyOf": [call, record(["result"], result={})],
        "$defs": types,
    }
    cases = {"add": "#/$defs/Writer", "log": "#/$defs/Text", "forward": "#"}
    request = {"key": "/id", "duplex": True, "order": "call result", "events": {"call": "*"}}
    request["match"] = {"field": "/result", "opener": "/method", "cases": cases}
    return catalog(folder / "rpc", schema, stream={"scopes": {"request": request}})


def tokens(folder):
    """All data is text."""
    return catalog(folder / "tokens", STRING, framing={"data": "text", "sentinel": "[END]"})


def chatty(folder):
    """Data is an object or text, between keep-alives of its own."""
    keepalive = {"event": ["tick"], "data": ["still here"], "unnamed": True}
    schema = {"anyOf": [record(["n"], n=INTEGER), STRING]}
    return catalog(folder / "chatty", schema, framing={"data": "text", "keepalive": keepalive})


def untagged(folder):
    """Two kinds whose tag is optional. A lone event leaves the scope of its kind open."""
    point = record(x=INTEGER, y=INTEGER)
    vague = record(
        type={"const": "Vague"},
        result={"anyOf": [record(meta={}), record(["id"], id=STRING)]},
        params={},
        points={"type": "array", "items": record(x=INTEGER)},
        counts=map_of(INTEGER),
        only_vague=point,
    )
    exact = record(
        type={"const": "Exact"},
        result=record(outcome=record(option=STRING)),
        params=point,
        points={"type": "array", "items": point},
        counts=point,
        only_exact=point,
    )
    schema = {"anyOf": [ref("Vague"), ref("Exact")], "$defs": {"Vague": vague, "Exact": exact}}
    scopes = {kind: {"order": f"{kind} {kind}"} for kind in schema["$defs"]}
    return catalog(
        folder / "untagged", schema, envelopes={"main": {"kind": "type"}}, stream={"scopes": scopes}
    )


def ranked(folder):
    """A union whose variants fail in different ways."""
    variants = [
        record(["a"], a={"const": "missing"}),
        record(["b"], b={"const": "two"}),
        record(["c"], c=INTEGER),
        record(["d"], d=record(["e"], e={"const": "deep"})),
    ]
    return catalog(folder / "ranked", record(["v"], v={"anyOf": variants}))
