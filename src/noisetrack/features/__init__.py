"""From a waveform to the vectors that the recognizer models."""
