"""numba helpers: compilation, vector lanes and fast elementary functions."""
