"""Prices, held to genai-prices when that is asked about each request."""

import random
import warnings
from datetime import UTC, datetime, timedelta, timezone

import genai_prices
import pytest
from genai_prices.data import providers

import runwire
from runwire.agents.facts import Request, Terms
from tests.runwire.agents.usage.test_sessions import counted, our_price, reply, rollout
from tests.support import cli, jsonl

WHEN = datetime(2026, 12, 1, 10, tzinfo=UTC)
MODELS = [(provider.id, model) for provider in providers for model in provider.models]
CONTEXTS = [
    (Terms(), {}),
    (Terms(speed="standard", service_tier="default", inference_geo="global"), {}),
    (Terms(speed="fast"), {"speed": "fast"}),
    (Terms(service_tier="priority"), {"service_tier": "priority"}),
    (Terms(service_tier="flex"), {"service_tier": "flex"}),
    (Terms(service_tier="batch"), {"processing": "batch"}),
]


def true_price(request, when, model=None, **options):
    usage = genai_prices.Usage(
        input_tokens=request.input,
        cache_read_tokens=request.cached,
        cache_write_tokens=request.cache_write,
        cache_write_1h_tokens=request.cache_write_1h,
        output_tokens=request.output,
        web_searches=request.searches,
    )
    with warnings.catch_warnings(action="ignore"):
        found = genai_prices.calc_price(
            usage, model or request.model, genai_request_timestamp=when, **options
        )
    return pytest.approx(float(found.total_price), rel=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_any_request_costs_what_the_library_says(seed):
    draw = random.Random(seed)
    varying = [each for each in MODELS if each[1].price_variants or type(each[1].prices) is list]
    priced = 0
    for _ in range(400):
        provider, model = draw.choice(draw.choice([MODELS, varying]))
        stated, context = draw.choice(CONTEXTS)
        size = draw.choice([0, draw.randrange(10**6), 128_000, 200_000, 200_001, 272_001])
        cached = draw.randint(0, size)
        written = draw.randint(0, size - cached)
        counts = size, cached, draw.randrange(9000), written, draw.randint(0, written)
        terms = Terms(provider, stated.speed, stated.service_tier, stated.inference_geo)
        request = Request("r", model.id, *counts, draw.randrange(3), terms=terms)
        when = WHEN + timedelta(minutes=30 * draw.randint(-30_000, 9000))
        when = when.astimezone(timezone(timedelta(hours=draw.randint(-11, 11))))
        try:
            true = true_price(request, when, provider_id=provider, price_context=context)
        except LookupError:  # Not every model goes by its id.
            continue
        if (ours := our_price(request, when)) is None:
            assert stated.service_tier in ("flex", "batch")
            assert true_price(request, when, provider_id=provider) == true.expected
        else:
            assert ours == true, (request, when)
            priced += 1
    assert priced > 200


def test_a_price_changes_within_a_day():
    request, costs = Request("r", "deepseek-chat", 1000, 0, 100), set()
    for half_hour in range(48):
        for early in (0, 1):
            when = datetime(2025, 6, 1, tzinfo=UTC) + timedelta(0, 1800 * half_hour, -early)
            costs.add(cost := our_price(request, when))
            assert cost == true_price(request, when)
    assert len(costs) > 1


def test_a_fee_for_each_request_is_paid_once():
    request = Request("r", "sonar", 50_000, 0, 100, terms=Terms("perplexity"))
    assert our_price(request, WHEN) == true_price(request, WHEN, provider_id="perplexity")


SONNET = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"


@pytest.mark.parametrize(
    ("name", "provider", "listed_as"),
    [
        ("anthropic/claude-sonnet-4.5", "openrouter", None),
        ("openai/gpt-5.2-codex", "openrouter", None),
        ("openrouter/openai/gpt-5.2-codex", "openrouter", "openai/gpt-5.2-codex"),
        ("anthropic/claude-sonnet-4-5", "anthropic", "claude-sonnet-4-5"),
        ("openai.gpt-5.5", "aws", None),
        (SONNET, "aws", None),
        (f"bedrock/{SONNET}", "aws", SONNET),
        (f"arn:aws:bedrock:us-east-1:1:inference-profile/{SONNET}", "aws", SONNET),
        ("claude-sonnet-4-5@20250929", "google", None),
        ("vertex_ai/gemini-2.5-pro", "google", "gemini-2.5-pro"),
        ("publishers/google/models/gemini-2.5-pro", "google", "gemini-2.5-pro"),
        ("models/gemini-2.5-pro", "google", "gemini-2.5-pro"),
        ("litellm_proxy/azure/responses/gpt-5", "azure", "gpt-5"),
        ("anthropic:claude-sonnet-4-5", "anthropic", "claude-sonnet-4-5"),
    ],
)
def test_a_name_tells_its_host(name, provider, listed_as):
    request = Request("r", name, 100_000, 5000, 10_000)
    assert our_price(request, WHEN) == true_price(request, WHEN, listed_as, provider_id=provider)


def test_a_provider_that_the_table_lacks_has_the_makers_price():
    request = Request("r", "gpt-5", 1000, 0, 100, terms=Terms("our-gateway"))
    assert our_price(request, WHEN) == true_price(request, WHEN)


@pytest.mark.parametrize(
    ("name", "provider"),
    [
        ("deepseek-r1:8b", ""),
        ("deepseek-r1:1.5b-qwen-distill-q4_K_M", "ours"),
        ("deepseek-r1:latest", ""),
        ("deepseek-r1", "ollama"),
        ("openai/gpt-oss-20b", "lmstudio"),
    ],
)
def test_a_local_model_lacks_the_price_of_an_api(name, provider):
    assert our_price(Request("r", name, 1000, 0, 100, terms=Terms(provider)), WHEN) is None


def run_with(model, **usage):
    event = reply(WHEN.isoformat(), "m1", 500, model=model)
    event["message"]["usage"] |= usage
    (run,) = runwire.summarize(jsonl([event]))
    return run


@pytest.mark.parametrize(
    ("model", "stated", "context", "marked"),
    [
        ("claude-opus-5", {"speed": "fast"}, {"speed": "fast"}, ()),
        ("claude-opus-5", {"service_tier": "batch"}, {"processing": "batch"}, ()),
        ("claude-opus-5", {"speed": {}, "inference_geo": "not_available"}, {}, ()),
        ("claude-opus-5", {"inference_geo": "us"}, {}, ("cost_usd",)),
        ("claude-haiku-4-5", {"speed": "fast"}, {}, ("cost_usd",)),
        ("deepseek-chat", {"server_tool_use": {"web_search_requests": 2}}, {}, ("cost_usd",)),
    ],
)
def test_a_log_states_its_terms_and_an_unknown_surcharge_is_marked(model, stated, context, marked):
    run, request = run_with(model, **stated), Request("r", model, 1000, 900, 500)
    true = true_price(request, WHEN, price_context=context)
    assert (run.cost_usd, run.lower_bound) == (true, marked)


@pytest.mark.parametrize(
    ("model", "provider", "marked"),
    [
        ("claude-sonnet-4-5-20250929", "anthropic", ("cost_usd",)),
        ("claude-sonnet-4-20250514", "anthropic", ()),  # It costs the same in every region.
        ("global.anthropic.claude-sonnet-4-5-20250929-v1:0", "aws", ()),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "aws", ()),
    ],
)
def test_a_reply_from_an_unknown_region_of_bedrock_may_cost_more(model, provider, marked):
    (run,) = runwire.summarize(jsonl([reply(WHEN.isoformat(), "msg_bdrk_1", 500, model=model)]))
    true = true_price(Request("r", model, 1000, 900, 500), WHEN, provider_id=provider)
    assert (run.cost_usd, run.lower_bound) == (true, marked)


