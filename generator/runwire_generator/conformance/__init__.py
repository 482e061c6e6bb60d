"""Tests a decoder in any language against the contract that all bindings share."""
