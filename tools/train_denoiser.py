"""Train the network that `noisetrack enhance` ships with, and overwrite its weights.

    python tools/train_denoiser.py DATA_DIR

docs/denoiser.md lists the recordings that DATA_DIR must hold.
"""

import argparse
from pathlib import Path

import numpy as np
from denoiser_training.recordings import load_recordings
from denoiser_training.training import train_network

from noisetrack._common.storage import save_arrays
from noisetrack.enhancement.network_inference import SHIPPED_WEIGHTS

STEP_COUNT = 2600


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", metavar="DATA_DIR", type=Path)
    parser.add_argument("--steps", type=int, default=STEP_COUNT, help="the number of batches (default: %(default)s)")
    parser.add_argument("--output", type=Path, default=SHIPPED_WEIGHTS, help="default: the package's own weights")
    arguments = parser.parse_args()
    for name in ("librispeech/train-clean-100", "esc10", "noise"):
        if not (arguments.data_directory / name).is_dir():
            parser.error(f"{arguments.data_directory / name} does not exist. docs/denoiser.md gives its source.")
    for weights in train_network(load_recordings(arguments.data_directory), arguments.steps):
        save_arrays(arguments.output, {name: np.asarray(values, np.float16) for name, values in weights.items()})


if __name__ == "__main__":
    main()
