"""Error counts, confidence intervals, paired tests and rankings."""
