"""Follows each page word for word, in a scratch copy of the examples.

A `console` block is run and must print what it shows. A `python` block must print the `text` block
after it. A block with a title is saved under that name. Other blocks are only for reading.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import EXAMPLES, ROOT, require

BLOCK = re.compile(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```$', re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


class Reader:
    def __init__(self, scratch):
        self.folder = scratch / "clone"
        shutil.copytree(EXAMPLES, self.folder / "docs/examples")
        self._scratch = scratch
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        identity = {
            f"GIT_{who}_{what}": "t"
            for who in ("AUTHOR", "COMMITTER")
            for what in ("NAME", "EMAIL")
        }
        self._environment = {**os.environ, **identity, "PATH": path, "PYTHONPATH": "."}

    def save(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def console(self, transcript):
        commands = [line[2:] for line in transcript.splitlines() if line.startswith("$ ")]
        if "jq " in transcript:
            require("jq")
        if "$ tsc" in transcript:
            require("tsc")
        script = "".join(f"cat <<'END'\n$ {command}\nEND\n{command}\n" for command in commands)
        *lines, folder = self._run(["bash", "-c", f"exec 2>&1\n{script}pwd"]).splitlines()
        self.folder = Path(folder)
        return "".join(f"{line}\n" for line in lines)

    def python(self, source):
        (self._scratch / "example.py").write_text(source)
        return self._run([sys.executable, self._scratch / "example.py"])

    def _run(self, command):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self._environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.mark.parametrize(
    "page",
    [
        p if p.name == "README.md" else pytest.param(p, marks=pytest.mark.slow)
        for p in PAGES
        if re.search("```(console|python)", p.read_text())
    ],
    ids=lambda p: p.name,
)
def test_examples_print_what_the_page_shows(tmp_path, page):
    reader = Reader(tmp_path)
    blocks = BLOCK.findall(page.read_text())
    for index, (language, title, text) in enumerate(blocks):
        if title:
            reader.save(title, text)
        elif language == "console":
            assert re.sub(r"wrote \d+ files", "", reader.console(text)) == re.sub(
                r"wrote \d+ files", "", text
            )
        elif language == "python":
            assert ("text", "", reader.python(text)) == blocks[index + 1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
