"""librosa's mel filter bank, cached on disk because importing `librosa.filters` costs each process about a second."""

from contextlib import suppress
from pathlib import Path
lazy from importlib import metadata

import numpy as np
lazy import librosa

from noisetrack._common.arrays import Array, to_float32
from noisetrack._common.cache import ensure_writable_cache
from noisetrack._common.digests import digest_file, digest_values
from noisetrack._common.files import replace_atomically


def load_mel_filters(*, rate: float, fft_size: int, band: tuple[float, float], band_count: int) -> Array:
    """Return (fft_size // 2 + 1, band_count) triangular filters with a peak of 1, on HTK's mel scale.

    `rate` and the two edges of `band` are in Hz.
    """
    settings = [float(rate), int(fft_size), float(band[0]), float(band[1]), int(band_count)]
    key = digest_values([*settings, metadata.version("librosa"), digest_file(Path(__file__))])
    cache_path = ensure_writable_cache() / "mel_filters" / f"{key}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.load(cache_path)
    weights = librosa.filters.mel(
        sr=rate, n_fft=fft_size, n_mels=band_count, fmin=band[0], fmax=band[1], htk=True, norm=None
    )
    filters = to_float32(weights.T)
    with suppress(OSError), replace_atomically(cache_path) as temporary_path:
        np.save(temporary_path, filters)
    return filters
