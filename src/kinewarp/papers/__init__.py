"""The published methods, and their reproductions."""
