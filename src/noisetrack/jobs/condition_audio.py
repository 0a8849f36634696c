"""Read back the test audio of a condition."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from noisetrack._common.arrays import Waveform
from noisetrack._common.seeding import create_rng
from noisetrack._common.storage import ArrayArchive, load_arrays
from noisetrack.conditions.condition import Condition
from noisetrack.conditions.mixing import Placement
from noisetrack.conditions.quantization import round_to_int16_grid
from noisetrack.data.noise_parts import NoiseParts, Split
from noisetrack.data.speech import SpeechSet
from noisetrack.data.strings import NOMINAL_LEVEL_DBOV, scale_to_level
from noisetrack.recognizers.interface import SpeakerBatch
from noisetrack.stages import OracleRecording, Recording

_MAX_BATCH_SECONDS = 600


def load_noise(path: Path) -> NoiseParts:
    return NoiseParts(**load_arrays(path))


def read_signature(mixtures: Path) -> str:
    """Return the audio signature that `mix_noise` stored."""
    return str(ArrayArchive(mixtures)["signature"])


@dataclass(frozen=True)
class StoredCondition:
    """A condition, with the files that its audio is made from."""

    condition: Condition
    split: Split
    speech: Path
    noises: tuple[Path, ...]
    mixtures: Path | None

    @property
    def paths(self) -> list[Path]:
        return [self.speech, *self.noises, *([self.mixtures] if self.mixtures else [])]

    def open(self) -> ConditionAudio:
        return ConditionAudio(self.condition, self.split, SpeechSet(self.speech), self.noises, self.mixtures)


class ConditionAudio:
    """Only each noise's offset and gain are stored, so an utterance is mixed as it is read, unless that is costly."""

    def __init__(
        self, condition: Condition, split: Split, speech: SpeechSet, noises: Sequence[Path], mixtures: Path | None
    ) -> None:
        self.condition = condition
        self.speech = speech
        self._noises = [load_noise(path).get_mixing_samples(split) for path in noises]
        self._archive = ArrayArchive(mixtures) if mixtures else {}
        self._arrays = {name: self._archive[name] for name in ("offsets", "gains") if name in self._archive}
        self._has_stored_audio = "samples_0" in self._archive

    def read_samples(self, index: int) -> Waveform:
        if self._has_stored_audio:
            return self._archive[f"samples_{index}"]
        return self._add_noise(index, self.speech.read_samples(index))

    def _add_noise(self, index: int, speech: Waveform) -> Waveform:
        placements = [
            Placement(self._arrays["offsets"][index, column], self._arrays["gains"][index, column])
            for column in range(len(self._noises))
        ]
        return self.condition.apply(speech, self._noises, placements)

    def read_recording(self, index: int, *, with_true_noise: bool = False) -> Recording:
        """Return the very samples that `export` writes, so that outside recognizers and `load` receive the same."""
        samples = self.read_samples(index)
        gain = 1.0
        if not self.condition.deferred_calibration:
            samples, gain = round_to_int16_grid(samples)
        if not with_true_noise:
            return Recording(self.speech.ids[index], samples)
        if self._has_stored_audio:  # Reverberation and a codec's distortion are not noise.
            true_noise = np.float32(gain) * self._add_noise(index, np.zeros_like(samples))
        else:
            true_noise = samples - np.float32(gain) * self.speech.read_samples(index)
        return OracleRecording(self.speech.ids[index], samples, true_noise)

    def iterate_batches(
        self, rate: int, *, speakers: Collection[str] | None = None, with_true_noise: bool = False
    ) -> Iterator[SpeakerBatch]:
        """Yield what a method under test receives, and nothing more: audio, ids and the speaker."""
        for indices in self.speech.split_by_speaker(rate):
            speaker = self.speech.speakers[indices[0]]
            if speakers is None or speaker in speakers:
                recordings = [self.read_calibrated(index, with_true_noise=with_true_noise) for index in indices]
                yield SpeakerBatch(speaker, recordings)

    def read_calibrated(self, index: int, *, with_true_noise: bool = False) -> Recording:
        """Return what a recognizer that the study trained receives.

        With `noises: []`, that is the recording in the band and at the level of the training speech, as in `load`.
        """
        recording = self.read_recording(index, with_true_noise=with_true_noise)
        if not (calibration := self.condition.deferred_calibration):
            return recording
        rng = create_rng(calibration.seed, "floor")
        samples = scale_to_level(recording.samples, calibration.rate, calibration.band, NOMINAL_LEVEL_DBOV, rng)
        return replace(recording, samples=samples)

    def iterate_in_order(self, indices: Iterable[int], rate: int, *, batch_size: int) -> Iterator[SpeakerBatch]:
        """Yield what a pretrained recognizer receives: batches of any speakers, of at most `batch_size` utterances."""
        recordings: list[Recording] = []
        sample_count = 0
        for index in indices:
            recordings.append(self.read_recording(index))
            sample_count += self.speech.lengths[index]
            if len(recordings) == batch_size or sample_count >= _MAX_BATCH_SECONDS * rate:
                yield SpeakerBatch("", recordings)
                recordings = []
                sample_count = 0
        if recordings:
            yield SpeakerBatch("", recordings)
