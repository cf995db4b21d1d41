"""Cleaning recordings: gaps, clock, axes and scale."""
