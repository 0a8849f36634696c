"""The Python interface: `noisetrack.load`, `track_noise` and `enhance`."""
