"""A method that a study has trained, loaded for use on new audio."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import soxr

from noisetrack._common.arrays import Array
from noisetrack._common.seeding import create_rng
from noisetrack.api.audio import as_channels, check_rate
from noisetrack.conditions.audio_profile import is_within_profiles
from noisetrack.data.audio import to_mono
from noisetrack.data.speech import split_into_batches
from noisetrack.data.strings import NOMINAL_LEVEL_DBOV, scale_to_level
from noisetrack.errors import InputError
from noisetrack.jobs.stored_study import StoredStudy
from noisetrack.recognizers.interface import Recognizer, SpeakerBatch
from noisetrack.stages import Recording, StageContext
from noisetrack.text.files import normalize_label

_MIN_SECONDS = 0.01
_MAX_SECONDS = 600


class System:
    def __init__(self, recognizer: Recognizer, context: StageContext, profile_range: Array | None) -> None:
        """Audio within `profile_range` has the form of the study's own, and is passed on unchanged."""
        self._profile_range = profile_range
        self._recognizer = recognizer
        self._context = context

    def transcribe(self, samples: Any, rate: float, *, speaker: str = "") -> str:
        """Return the words in (samples,) or (samples, channels) audio at `rate` Hz and any level."""
        return self.transcribe_all([samples], rate, speaker=speaker)[0]

    def transcribe_all(self, utterances: Sequence[Any], rate: float, *, speaker: str = "") -> list[str]:
        """Transcribe one speaker's utterances in one noise. Methods that adapt do better with several."""
        check_rate(rate, "The audio")
        speaker = self._resolve_speaker(speaker)
        texts = []
        for indices in split_into_batches(range(len(utterances)), seconds=sum(map(np.size, utterances)) / rate):
            recordings = [self._prepare_recording(str(index), utterances[index], rate) for index in indices]
            texts += self._recognizer.transcribe(SpeakerBatch(speaker, recordings))
        return texts

    def _resolve_speaker(self, speaker: str) -> str:
        """Return the spelling that the models know, whatever the letter case."""
        for arrays in self._context.parameters.values():
            for known_speaker in map(str, arrays.get("speakers", ())):
                if known_speaker.lower() == normalize_label(speaker).lower():
                    return known_speaker
        return speaker

    def _prepare_recording(self, utterance_id: str, samples: Any, rate: float) -> Recording:
        front_end = self._context.front_end
        mono = to_mono(as_channels(samples, rate, "The audio"))
        seconds = len(mono) / rate
        if not _MIN_SECONDS <= seconds <= _MAX_SECONDS:
            raise InputError(f"The audio lasts {seconds:.3g} s. Give utterances of {_MIN_SECONDS} to {_MAX_SECONDS} s.")
        profile_range = self._profile_range
        if (
            rate == front_end.rate
            and profile_range is not None
            and is_within_profiles(mono, front_end.rate, profile_range)
        ):
            return Recording(utterance_id, mono)
        resampled = soxr.resample(mono, rate, front_end.rate)
        rng = create_rng(self._context.seed, "floor")
        return Recording(
            utterance_id, scale_to_level(resampled, front_end.rate, front_end.band, NOMINAL_LEVEL_DBOV, rng)
        )


class _PretrainedSystem(System):
    """A pretrained recognizer takes audio of any length, with its own band and level."""

    def _prepare_recording(self, utterance_id: str, samples: Any, rate: float) -> Recording:
        mono = to_mono(as_channels(samples, rate, "The audio"))
        study_rate = self._context.front_end.rate
        return Recording(utterance_id, mono if rate == study_rate else soxr.resample(mono, rate, study_rate))


def load(results: str | Path, method: str = "tracked", *, noise: str) -> System:
    """Return the method as the study in `results` trained and tuned it for one of its noises, or for "clean"."""
    study = StoredStudy(Path(results))
    recognizer, context = study.load_recognizer(method, noise)
    system_class = _PretrainedSystem if study.is_pretrained(method) else System
    return system_class(recognizer, context, study.read_profile_range(noise))
