"""Catalog in, files out: bindings and docs, and the tools that keep a catalog sound."""
