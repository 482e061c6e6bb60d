import runwire
from runwire_generator import infer
from tests.support import jsonl


def drafted(folder, stream):
    (path := folder / "stream.jsonl").write_bytes(stream)
    bad_lines = []
    infer.draft([str(path)], folder / "out", bad_lines.append)
    catalog = runwire.load_catalog(folder / "out")
    assert (bad_lines, runwire.validate(path, catalog).findings) == ([], [])
    return set(catalog.kinds)


def test_json_rpc_has_its_methods_and_responses_as_kinds(tmp_path):
    messages = [{"method": "add", "params": [1]}, {"result": 1}, {"error": {"code": 1}}]
    stream = jsonl({"jsonrpc": "2.0", "id": 1, **each} for each in messages)
    assert drafted(tmp_path, stream) == {"add", "result", "error"}


def test_the_name_of_a_server_sent_event_can_be_its_kind(tmp_path):
    stream = b'event: step\ndata: {"n": 1}\n\nevent: total\ndata: {"sum": 1}\n\n'
    assert drafted(tmp_path, stream) == {"step", "total"}
