"""The files of pose trackers, other than plain tables."""
