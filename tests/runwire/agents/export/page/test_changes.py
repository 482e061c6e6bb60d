"""What a page lists under "Changed files"."""

import html
import re

import pytest

from runwire.agents.export.page import render
from runwire.agents.usage.prices import Prices
from tests.made_up import Run

PATCH = """*** Begin Patch
*** Update File: old.py
*** Move to: new.py
@@
-a
+b
*** Delete File: gone.py
*** End Patch"""


def listed(tmp_path, tool, arguments, *, is_error=False, report=None):
    run = Run()
    [call] = run.say((tool, arguments))
    run.answer(call, "", is_error=is_error)
    run.events[-1]["tool_use_result"] = report
    path = tmp_path / "run.jsonl"
    path.write_bytes(bytes(run.end("Done.")))
    page = b"".join(render([str(path)], None, None, 1 << 26, Prices())).decode()
    files = page.split('<ul class="files">')[1].split("</ul>")[0]
    items = (re.sub("<.*?>", "", item) for item in re.findall("<li>(.*)</li>", files))
    return [" ".join(html.unescape(item).replace("\N{MINUS SIGN}", "-").split()) for item in items]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"content": "same\nb\nb\n"}),
        ("Edit", {"old_string": "a", "new_string": "b", "replace_all": True}),
    ],
)
def test_a_reported_diff_stands_where_the_arguments_do_not_tell_it(tmp_path, tool, arguments):
    hunks = [{"lines": [" same", "-a", "+b"]}, {"lines": ["-a", "+b"]}]
    report = {"filePath": "/work/shop/a.py", "structuredPatch": hunks}
    arguments = {"file_path": "/work/shop/a.py", **arguments}
    assert listed(tmp_path, tool, arguments, report=report) == ["a.py +2 -2 1 edit"]


def test_moved_and_deleted_files(tmp_path):
    assert listed(tmp_path, "apply_patch", {"input": PATCH}) == [
        "gone.py 1 edit · Deleted",
        "new.py +1 -1 1 edit · Moved from old.py",
        "old.py 1 edit · Moved to new.py",
    ]


@pytest.mark.parametrize(("is_error", "item"), [(True, "1 failed edit"), (False, "a +3 -3 1 edit")])
def test_one_call_is_one_edit_of_a_file(tmp_path, is_error, item):
    edits = [{"old_string": old, "new_string": "z"} for old in "abc"]
    arguments = {"file_path": "a", "edits": edits}
    assert listed(tmp_path, "MultiEdit", arguments, is_error=is_error) == [item]


def test_few_changes_in_a_long_text_are_few(tmp_path):
    body = "".join(f"line {n}\n\n" for n in range(300))
    arguments = {"file_path": "a", "old_string": f"a\n{body}b", "new_string": f"c\n{body}d"}
    assert listed(tmp_path, "Edit", arguments) == ["a +2 -2 1 edit"]
