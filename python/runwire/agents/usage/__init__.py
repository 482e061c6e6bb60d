"""Counts, prices and groups what runs used."""
