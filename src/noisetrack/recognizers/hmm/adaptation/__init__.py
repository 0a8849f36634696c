"""Stages that adapt the recognizer to the noise or the speaker."""
