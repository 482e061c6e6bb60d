"""Text on its way to people: what may be quoted, and how it is escaped and worded."""
