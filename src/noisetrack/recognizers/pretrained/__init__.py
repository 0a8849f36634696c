"""Whisper and CTC models, by hub name or directory. The `pretrained` extra brings their libraries."""
