"""Named columns become motion, in the same way for files, data frames and arrays."""
