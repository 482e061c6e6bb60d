"""Applies a catalog's rules on the order of events."""
