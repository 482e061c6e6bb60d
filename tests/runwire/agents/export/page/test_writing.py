"""What can be told of a page without a browser."""

import re

import pytest

from runwire.agents.export.page import commonmark, render
from runwire.agents.usage.prices import Prices
from runwire.input import folders
from tests.support import EXAMPLES, cli, outside, recordings, stream_id

WEB_LINK = 'title="https://a.example/" href="https://a.example/" target="_blank" rel="noreferrer"'


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("# A *b*", "<h3>A <em>b</em></h3>"),
        ("3. `<a>`", '<ol start="3"><li><code>&lt;a&gt;</code></li></ol>'),
        ("- [x] ~~done~~", "<ul><li>☑ <del>done</del></li></ul>"),
        ("```html\n<p>\n```", "<pre>&lt;p&gt;</pre>"),
        ("<script>x</script>", "<pre>&lt;script&gt;x&lt;/script&gt;</pre>"),
        ("![a](b.png)", "<p>![a](b.png)</p>"),
        ("[a](https://a.example/)", f"<p><a {WEB_LINK}>a</a></p>"),
        ('[a](javascript:"x")', '<p><a title="javascript:&quot;x&quot;">a</a></p>'),
        ("[error]: timeout", "<p>[error]: timeout</p>"),
        ("[e]: a\n[e]: b\n\nc", "<p>[e]: a<br>[e]: b</p><p>c</p>"),
        ("- [e]: a\n- b", "<ul><li><p>[e]: a</p></li><li>b</li></ul>"),
        ("- [e]: a\nb", "<ul><li><p>[e]: a</p>b</li></ul>"),
        ("- a\n\n[e]: b\nc", "<ul><li>a</li></ul><p>[e]: b</p><p>c</p>"),
        ("> [e]: é\n>\n> b", "<blockquote><p>[e]: é</p><p>b</p></blockquote>"),
        ("**A**: *b*. __c__", "<p><strong>A</strong>: <em>b</em>. <strong>c</strong></p>"),
        ("這是**重點**內容", "<p>這是<strong>重點</strong>內容</p>"),
        (r"snake\_case\_x 1\.", "<p>snake_case_x 1.</p>"),
        *(
            (names, f"<p>{names}</p>")
            for names in (
                "__init__.py and src/__tests__/a.ts",
                "**/*.py and **/*.js",
                "2*3*4",
                r"C:\Users\me\.config\_x and D:\.git",
            )
        ),
        (
            "|a|\n|-|\n|b|c|d|",
            '<table><tr><th class="align-none">a</th></tr>'
            '<tr><td class="align-none">b | c|d</td></tr></table>',
        ),
        (">" * 60 + "deep", f"<pre>{'&gt;' * 60}deep</pre>"),
    ],
)
def test_markdown(markdown, html):
    assert commonmark.render(markdown).replace("\n", "") == html


@pytest.mark.parametrize(
    "markdown",
    [
        f"[a]: https://a.example/{'x' * 20_000}\n\n" + "[a] " * 5000,
        "|a" * 300 + "\n" + "|-" * 300 + "\n" + "b\n" * 300,
    ],
    ids=["one address many times", "rows that are filled up"],
)
def test_markdown_does_not_swell(markdown):
    assert len(commonmark.render(markdown)) < 20 * len(markdown)


@pytest.mark.slow
def test_the_page_is_private_and_the_input_is_not_overwritten(tmp_path):
    stream, path = (EXAMPLES / "failed-run.jsonl").read_bytes(), tmp_path / "run.log"
    path.write_bytes(stream)
    assert cli("view", path, "--out", path).returncode == 2
    assert path.read_bytes() == stream
    assert cli("view", path, "--out", tmp_path / "run.html").returncode == 0
    assert (tmp_path / "run.html").stat().st_mode & 0o777 == 0o600


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::runwire.StreamWarning")
@pytest.mark.parametrize(
    "sources",
    [
        [EXAMPLES / "streams"],
        [path for _, path in recordings()] or [EXAMPLES / "failed-run.jsonl"],
        *([folder] for folder in outside("recordings/*-session")),
        *([folder] for folder in outside("outside/session-logs/*-session")),
    ],
    ids=lambda sources: stream_id(sources[0]),
)
def test_every_link_on_the_page_of_the_recordings_has_one_target(sources):
    html = b"".join(render(folders.expand(sources), None, None, 1 << 26, Prices())).decode()
    body = html[html.index("<body") : html.rindex("<script>")]
    ids = re.findall(r'<[^<>]* id="([^"]+)"', body)
    assert len(set(ids)) == len(ids)
    assert set(re.findall(r'<a [^<>]*href="#([^"]+)"', body)) <= set(ids)
