"""Finding taught actions in unbroken motion. Files and live sources share all of it."""
