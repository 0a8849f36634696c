"""Store one part of the corpus at the study's rate, band and levels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from statistics import median

from noisetrack._common.source_file import SourceFile
from noisetrack.conditions.channel import apply_impulse_response, design_impulse_response
from noisetrack.conditions.filtering import apply_band_pass
from noisetrack.conditions.level import compute_active_level
from noisetrack.data.audio import read_audio
from noisetrack.data.speech import Utterance, save_speech
from noisetrack.data.strings import calibrate_utterance
from noisetrack.errors import InputError
from noisetrack.features.spectrum import FrontEnd
from noisetrack.jobs.sources import SpeechSource

_LEVEL_SAMPLE_SIZE = 100


def prepare_speech(
    *,
    downloads: Sequence[Path],
    speech: Path,
    source: SpeechSource,
    channel: SourceFile | Sequence[tuple[float, float]] | None,
    front_end: FrontEnd,
    seed: int,
    is_calibrated: bool = True,
) -> None:
    """`channel` is an impulse response, or (Hz, dB) points. Unless `is_calibrated`, only the rate changes."""
    rate = front_end.rate
    utterances = source.read_utterances(rate)
    if channel:
        if isinstance(channel, SourceFile):
            response = read_audio(channel.path, rate)
            if not response.any():
                raise InputError(f"{channel.path} is silent. Give an impulse response.")
        else:
            response = design_impulse_response(channel, rate)
        utterances = (
            replace(utterance, samples=apply_impulse_response(utterance.samples, response)) for utterance in utterances
        )

    @cache
    def get_typical_level() -> float:
        """The active level of the speech as it was recorded, in dBov."""
        spoken = islice(
            (utterance for utterance in source.read_utterances(rate) if utterance.words), _LEVEL_SAMPLE_SIZE
        )
        return median(
            compute_active_level(apply_band_pass(item.samples, rate, front_end.band), rate) for item in spoken
        )

    def calibrate(utterance: Utterance) -> Utterance:
        speech_level = None if utterance.words else get_typical_level()
        return calibrate_utterance(utterance, rate, front_end.band, seed, speech_level=speech_level)

    save_speech(speech, map(calibrate, utterances) if is_calibrated else utterances, rate, source.read_language())
