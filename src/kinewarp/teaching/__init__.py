"""Teaching live: examples are recorded from a source while the model follows it."""
