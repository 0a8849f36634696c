"""Write one set of speech: audio with a manifest, a Kaldi data directory, and methods' features."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from noisetrack._common.arrays import Waveform
from noisetrack._common.files import write_text
from noisetrack._common.spreadsheet import escape_formulas
from noisetrack.data.kaldi_ids import encode_kaldi_id
from noisetrack.data.kaldi_writer import append_matrix, build_speaker_tables, write_tables
from noisetrack.data.pcm_file import write_pcm_file
from noisetrack.features.spectrum import HOP_SECONDS
from noisetrack.jobs.condition_audio import ConditionAudio
from noisetrack.pipeline.pipeline import Pipeline
from noisetrack.recognizers.enhanced import enhance_recording
from noisetrack.report.csv_files import write_csv

_MAX_NAME_BYTES = 200


class ExportedSet:
    """It is written in `directory`. Its .scp files point into `final_directory`, where that will be moved."""

    def __init__(self, audio: ConditionAudio, *, rate: int, directory: Path, final_directory: Path) -> None:
        self._audio = audio
        self._rate = rate
        self._directory = directory
        self._final_directory = final_directory
        speech = audio.speech
        self._ids = [encode_kaldi_id(utterance_id) for utterance_id in speech.ids]
        self._files = [f"audio/{name}.wav" for name in _choose_file_names(self._ids)]
        self._seconds = [round(length / rate, 6) for length in speech.lengths]
        self._texts = [" ".join(words) for words in speech.transcripts]
        columns: dict[str, Sequence[object]] = {
            "wav.scp": [final_directory / file for file in self._files],
            "text": self._texts,
            "utt2dur": self._seconds,
        }
        speakers = [encode_kaldi_id(speaker) for speaker in speech.speakers]
        speaker_tables = build_speaker_tables(dict(zip(self._ids, speakers, strict=True)))
        self._tables = {name: dict(zip(self._ids, cells, strict=True)) for name, cells in columns.items()}
        self._tables.update(speaker_tables)  # type: ignore[arg-type]
        self.renames_speakers = set(speaker_tables["spk2utt"]) != set(speakers)

    def write_audio(self, enhance: Callable[[Waveform], Waveform] | None = None) -> list[float]:
        """Write 16-bit WAV, the only form that Kaldi reads. Return each utterance's gain against clipping, in dB."""
        (self._directory / "audio").mkdir(parents=True)
        gains_db = []
        for index, file in enumerate(self._files):
            if enhance:
                samples = enhance_recording(enhance, self._audio.read_recording(index)).samples
            else:
                samples = self._audio.read_samples(index)
            gain = write_pcm_file(self._directory / file, samples, self._rate)
            gains_db.append(float(20 * np.log10(gain)))
        columns = {"path": self._files, "text": self._texts, "id": self._ids, "speaker": self._audio.speech.speakers}
        manifest = pd.DataFrame({name: escape_formulas(cells) for name, cells in columns.items()})
        write_csv(self._directory / "manifest.csv", manifest.assign(seconds=self._seconds, gain_db=gains_db), "%.6g")
        write_tables(self._directory, self._tables)
        return gains_db

    def write_features(self, method: str, pipeline: Pipeline) -> None:
        """Write a data directory of its own. Speakers are batched as in the study, so the features are the study's."""
        directory = self._directory / "features" / method
        final_directory = self._final_directory / "features" / method
        directory.mkdir(parents=True)
        tables = defaultdict[str, dict[str, object]](dict)
        with (directory / "feats.ark").open("wb") as features, (directory / "log_mel.ark").open("wb") as log_mel:
            for batch in self._audio.iterate_batches(self._rate):
                for utterance in pipeline.extract_features(batch.recordings, projected=False):
                    key = encode_kaldi_id(utterance.id)
                    features_offset = append_matrix(features, key, utterance.features)
                    log_mel_offset = append_matrix(log_mel, key, utterance.log_mel)
                    tables["feats.scp"][key] = f"{final_directory}/feats.ark:{features_offset}"
                    tables["log_mel.scp"][key] = f"{final_directory}/log_mel.ark:{log_mel_offset}"
                    tables["utt2num_frames"][key] = len(utterance.features)
        write_tables(directory, self._tables | tables)
        write_text(directory / "frame_shift", f"{HOP_SECONDS}\n")


def _choose_file_names(ids: Sequence[str]) -> list[str]:
    """Use the id, unless some file system would refuse it, hide it, or confuse it with another. No id holds %%."""
    casefolded_counts = Counter(name.casefold() for name in ids)

    def is_safe(name: str) -> bool:
        is_short = len(name.encode()) <= _MAX_NAME_BYTES
        return is_short and casefolded_counts[name.casefold()] == 1 and not re.search(r'^\.|[<>:"|?*]', name)

    return [name if is_safe(name) else f"%%{index}" for index, name in enumerate(ids)]
