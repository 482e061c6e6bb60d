"""Every command gives the same figures, on whole runs and on runs that are cut and shuffled."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

import runwire
from runwire.agents.trace.traced_runs import RunTracer
from runwire.agents.tracking.live import Live
from runwire.agents.usage.prices import Prices, prices_of
from runwire.agents.usage.results import total
from runwire.input import folders
from runwire.input.blocks import MAX_LINE_BYTES
from tests.support import EXAMPLES, cli, outside, recordings, stream_id

pytestmark = pytest.mark.filterwarnings("ignore::runwire.StreamWarning")

TOKENS = {
    "input_tokens": "gen_ai.usage.input_tokens",
    "cached_tokens": "gen_ai.usage.cache_read.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
}
SOURCES = [
    EXAMPLES / "claude-home",
    EXAMPLES / "streams",
    *outside("recordings/*-session/*/"),
    *sorted({path.parent for name, path in recordings() if name != "runtime-events"}),
]


def ignore(error):
    pass


def cut_copy(source, to, dice):
    """Copy some of the files, most of them only up to a random line."""
    files = list(map(Path, folders.expand([source])))
    for file in dice.sample(files, min(len(files), 6)):
        lines = file.read_bytes().splitlines(keepends=True)
        is_cut = file.suffix == ".jsonl" and dice.random() < 0.7
        copy = to / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(b"".join(lines[: dice.randint(1, len(lines))] if is_cut else lines))
        try:
            runwire.summarize(copy, on_error=ignore)
        except runwire.DetectionError:  # What is left shows no format.
            copy.write_bytes(file.read_bytes())
    return to


def figures(runs):
    """Leave out what depends on the order or the names of the files."""
    return sorted(repr(replace(run, path="", line=0, catalog="", project="")) for run in runs)


def watched(files, prices):
    live = Live(None, ignore, MAX_LINE_BYTES, prices)
    for file in files:
        live.read(file)
        while not live.is_over:
            list(live.changes(0.01))
    return live


def viewed(files, prices):
    tracer = RunTracer(None, ignore, MAX_LINE_BYTES, prices)
    for file in files:
        tracer.add(file)
    return [traced.summary for traced in tracer.traced_runs()]


def chat_spans(folder):
    for line in runwire.convert(folder, "otlp", on_error=ignore):
        for trace in json.loads(line)["resourceSpans"]:
            for span in trace["scopeSpans"][0]["spans"]:
                if span["name"].startswith("chat"):
                    yield {each["key"]: each["value"] for each in span["attributes"]}


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("source", SOURCES, ids=stream_id)
def test_all_commands_agree(source, seed, tmp_path):
    dice = random.Random(f"{source.name} {seed}")
    folder = cut_copy(source, tmp_path, dice)
    files = folders.expand([folder])
    dice.shuffle(files)
    runs = runwire.summarize(folder, on_error=ignore, cache=False)
    whole = total(runs)

    with ThreadPoolExecutor(1) as executor:
        assert runwire.summarize(folder, on_error=ignore, executor=executor) == runs
    assert runwire.summarize(folder, on_error=ignore) == runs  # Logs now come from the cache.
    assert figures(viewed(files, Prices())) == figures(runs)
    live = watched(files, Prices())
    assert figures(live.runs()) == figures(runs)
    footer = live.figures()
    assert replace(footer, cost_usd=pytest.approx(footer.cost_usd)) == whole
    converted = list(runwire.convert(folder, on_error=ignore))
    assert figures(runwire.summarize(converted, on_error=ignore)) == figures(runs)
    spans = list(chat_spans(folder))
    for figure, attribute in TOKENS.items():
        traced = sum(int(span[attribute]["intValue"]) for span in spans if attribute in span)
        assert traced == (getattr(whole, figure) or 0), figure


def write_prices(folder, models):
    """A token of input costs a dollar, cached or not."""
    rates = {model: {"input_mtok": 1e6, "output_mtok": 0} for model in models}
    (folder / "prices.json").write_text(json.dumps({"models": rates}))
    return folder / "prices.json"


def last_costs(converted):
    """By session, that of its latest `runwire.usage`."""
    events = (event for event in map(json.loads, converted) if event["kind"] == "runwire.usage")
    return {event["session_id"]: event["payload"].get("cost_usd", 0) for event in events}


@pytest.mark.parametrize("source", SOURCES, ids=stream_id)
def test_all_commands_agree_at_a_users_prices(source, tmp_path):
    folder = cut_copy(source, tmp_path / "runs", random.Random(source.name))
    files = folders.expand([folder])
    named = {model for run in runwire.summarize(folder, on_error=ignore) for model in run.models}
    file = write_prices(tmp_path, [*named, "ours"])
    options = {"prices": file, "model": "ours", "on_error": ignore}
    runs = runwire.summarize(folder, **options)
    cost = pytest.approx(total(runs).cost_usd or 0)

    assert figures(viewed(files, prices_of(file, "ours"))) == figures(runs)
    live = watched(files, prices_of(file, "ours"))
    assert figures(live.runs()) == figures(runs)
    assert (live.figures().cost_usd or 0) == cost
    assert sum(last_costs(runwire.convert(folder, **options)).values()) == cost


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("watch", "$21,400.00"),
        ("view --out -", "$21,400.00"),
        ("convert", '"cost_usd":21400.0'),
        ("convert --to otlp", '"runwire.cost_usd","value":{"doubleValue":21400.0}'),
    ],
)
def test_each_command_takes_prices_and_a_model(command, shown, tmp_path):
    stream = (EXAMPLES / "streams/codex.jsonl").read_text()  # It has 21,400 tokens of input.
    options = ["--prices", write_prices(tmp_path, ["ours"]), "--model", "ours"]
    assert shown in cli(*command.split(), *options, input=stream).stdout


@pytest.mark.parametrize("to", ["cloudevents", "lean"])
def test_a_target_without_costs_refuses_a_model(to):
    with pytest.raises(runwire.RunwireError, match=f"{to} has no costs"):
        list(runwire.convert(EXAMPLES / "streams/productize.jsonl", to, model="ours"))
