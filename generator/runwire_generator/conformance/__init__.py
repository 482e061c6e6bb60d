"""Tests a decoder, a verifier or a reader, in any language, against a catalog."""
