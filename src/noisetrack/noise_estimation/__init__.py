"""Estimators of the noise under speech, and the models that they use."""