def test_an_unknown_discount_leaves_no_price():
    with pytest.warns(runwire.StreamWarning, match="claude-opus-5 at its speed or tier"):
        assert run_with("claude-opus-5", service_tier="flex").cost_usd is None


@pytest.mark.parametrize(
    ("provider", "tier"), [("openai", "priority"), ("openai", "flex"), ("azure", None)]
)
def test_a_rollout_states_its_provider_and_tier(tmp_path, provider, tier):
    settings = {"type": "thread_settings_applied", "thread_settings": {"service_tier": tier}}
    path = rollout(tmp_path, "p", settings, counted(1000, 1000), model_provider=provider)
    options = {"provider_id": provider, "price_context": tier and {"service_tier": tier}}
    true = true_price(Request("r", "gpt-5", 1000, 0, 1), WHEN, **options)
    assert (
        runwire.summarize(path.read_bytes().replace(b"2026-03-", b"2026-12-"))[0].cost_usd == true
    )


def test_a_redacted_reply_is_still_from_bedrock(tmp_path):
    event = reply(WHEN.isoformat(), "msg_bdrk_01Secret", 500, model="claude-sonnet-4-5-20250929")
    (tmp_path / "log.jsonl").write_bytes(jsonl([event]))
    redacted = cli("redact", tmp_path / "log.jsonl").stdout
    assert "Secret" not in redacted
    assert runwire.summarize(redacted.encode())[0].lower_bound == ("cost_usd",)
