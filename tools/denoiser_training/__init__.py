"""The training of the mask network. `tools/train_denoiser.py` runs it."""
