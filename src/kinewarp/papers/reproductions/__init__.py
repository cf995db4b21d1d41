"""The two papers' experiments. Each yields tables and figures as data; ``report`` draws them."""
