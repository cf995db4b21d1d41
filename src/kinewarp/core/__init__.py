"""The shared types, layouts, names, units and errors."""
