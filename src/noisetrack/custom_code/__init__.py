"""Loading, calling and tracking the functions and classes that a study names."""
