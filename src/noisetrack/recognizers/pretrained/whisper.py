"""Whisper (Radford et al. 2023), with a fixed language and task, no sampling and no voice activity detector."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from noisetrack._common.arrays import Waveform
from noisetrack.recognizers.pretrained.whisper_features import RATE, WINDOW_LENGTH
from noisetrack.recognizers.pretrained.windows import split_at_pauses
lazy from noisetrack.recognizers.pretrained.whisper_ctranslate2 import CTranslate2Decoder
lazy from noisetrack.recognizers.pretrained.whisper_transformers import TransformersDecoder

if TYPE_CHECKING:
    from noisetrack.recognizers.pretrained.config import PretrainedConfig

_BASE_TOKEN_COUNT = 12
_ENGLISH_TOKENS_PER_SECOND = 10
"""Twice the rate of fast speech. Digits with commas reach 8."""
_OTHER_TOKENS_PER_SECOND = 40
"""Scripts that the tokenizer spells in bytes take several tokens a character."""
_MAX_TOKEN_COUNT = 444
"""The decoder's 448 positions, less the prompt."""


class WindowDecoder(Protocol):
    def decode_window(self, samples: Waveform, *, max_token_count: int) -> str:
        """Return the text of at most 30 s of (samples,) audio at 16 kHz."""


@dataclass(frozen=True)
class WhisperModel:
    """Decodes each window without the text before it, so that a repetition loop ends with its window."""

    decoder: WindowDecoder
    language: str | None
    rate: int = RATE

    def transcribe_waveform(self, samples: Waveform) -> str:
        texts = (
            self.decoder.decode_window(window, max_token_count=self._compute_token_limit(len(window) / RATE))
            for window in split_at_pauses(samples, RATE, max_length=WINDOW_LENGTH)
        )
        return " ".join(text.strip() for text in texts)

    def _compute_token_limit(self, seconds: float) -> int:
        tokens_per_second = _ENGLISH_TOKENS_PER_SECOND if self.language == "en" else _OTHER_TOKENS_PER_SECOND
        return min(_MAX_TOKEN_COUNT, _BASE_TOKEN_COUNT + math.ceil(tokens_per_second * seconds))


def load_whisper_model(config: PretrainedConfig, thread_count: int) -> WhisperModel:
    # CTranslate2's wheels and torch's need different CUDA releases, so torch runs everything on a GPU.
    decoder_class = CTranslate2Decoder if config.device == "cpu" else TransformersDecoder
    return WhisperModel(decoder_class(config, thread_count), config.language)
