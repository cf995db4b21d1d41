"""Learning actions from examples, and recognising them."""
