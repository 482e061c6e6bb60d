"""The run time of generated Python SDKs. Like the codec, it needs only the standard library."""
