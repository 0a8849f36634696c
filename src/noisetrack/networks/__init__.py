"""Neural networks, stored and evaluated as plain arrays."""
