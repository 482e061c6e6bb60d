"""Typed events of the built-in catalogs, a generated package for each."""
