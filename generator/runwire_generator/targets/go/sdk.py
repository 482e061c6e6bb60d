"""The verifier, reader and writer of a Go package: a copy of their run time, and a description.

They share the package's scope with the schema's types and constants, and give way to those: where
a schema has a type `Reader`, the reader of streams is `SDKReader`.
"""

import re
from collections.abc import Collection, Mapping

from runwire.sdk.description import SdkDescription
from runwire_generator.projects import SCHEMA_FILE
from runwire_generator.rendering import copied, environment
from runwire_generator.sdk_description import as_json
from runwire_generator.targets.go.literals import literal

_RUNTIME = (
    *("decoding", "description", "findings", "frames", "instances", "joining", "matching"),
    *("protocol", "reader", "runs", "scalars", "scopes", "verifier", "writer"),
)
_RUNTIME_NAMES = (
    *("DecodeAs", "Finding", "FromValue", "JSONLines", "NewReader", "NewWriter", "OrderError"),
    *("ReadError", "Reader", "ServerSentEvents", "StreamFormat", "Verifier", "Writer"),
)
_RUNTIME_NAME = re.compile(rf"(?<![.\w])(?:{'|'.join(_RUNTIME_NAMES)})\b")
"""After a dot, as in `io.Reader`, the name is another package's."""
_TEMPLATE_NAMES = ("CatalogSchema", "CatalogVersion", "DecodeResult")
_PIECE_LENGTH = 92


def sdk_files(
    sdk: SdkDescription,
    case_types: Mapping[str, str],
    taken: Collection[str],
    *,
    embeds_schema: bool,
) -> dict[str, str]:
    """Return files without their package clause. `case_types` spells those of the description."""
    kinds = [f"Kind{constant.pascal_name}" for constant in sdk.constants]
    names = _free_names([*_RUNTIME_NAMES, *_TEMPLATE_NAMES, *kinds], taken)
    files = {}
    for file in (f"sdk_{name}.go" for name in _RUNTIME):
        source = copied("go", file).removeprefix("package events\n")
        files[file] = _RUNTIME_NAME.sub(lambda found: names[found[0]], source)
    text = as_json(sdk).replace("`", "\\u0060")  # A raw string cannot hold its own quote.
    starts = range(0, len(text), _PIECE_LENGTH)
    template = environment("go", literal=literal).get_template("sdk.go.j2")
    files["sdk.go"] = template.render(
        sdk=sdk,
        names=names,
        case_types=case_types,
        pieces=[text[start : start + _PIECE_LENGTH] for start in starts],
        embeds_schema=embeds_schema,
        schema_file=SCHEMA_FILE,
    )
    return files


def _free_names(preferred: list[str], taken: Collection[str]) -> dict[str, str]:
    names = {}
    for name in preferred:
        free = name
        while free in taken:
            free = f"SDK{free}"
        names[name] = free
    return names
