"""A finished study's tables, and each utterance's signals, for analysis in Python."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

import pandas as pd

from noisetrack._common.arrays import Frames, Waveform
from noisetrack.conditions.labels import CLEAN, NO_SNR, normalize_snr
from noisetrack.errors import InputError, resolve_name_case, suggest_name
from noisetrack.jobs.condition_audio import ConditionAudio, StoredCondition
from noisetrack.jobs.hypotheses import read_hypotheses
from noisetrack.jobs.stored_study import StoredStudy
from noisetrack.pipeline.noise_estimates import prepare_method_noise_estimation
from noisetrack.pipeline.pipeline import Pipeline
from noisetrack.stages import OracleRecording

_TEXT_COLUMNS = ("method", "baseline", "estimator", "noise", "id", "utterance", "speaker", "reference", "hypothesis")
"""A name such as '007' or 'None' stays text, and so does an empty hypothesis."""


class Tables(Mapping[str, pd.DataFrame]):
    """The CSV files of a results directory by their stems, read on access."""

    def __init__(self, directory: Path) -> None:
        paths = sorted([*directory.glob("*.csv"), *directory.glob("*.csv.gz")])
        self._paths = {path.name.partition(".csv")[0]: path for path in paths}

    def __getitem__(self, name: str) -> pd.DataFrame:
        return pd.read_csv(self._paths[name], converters=dict.fromkeys(_TEXT_COLUMNS, str))

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def __repr__(self) -> str:
        return f"Tables({', '.join(self)})"


class UtteranceResult:
    """One utterance in one condition, with what one method made of it.

    Waveforms are (samples,) at `rate` Hz, and `mixture` is `clean` plus `true_noise`. Spectra are (frames, bands) in
    natural-log power. The method's arrays are computed on first access, by the system that `load` returns.
    """

    def __init__(self, study: StoredStudy, audio: ConditionAudio, index: int, method: str, hypothesis: str) -> None:
        recording = audio.read_recording(index, with_true_noise=True)
        assert isinstance(recording, OracleRecording)
        self._study = study
        self._audio = audio
        self._index = index
        self._recording = recording
        self.id = recording.id
        self.method = method
        self.speaker = audio.speech.speakers[index]
        self.reference = audio.speech.texts[index]
        self.hypothesis = hypothesis
        self.rate = study.front_end.rate
        self.mixture: Waveform = recording.samples
        self.true_noise: Waveform = recording.true_noise
        self.clean: Waveform = recording.samples - recording.true_noise

    def __repr__(self) -> str:
        return f"UtteranceResult({self.id!r}, method={self.method!r}, condition={self._audio.condition.directory!r})"

    @cached_property
    def clean_log_mel(self) -> Frames:
        return self._study.front_end.log_mel(self.clean)

    @cached_property
    def true_noise_log_mel(self) -> Frames:
        return self._study.front_end.log_mel(self.true_noise)

    @cached_property
    def mixture_log_mel(self) -> Frames:
        return self._study.front_end.log_mel(self.mixture)

    @cached_property
    def features(self) -> Frames | None:
        """(frames, features) that the GMM-HMM received. None if the method is not a GMM-HMM that `load` can return.

        With `folds`, they come from the first fold's models.
        """
        if not self._pipeline:
            return None
        # Some normalizers use the speaker's other utterances.
        batch = next(indices for indices in self._audio.speech.split_by_speaker(self.rate) if self._index in indices)
        utterances = self._pipeline.extract_features([self._audio.read_calibrated(index) for index in batch])
        return utterances[batch.index(self._index)].features

    @cached_property
    def noise_estimate(self) -> Frames | None:
        """The estimate of `true_noise_log_mel`. None if the method has none, or if `features` is None."""
        if not self._pipeline:
            return None
        estimate_noise = prepare_method_noise_estimation(self._pipeline.config, self._pipeline.context)
        return estimate_noise(self._recording) if estimate_noise else None

    @cached_property
    def _pipeline(self) -> Pipeline | None:
        if self.method not in self._study.methods or self._study.is_pretrained(self.method):
            return None
        recognizer, _ = self._study.load_recognizer(self.method, self._audio.condition.name)
        return recognizer if isinstance(recognizer, Pipeline) else None


class StudyResults:
    """A finished study. `tables` has its CSV files as DataFrames, as in `tables["wer"]`."""

    def __init__(self, directory: Path) -> None:
        self._study = StoredStudy(directory)
        self.directory = directory
        self.tables = Tables(directory)

    def __repr__(self) -> str:
        return f"StudyResults({str(self.directory)!r})"

    @cached_property
    def methods(self) -> list[str]:
        if "wer" not in self.tables:
            raise InputError(f"{self.directory / 'wer.csv'} is missing. Run the study to its end.")
        return list(self.tables["wer"]["method"].unique())

    @cached_property
    def utterance_ids(self) -> list[str]:
        return self._open_audio(self._study.conditions[0]).speech.ids

    def get_utterance(
        self, utterance: str | int, *, method: str, noise: str = CLEAN, snr: float | str | None = None
    ) -> UtteranceResult:
        """Return the utterance with that id, or at that index of `utterance_ids`. `snr` is in dB."""
        method = resolve_name_case(self.methods, method, f"{self.directory} has no method")
        stored = self._find_condition(noise, snr)
        index = self._find_index(utterance)
        path = self.directory / "conditions" / method / stored.condition.directory / "hypotheses.tsv"
        if not path.is_file():
            raise InputError(f"{path} is missing. Run the study again.")
        return UtteranceResult(self._study, self._open_audio(stored), index, method, read_hypotheses(path)[index])

    def _open_audio(self, stored: StoredCondition) -> ConditionAudio:
        self._study.check_files(path.relative_to(self.directory).as_posix() for path in stored.paths)
        return stored.open()

    def _find_condition(self, noise: str, snr: float | str | None) -> StoredCondition:
        conditions = self._study.conditions
        noises = dict.fromkeys(stored.condition.name for stored in conditions)
        noise = resolve_name_case(noises, noise, f"{self.directory} has no noise")
        by_snr = {stored.condition.snr_label: stored for stored in conditions if stored.condition.name == noise}
        label = NO_SNR if snr is None else normalize_snr(str(snr))
        if label not in by_snr:
            raise InputError(f"{self.directory} has no snr={snr!r} in '{noise}'. It has: {', '.join(by_snr)}.")
        return by_snr[label]

    def _find_index(self, utterance: str | int) -> int:
        ids = self.utterance_ids
        if isinstance(utterance, str):
            if utterance not in ids:
                raise InputError(f"{self.directory} has no utterance '{utterance}'. {suggest_name(utterance, ids)}")
            return ids.index(utterance)
        if not -len(ids) <= utterance < len(ids):
            raise InputError(f"{self.directory} has {len(ids)} utterances, so index {utterance} is out of range.")
        return utterance % len(ids)


def open_results(directory: str | Path) -> StudyResults:
    """Open a finished study's results, such as "results/paper" or "results/paper/dev".

    Example:
        >>> results = open_results("results/paper")
        >>> utterance = results.get_utterance(0, method="pf-ar1", noise="babble", snr=5)
        >>> error = utterance.noise_estimate - utterance.true_noise_log_mel
    """
    return StudyResults(Path(directory))
