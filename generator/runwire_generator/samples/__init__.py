"""Makes up values and events that fit a catalog."""
