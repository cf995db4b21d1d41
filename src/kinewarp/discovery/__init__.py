"""Discovery without labels: sample, group, label and name."""
