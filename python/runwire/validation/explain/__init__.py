"""Finds and words the faults and the drift of one event."""
