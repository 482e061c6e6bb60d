"""Opens pages from disk, in each browser. Set RUNWIRE_SCREENSHOTS to a folder to keep pictures."""

import pytest

from runwire.agents.export.page import render
from runwire.agents.usage.prices import Prices
from tests.browser import launched

DESKTOP = {"width": 1200, "height": 800}


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with launched(request.param) as browser:
        yield browser


@pytest.fixture(scope="module")
def tab(browser):
    """The tests share one, as a new tab takes longer than most of them."""
    return browser.new_page()


@pytest.fixture
def page(tab):
    """Nothing may be logged, thrown or fetched."""
    trouble = []

    def note_request(sent):
        if not sent.url.partition("#")[0].endswith("/run.html"):
            trouble.append(sent.url)

    listeners = {event: lambda what: trouble.append(what) for event in ("dialog", "pageerror")}
    listeners |= {"console": lambda said: trouble.append(said.text), "request": note_request}
    tab.goto("about:blank")
    tab.set_viewport_size(DESKTOP)
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """Gives a function that writes the page of some streams, once, and returns its address."""
    addresses = {}

    def write(*streams, name="run"):
        contents = tuple(map(bytes, streams))
        if contents not in addresses:
            folder = tmp_path_factory.mktemp("page")
            paths = [folder / f"{name}{number}.jsonl" for number in range(1, len(streams) + 1)]
            for path, content in zip(paths, contents, strict=True):
                path.write_bytes(content)
            page = render([str(path) for path in paths], None, None, 1 << 26, Prices())
            (folder / "run.html").write_bytes(b"".join(page))
            addresses[contents] = (folder / "run.html").as_uri()
        return addresses[contents]

    return write
