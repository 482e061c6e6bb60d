"""Follows runs as they happen, for `Tracker` and `watch`."""
