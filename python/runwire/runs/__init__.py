"""From events to runs: what they mean, which run each is of, and what the runs come to."""
