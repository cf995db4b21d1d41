"""Working through many files without holding them: sources, workers and the cache."""
