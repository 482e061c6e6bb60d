"""From events to the facts of runs."""
