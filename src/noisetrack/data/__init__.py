"""Speech and noise, recorded or generated."""
