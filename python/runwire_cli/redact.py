import os
from functools import partial
from pathlib import Path

from runwire.catalog import Catalog
from runwire.errors import RunwireError
from runwire.redaction.events import Job
from runwire.redaction.file_names import redacted_paths
from runwire.redaction.streams import one_after_another
from runwire_cli.arguments import add_catalog_option, add_streams, loaded, streams
from runwire_cli.parsing import Parser
from runwire_cli.pipes import write_from
from runwire_cli.terminal import complain

USAGE = "[OPTIONS] [PATH...]"
EPILOG = """\
examples:
  runwire redact run.jsonl --out report.jsonl
  runwire redact logs/ --out report/

Kinds, the catalog's field names and listed values, numbers, booleans and times
stay. So do models and built-in tools. Bad lines stay as bad as they were.
"""


def add_arguments(parser: Parser) -> None:
    add_streams(parser)
    parser.add_argument(
        "--out",
        default="-",
        metavar="PATH",
        help="Write to this file or, if it ends in /, a file for each stream to this new folder.",
    )
    parser.add_argument(
        "--force", action="store_true", help="Replace a stream at --out. An input never is."
    )
    add_catalog_option(parser, takes_any=True)


def run(paths: list[str], out: str, force: bool, catalog: str | None, max_line_bytes: int) -> int:
    named = loaded(catalog)
    files = streams(paths, named, takes_any_format=True)
    if out != "-" and (out.endswith(("/", os.sep)) or Path(out).is_dir()):
        return _write_folder(files, Path(out), named, max_line_bytes)
    produce = partial(one_after_another, catalog=named, limit=max_line_bytes, job=Job())
    stop = write_from(files, produce, Path(out), force=force, is_ours=lambda _: False)
    if len(files) > 1:
        complain(
            f"warning: joined {len(files):,} streams, which can change findings and figures; "
            "--out FOLDER/ keeps them apart"
        )
    return stop.exit_code(otherwise=0)


def _write_folder(files: list[str], folder: Path, catalog: Catalog | None, limit: int) -> int:
    """The folder must be empty, so that all in it is safe to share."""
    if folder.exists() and any(folder.iterdir()):
        raise RunwireError(f"{folder}: is not empty; name a new folder")
    job = Job()
    produce = partial(one_after_another, catalog=catalog, limit=limit, job=job)
    for file, path in zip(files, redacted_paths(files, job.pseudonyms), strict=True):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        stop = write_from([file], produce, folder / path, force=False, is_ours=lambda _: False)
        if code := stop.exit_code(otherwise=0):
            return code
    return 0
