"""Rules on the order of events: `scopes` go through `compiler` into `tables`, for `interpreter`."""
