"""The module `sdk` of Rust bindings: its run time, and what that is told of the catalog."""

from collections.abc import Collection, Mapping

from runwire.bindings.plan.field_names import unique
from runwire.sdk.description import SdkDescription
from runwire_generator.rendering import copied, environment
from runwire_generator.sdk_description import as_json
from runwire_generator.targets.rust.spellings import literal, spelling

_RUNTIME = (
    *("checking", "description", "finding", "frames", "hashing", "instances", "interpreter"),
    *("joining", "keys", "matching", "mod", "numbering", "reader", "scalar", "subject"),
    *("verifier", "writer"),
)
_NAMES = (
    *("decode_as", "from_value", "kind", "kind_of", "Decode", "Finding", "Format", "ReadError"),
    *("Reader", "Severity", "Verifier", "WriteError", "Writer"),
)
_PIECE_LENGTH = 76


def free_names(sdk: SdkDescription, types: Collection[str]) -> list[str]:
    """Return the names of the module that no type of the schema has."""
    of_json_rpc = ("decode_result", "MethodResult") if sdk.result_types else ()
    return [name for name in (*_NAMES, *of_json_rpc) if name not in types]


def sdk_files(sdk: SdkDescription, variants: Mapping[str, str | None]) -> dict[str, str]:
    """`variants` has each variant of `Event`, with the name of its struct if it has one."""
    classes: dict[str | None, tuple[int, str | None]] = {
        struct: (index, kind)
        for index, envelope in enumerate(sdk.envelopes)
        for struct, kind in envelope.kinds.by_type.items()
    }
    result_types = list(dict.fromkeys(sdk.result_types.values()))
    text = as_json(sdk)
    template = environment("rust", literal=literal).get_template("sdk/catalog.rs.j2")
    catalog = template.render(
        constants=_constants(sdk),
        classes=[(name, *classes.get(struct, (0, None))) for name, struct in variants.items()],
        case_types=sdk.case_types,
        results=sdk.result_types,
        result_variants=dict(
            zip(result_types, unique(["Unlisted", *result_types])[1:], strict=True)
        ),
        pieces=[text[at : at + _PIECE_LENGTH] for at in range(0, len(text), _PIECE_LENGTH)],
    )
    files = {f"sdk/{name}.rs": copied("rust", f"sdk/{name}.rs") for name in _RUNTIME}
    return {**files, "sdk/catalog.rs": catalog}


def _constants(sdk: SdkDescription) -> dict[str, str]:
    kinds: dict[str, str] = {}
    for constant in sdk.constants:
        name = spelling(constant.upper_name).upper()
        while name in kinds:
            name += "_"
        kinds[name] = constant.kind
    return kinds
