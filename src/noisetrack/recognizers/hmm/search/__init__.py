"""State networks and the searches over them."""
