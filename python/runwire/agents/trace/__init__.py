"""Arranges the facts of a run as a tree of spans."""
