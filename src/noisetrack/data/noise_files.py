"""Cut a noise's recordings into a training part and a test part, and check both."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from noisetrack._common.arrays import Waveform
from noisetrack.conditions.filtering import apply_band_pass
from noisetrack.data.leaks import measure_shared_seconds
from noisetrack.data.noise_parts import NoiseParts
from noisetrack.errors import InputError
from noisetrack.features.spectrum import FrontEnd

MIN_TEST_SECONDS = 10
"""With less, utterances of a few seconds would all be mixed with nearly the same noise."""
_MIN_TRAIN_SECONDS = 3
_LENGTH_TOLERANCE_SECONDS = 0.01
_MAX_REPEATED_FRACTION = 0.05


def _create_noise_error(name: str, files: Sequence[Path], problem: str) -> InputError:
    return InputError(f"noises.{name}: {', '.join(map(str, files)) or 'the generated sound'} {problem}")


def check_length(seconds: float, *, train_seconds: float, name: str, files: Sequence[Path]) -> None:
    """Raise InputError if a noise of `seconds` leaves too little for testing, with a `train_seconds` that does not."""
    max_train_seconds = seconds - MIN_TEST_SECONDS + _LENGTH_TOLERANCE_SECONDS
    if train_seconds <= max_train_seconds:
        return
    if max_train_seconds >= _MIN_TRAIN_SECONDS:
        remedy = f"Add audio, or lower train_seconds to {math.floor(max_train_seconds)} or less."
    else:
        min_seconds = _MIN_TRAIN_SECONDS + MIN_TEST_SECONDS
        remedy = f"Add audio: {min_seconds} s are enough if you lower train_seconds to {_MIN_TRAIN_SECONDS}."
    problem = (
        f"is too short: {seconds:.1f} s, of which train_seconds={train_seconds:g} leaves "
        f"{max(seconds - train_seconds, 0):.1f} s for testing, and at least {MIN_TEST_SECONDS} s are required."
    )
    raise _create_noise_error(name, files, f"{problem} {remedy}")


def split_noise(
    pieces: Iterable[Waveform],
    front_end: FrontEnd,
    *,
    train_seconds: float,
    check_repeats: bool,
    name: str,
    files: Sequence[Path],
) -> NoiseParts:
    """Band-pass and join `pieces`, which are at the front end's rate, and cut them after `train_seconds`.

    Raises InputError, which names `name` and `files`, if a part is too short or silent, or if the noise loops.
    """
    rate = front_end.rate
    samples = np.concatenate([apply_band_pass(piece, rate, front_end.band) for piece in pieces])
    check_length(len(samples) / rate, train_seconds=train_seconds, name=name, files=files)
    train_length = round(train_seconds * rate)
    parts = NoiseParts(samples[:train_length], samples[train_length:])
    if silent_part := parts.find_silent_part():
        problem = f"is silent in its {silent_part}. Cut the silence out, or use another recording."
        raise _create_noise_error(name, files, problem)
    if check_repeats:
        repeated_fraction = measure_shared_seconds(parts.test, parts.train, rate) * rate / len(parts.test)
        if repeated_fraction > _MAX_REPEATED_FRACTION:
            problem = (
                f"loops: {repeated_fraction:.0%} of its test part repeats its first {train_seconds:g} s, which methods "
                "learn from. Keep one pass of the loop, or set 'may_repeat: true' if the noise really does repeat."
            )
            raise _create_noise_error(name, files, problem)
    return parts
