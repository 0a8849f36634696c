"""Helpers with no domain logic: arrays, files, digests, random streams and message formatting."""
