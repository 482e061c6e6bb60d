"""Joins the modules of the run time into one file.

Node runs TypeScript only if imports name the `.ts` files, which compilers refuse by default. A file
that imports no code suits both. So the modules lose their `import` lines and the word `export`, and
no two of them may declare the same name.
"""

import re
from collections.abc import Mapping

from runwire_generator.rendering import copied

_MODULES = (
    *("runtime", "is", "checks", "catalog"),
    *(f"order/{name}" for name in ("tables", "values", "messages", "instances", "matching")),
    "order/interpreter",
    *(f"sdk/{name}" for name in ("protocol", "checking", "verifier", "frames", "reader", "writer")),
)
"""Each comes after those that it uses as it loads."""
_IMPORT = re.compile(r'^import [^;]*";\n+', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)
_EXPORTED_VALUE = re.compile(r"^export (?:const|function) (\w+)", re.MULTILINE)


def joined_modules(rendered: Mapping[str, str]) -> str:
    """`rendered` has the modules that depend on the catalog, by name."""
    parts = []
    for name in _MODULES:
        source = rendered[name] if name in rendered else copied("typescript", f"{name}.ts")
        if name == "is":  # The checks use it as a namespace.
            members = "".join(f"  {each},\n" for each in _EXPORTED_VALUE.findall(source))
            source += f"\nconst is = {{\n{members}}};\n"
        body = _EXPORT.sub("", _IMPORT.sub("", source)).strip()
        parts.append(f"// #region {name}\n\n{body}\n\n// #endregion")
    return "\n\n".join(parts)
