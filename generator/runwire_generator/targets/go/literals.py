"""Strings and integers as Go source."""


def literal(value: str | int) -> str:
    if not isinstance(value, str):
        return str(value)
    escaped = value.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(map(_character, escaped)) + '"'


def _character(c: str) -> str:
    if "\ud800" <= c <= "\udfff":
        return "".join(f"\\x{byte:02x}" for byte in c.encode(errors="surrogatepass"))
    return c if c.isprintable() else f"\\U{ord(c):08x}"
