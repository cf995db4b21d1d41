"""The clip encoder, the frame scorer and ridge regression."""
