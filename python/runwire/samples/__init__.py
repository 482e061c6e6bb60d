"""Makes up values, events and streams that fit a catalog."""
