"""The two papers' claims, and the statistical tests that evaluate them."""
