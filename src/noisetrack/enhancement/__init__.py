"""Waveform-to-waveform noise reduction."""
