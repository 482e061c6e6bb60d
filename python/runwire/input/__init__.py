"""The one way in: `stream.open_stream` turns any source into events, each with its line."""
