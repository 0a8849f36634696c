"""Stages that estimate clean log-mel spectra or features from noisy ones."""
