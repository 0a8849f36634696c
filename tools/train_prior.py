"""Train the speech prior that `noisetrack.track_noise` and `noisetrack enhance --plot` use.

    python tools/train_prior.py DATA_DIR

The training data is the training parts of DATA_DIR/fsdd and DATA_DIR/an4 (github.com/cmusphinx/an4).
"""

import sys
from pathlib import Path

from noisetrack._common.seeding import create_rng
from noisetrack._common.storage import save_arrays
from noisetrack.api.denoising import SHIPPED_FRONT_END, SHIPPED_PRIOR
from noisetrack.data.audio import read_audio
from noisetrack.data.fsdd import read_takes
from noisetrack.data.strings import NOMINAL_LEVEL_DBOV, StringShape, join_takes, scale_to_level
from noisetrack.noise_estimation.speech_prior import fit_speech_prior

GAUSSIAN_COUNT = 256


def main():
    data_dir = Path(sys.argv[1])
    rate = SHIPPED_FRONT_END.rate
    rng = create_rng(1, "shipped prior")
    strings = join_takes(read_takes(data_dir, "train", rate), "train", StringShape(), rate, 1)
    waveforms = [string.samples for string in strings]
    waveforms += [read_audio(path, rate) for path in sorted((data_dir / "an4/wav/an4_clstk").glob("*/*.wav"))]
    spectra = [
        SHIPPED_FRONT_END.log_mel(scale_to_level(samples, rate, SHIPPED_FRONT_END.band, NOMINAL_LEVEL_DBOV, rng))
        for samples in waveforms
    ]
    save_arrays(SHIPPED_PRIOR, fit_speech_prior(spectra, GAUSSIAN_COUNT, rng)._asdict())


if __name__ == "__main__":
    main()
