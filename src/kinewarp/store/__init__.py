"""Working through many files without holding them: the store, the workers and the cache."""
