"""Each pretrained recognizer's finished transcripts, by the digest of their audio.

It lets a stopped job resume, and spares decoding identical audio twice: the bare recognizer's, behind each enhancer.
An entry is one appended line, so a killed job loses one batch at most. It names the session, one per job, that
lists the files which the user's code had opened, and is ignored once any of those has changed.
"""

import fcntl
import hashlib
import json
import os
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from noisetrack._common.progress import report_dependency
from noisetrack.jobs.job_digest import digest_job
from noisetrack.jobs.processor_time import measure_processor_seconds
from noisetrack.jobs.records import digest_dependency
from noisetrack.recognizers.interface import Recognizer, RecognizerConfig, SpeakerBatch
from noisetrack.stages import Recording, StageContext


@dataclass(frozen=True)
class CacheLocation:
    directory: Path = field(repr=False)
    study_directory: Path = field(repr=False)
    """What opened files are relative to, so that a copied study checks its own."""


class _Entry(NamedTuple):
    audio_digest: str
    session: str
    text: str
    processor_seconds: float


class CachedConfig(RecognizerConfig):
    """Wraps a recognizer for one job. The model is loaded only if some audio is new."""

    def __init__(self, config: RecognizerConfig, location: CacheLocation) -> None:
        self._config = config
        self._location = location
        self._recognizer: CachedRecognizer | None = None

    def prepare(self, context: StageContext, tuned_values: Mapping[str, Any]) -> CachedRecognizer:
        self._recognizer = self._recognizer or CachedRecognizer(self._config, context, self._location)
        return self._recognizer

    def describe(self) -> dict[str, Any]:
        return self._config.describe()


class CachedRecognizer(Recognizer):
    def __init__(self, config: RecognizerConfig, context: StageContext, location: CacheLocation) -> None:
        self._config = config
        self._context = context
        self._study_directory = location.study_directory
        identity = {"recognizer": config, "rate": context.front_end.rate}
        self._directory = location.directory / digest_job("enhance_and_transcribe", {}, identity)
        (self._directory / "sessions").mkdir(parents=True, exist_ok=True)
        self._session = uuid.uuid4().hex
        self._listed_paths: set[str] = set()
        self._is_session_current = {self._session: True}
        self.cost_correction_seconds = 0.0
        """What the reused entries took when they were decoded, less the time of loading the model."""

    @cached_property
    def _recognizer(self) -> Recognizer:
        start_seconds = measure_processor_seconds()
        recognizer = self._config.prepare(self._context, {})
        self.cost_correction_seconds -= measure_processor_seconds() - start_seconds
        return recognizer

    def transcribe(self, batch: SpeakerBatch) -> list[str]:
        texts = []
        for start in range(0, len(batch.recordings), self._config.batch_size):
            texts += self._transcribe_recordings(batch.recordings[start : start + self._config.batch_size])
        return texts

    def _transcribe_recordings(self, recordings: Sequence[Recording]) -> list[str]:
        digests = [hashlib.sha256(np.ascontiguousarray(item.samples).data).hexdigest()[:32] for item in recordings]
        with self._lock_audio(digests[0]):
            entries = {digest: entry for digest in digests if (entry := self._find_entry(digest))}
            self.cost_correction_seconds += sum(entry.processor_seconds for entry in entries.values())
            if missing := {
                digest: item for digest, item in zip(digests, recordings, strict=True) if digest not in entries
            }:
                entries |= self._decode(missing)
        return [entries[digest].text for digest in digests]

    @contextmanager
    def _lock_audio(self, digest: str) -> Iterator[None]:
        """Wait for any job that is decoding the same batch. Without locks, as on some clusters, both decode it."""
        with (self._directory / "lock").open("a") as file:
            with suppress(OSError):
                fcntl.lockf(file, fcntl.LOCK_EX, 1, int(digest[:7], 16))
            yield

    def _decode(self, recordings: Mapping[str, Recording]) -> dict[str, _Entry]:
        recognizer = self._recognizer
        start_seconds = measure_processor_seconds()
        texts = recognizer.transcribe(SpeakerBatch("", list(recordings.values())))
        sample_count = sum(len(recording.samples) for recording in recordings.values())
        seconds_per_sample = (measure_processor_seconds() - start_seconds) / max(sample_count, 1)
        self._record_opened_files()
        entries = {}
        for (digest, recording), text in zip(recordings.items(), texts, strict=True):
            entries[digest] = _Entry(digest, self._session, text, seconds_per_sample * len(recording.samples))
            with self._get_shard_path(digest).open("ab", buffering=0) as file:
                file.write(f"\n{json.dumps(entries[digest])}".encode())  # A truncated line cannot swallow this one.
        return entries

    def _get_shard_path(self, digest: str) -> Path:
        return self._directory / f"{digest[:2]}.jsonl"

    def _find_entry(self, digest: str) -> _Entry | None:
        prefix = f'["{digest}"'.encode()
        with suppress(FileNotFoundError), self._get_shard_path(digest).open("rb") as file:
            for line in file:
                if line.startswith(prefix):
                    with suppress(ValueError, TypeError):
                        if self._check_session((entry := _Entry(*json.loads(line))).session):
                            return entry
        return None

    def _record_opened_files(self) -> None:
        new_paths = set(self._config.list_opened_files()) - self._listed_paths
        self._listed_paths |= new_paths
        with (self._directory / "sessions" / self._session).open("a") as file:
            for path in sorted(new_paths):
                print(json.dumps([os.path.relpath(path, self._study_directory), digest_dependency(path)]), file=file)

    def _check_session(self, session: str) -> bool:
        """Whether the session's files are unchanged. If so, this job depends on them too."""
        if session not in self._is_session_current:
            self._is_session_current[session] = False
            with suppress(OSError, ValueError):
                lines = (self._directory / "sessions" / session).read_bytes().splitlines()
                digests = {
                    os.path.normpath(self._study_directory / name): item for name, item in map(json.loads, lines)
                }
                if all(digest_dependency(path) == digest for path, digest in digests.items()):
                    self._is_session_current[session] = True
                    for path in digests:
                        report_dependency(path)
        return self._is_session_current[session]
