"""The recognizer interface and its implementations."""
