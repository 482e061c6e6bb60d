"""Plans the types of bindings, and their names, for every language at once."""
