"""What bindings are in any language, and what the Python ones need at run time."""
