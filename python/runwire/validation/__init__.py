"""Lines go in and findings come out: first the checks on each event, then the stream rules."""
