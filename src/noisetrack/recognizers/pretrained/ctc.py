"""Models with connectionist temporal classification (CTC), such as wav2vec2, decoded greedily."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
import transformers

from noisetrack._common.arrays import Waveform
from noisetrack.recognizers.pretrained.loading import load_feature_extractor, load_network, load_tokenizer
from noisetrack.recognizers.pretrained.windows import Chunk, plan_chunks
lazy from noisetrack.recognizers.pretrained.wav2vec2_int8 import quantize_wav2vec2

if TYPE_CHECKING:
    from noisetrack.recognizers.pretrained.config import PretrainedConfig

_MAX_CHUNK_SECONDS = 36
"""Attention's cost grows with its square. LibriSpeech's longest utterances fit."""
_CONTEXT_SECONDS = 3
_MIN_SECONDS = 0.1
"""Shorter audio is padded: wav2vec2's convolutions span 25 ms, and other models stack frames."""


@dataclass(frozen=True)
class CtcModel:
    network: Any
    feature_extractor: Any
    tokenizer: Any
    rate: int

    def transcribe_waveform(self, samples: Waveform) -> str:
        samples = np.pad(samples, (0, max(0, round(_MIN_SECONDS * self.rate) - len(samples))))
        chunks = plan_chunks(
            len(samples), max_length=_MAX_CHUNK_SECONDS * self.rate, context_length=_CONTEXT_SECONDS * self.rate
        )
        token_ids = [token_id for chunk in chunks for token_id in self._label_frames(samples, chunk)]
        # The tokenizer merges repeated labels, also across chunks, and removes the blanks.
        return self.tokenizer.decode(token_ids)

    @torch.inference_mode()
    def _label_frames(self, samples: Waveform, chunk: Chunk) -> list[int]:
        """Return the most probable token of each frame in the chunk's kept part."""
        inputs = self.feature_extractor(samples[chunk.start : chunk.stop], sampling_rate=self.rate, return_tensors="pt")
        logits = self.network(**inputs.to(device=self.network.device, dtype=self.network.dtype)).logits[0]
        # The convolutions drop one frame, which must not shift the boundary between two chunks.
        frames_per_sample = (len(logits) + 1) / (chunk.stop - chunk.start)
        first_frame = round((chunk.keep_start - chunk.start) * frames_per_sample)
        stop_frame = round((chunk.keep_stop - chunk.start) * frames_per_sample)
        return logits[first_frame:stop_frame].argmax(dim=1).tolist()


def load_ctc_model(config: PretrainedConfig, thread_count: int) -> CtcModel:
    torch.set_num_threads(thread_count)
    directory = config.checkpoint.fetch_directory()
    feature_extractor = load_feature_extractor(directory)
    tokenizer = load_tokenizer(directory)
    network = load_network(transformers.AutoModelForCTC, directory, device=config.device, precision=config.precision)
    if config.precision == "int8":
        quantize_wav2vec2(network)
    return CtcModel(network, feature_extractor, tokenizer, feature_extractor.sampling_rate)
