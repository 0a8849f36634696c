"""The GMM-HMM recognizer built from its stages: training data, tuning and transcription."""
