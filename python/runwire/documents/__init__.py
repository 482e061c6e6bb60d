"""The user's schemas: read from their files, linked, and bundled for the validator."""
