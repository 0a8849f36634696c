"""Features in a temporary file, so that a corpus need not fit in memory."""

import os
import tempfile
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from noisetrack._common.arrays import to_float32
from noisetrack.stages import UtteranceFeatures


class _Location(NamedTuple):
    utterance_id: str
    offset: int
    log_mel_shape: tuple[int, ...]
    features_shape: tuple[int, ...]


class FeatureStore(Sequence[UtteranceFeatures]):
    """Written in any order, and read by index."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115  It lives as long as the store.
        self._locations: dict[int, _Location] = {}
        weakref.finalize(self, self._file.close)

    def __setitem__(self, index: int, utterance: UtteranceFeatures) -> None:
        offset = self._file.seek(0, os.SEEK_END)
        self._locations[index] = _Location(utterance.id, offset, utterance.log_mel.shape, utterance.features.shape)
        self._file.write(to_float32(utterance.log_mel).data)
        self._file.write(to_float32(utterance.features).data)

    def __len__(self) -> int:
        return len(self._locations)

    def __getitem__(self, index: Any) -> Any:
        location = self._locations[range(len(self))[index]]
        log_mel = np.empty(location.log_mel_shape, np.float32)
        features = np.empty(location.features_shape, np.float32)
        self._file.seek(location.offset)
        self._file.readinto(log_mel.data)
        self._file.readinto(features.data)
        return UtteranceFeatures(location.utterance_id, log_mel, features)
