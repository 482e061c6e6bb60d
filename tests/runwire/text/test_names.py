import json
import random
from contextlib import suppress
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

import pytest

import runwire
from runwire.catalog import built_in_names, load_catalog
from runwire.text.names import is_field_name, is_name, is_tool_name
from tests.support import ROOT, cli, example, jsonl, outside

ALPHABETS = {
    "hex": digits + "abcdef",
    "base32": ascii_uppercase + "234567",
    "base36": ascii_lowercase + digits,
    "base62": ascii_letters + digits,
    "base64": ascii_letters + digits + "+/",
    "base64url": ascii_letters + digits + "-_",
    "letters": ascii_letters,
    "lower case": ascii_lowercase,
}


@pytest.mark.parametrize("alphabet", ALPHABETS.values(), ids=ALPHABETS)
@pytest.mark.parametrize("prefix", ["", "session_token_"])
@pytest.mark.slow
def test_at_most_one_token_in_a_thousand_passes(alphabet, prefix):
    dice = random.Random(1)
    tokens = (prefix + "".join(dice.choices(alphabet, k=16)) for _ in range(10_000))
    assert sum(map(is_name, tokens)) <= 10


@pytest.mark.parametrize(("groups", "size"), [(4, 4), (3, 6), (5, 5)])
@pytest.mark.parametrize("alphabet", [ascii_lowercase, ascii_uppercase + digits])
@pytest.mark.slow
def test_nor_do_tokens_in_groups(alphabet, groups, size):
    dice = random.Random(1)
    tokens = (
        "-".join("".join(dice.choices(alphabet, k=size)) for _ in range(groups))
        for _ in range(10_000)
    )
    assert sum(map(is_name, tokens)) <= 10


def test_at_least_99_real_names_in_100_pass():
    kinds = {kind for name in built_in_names() for kind in load_catalog(name).kinds}
    names = set()

    def take_fields(schema):
        if isinstance(schema.get("properties"), dict):
            names.update(schema["properties"])
        return schema

    for path in [*ROOT.glob("schema/**/*.json"), *outside("outside/**/*.json")]:
        with suppress(ValueError):
            json.loads(path.read_bytes(), object_hook=take_fields)
    assert len(names) > 500
    assert sum(map(is_name, kinds)) == len(kinds)
    assert sum(map(is_field_name, names)) >= 0.99 * len(names)


@pytest.mark.parametrize(
    "name",
    [
        *("ttft_ms", "sha256", "x86_64", "p99_latency_ms", "2fa_enabled", "AWSRegion", "404"),
        *("e2e_ttfb_ms", "mcp__k8s__kubectl_get", "x-amz-cf-id", "user-list-item-view"),
        *("$ref", "@timestamp", "__typename", "$/cancelRequest", "user[name]", "Order::Paid"),
        *("item/agentMessage/delta", "mcp__github__create_pull_request", "s3:ObjectCreated:Put"),
        *("OTEL_EXPORTER_OTLP_ENDPOINT", "com.example.order.created", "model-4-5-20251101"),
        *("gr\u00f6\u00dfe", "\u7528\u6237\u540d", "\u0438\u043c\u044f", "type "),
    ],
)
def test_a_name_passes(name):
    assert is_name(name)


@pytest.mark.parametrize(
    "text",
    [
        *("192.168.0.7", "10.0.0.1:80", "fe80::1", "dead:beef::cafe", "aa:bb:cc:dd:ee:ff"),
        *("ada@example.com", "db.example.com", "https://x.test", "/home/ada", "src/plan.md"),
        *("123-45-6789", "4111111111111111", "550e8400-e29b-41d4-a716-446655440000"),
        *("fire Ada", "weplantoselltheshopnextweekend", "a" + "_" * 62 + "!"),
        "\u660e\u65e5\u4f1a\u793e\u3092\u8f9e\u3081\u307e\u3059",
        "\u0e09\u0e31\u0e19\u0e08\u0e30\u0e25\u0e32\u0e2d\u0e2d\u0e01",
    ],
)
def test_data_does_not(text):
    assert not is_name(text)


SOMEONE = [
    *("deploy:s3cret", "root:toor", "ada.lovelace", "j.doe", "@ada", "users/ada", "ada@corp"),
    *("cache-2.eu.internal", "vault.corp.acme.de", "api.shop.example", "printer.local"),
    *("db.prod.svc.cluster.local", "ip-10-0-3-17", "web-prod-01", "adas-macbook-pro"),
    *("vault.acme.tools", "prod-db-1", "user:hunter", "ada.king_jr"),
]


@pytest.mark.parametrize(
    "key",
    [
        *("http.request.method", "gen_ai.usage.input_tokens", "service.name", "xml:lang"),
        *("git.branch", "user.email", "gen_ai.request.top_p", "k8s.namespace.name"),
        *("@timestamp", "$ref", "user_id", "x-request-id", "utf-8", "sha-256", "Order::Paid"),
    ],
)
def test_a_qualified_field_is_a_field(key):
    assert is_field_name(key)


@pytest.mark.parametrize("key", SOMEONE)
def test_a_key_that_names_someone_is_data(key):
    assert not is_field_name(key)
    assert not is_tool_name(key) and not is_tool_name(f"{key}.get")
    assert not is_tool_name(f"mcp__{key}__get")


@pytest.mark.parametrize(
    "name",
    [
        *("Bash", "command_execution", "docs.search", "github.create_issue", "Web Search"),
        *("mcp__claude_ai_Google_Drive__search_files_by_name", "context7.resolve-library-id"),
        *("atlassian.getJiraIssue", "postgres-dev.query", "git.push", "deploy-staging"),
    ],
)
def test_a_tool_has_a_name(name):
    assert is_tool_name(name)


def test_such_keys_reach_no_finding_draft_or_trace(tmp_path):
    events = example("codex")
    keys = dict.fromkeys(SOMEONE, "x")
    events[1] |= keys
    events[-1]["usage"] |= keys
    call = {"type": "mcp_tool_call", "tool": "get", "arguments": {}, "status": "completed"}
    events[2:2] = (
        {"type": "item.completed", "item": {**call, "id": f"c{n}", "server": key}}
        for n, key in enumerate(SOMEONE)
    )
    stream = jsonl(events)
    cli("infer", "--out", tmp_path / "draft", input=stream.decode())
    cli("infer", "--extend", "codex", "--out", tmp_path / "extended", input=stream.decode())
    written = [
        str(runwire.validate(stream, every_occurrence=True).findings),
        str(runwire.summarize_by("tool", stream)),
        next(runwire.convert(stream, "otlp")).decode(),
        *(path.read_text() for path in tmp_path.rglob("*.json")),
    ]
    assert len(written) > 15
    assert [key for key in SOMEONE if key in "".join(written)] == []
