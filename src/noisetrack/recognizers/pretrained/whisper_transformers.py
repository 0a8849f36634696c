"""Whisper on a GPU, with transformers."""

from typing import TYPE_CHECKING

import torch
import transformers

from noisetrack._common.arrays import Waveform
from noisetrack.recognizers.pretrained.loading import load_feature_extractor, load_network, load_tokenizer
from noisetrack.recognizers.pretrained.whisper_features import compute_whisper_features

if TYPE_CHECKING:
    from noisetrack.recognizers.pretrained.config import PretrainedConfig


class TransformersDecoder:
    def __init__(self, config: PretrainedConfig, thread_count: int) -> None:
        torch.set_num_threads(thread_count)
        directory = config.checkpoint.fetch_directory()
        self._network = load_network(
            transformers.WhisperForConditionalGeneration, directory, device=config.device, precision=config.precision
        )
        self._tokenizer = load_tokenizer(directory)
        self._mel_filters = load_feature_extractor(directory).mel_filters
        is_multilingual = config.checkpoint.read_json("generation_config.json").get("is_multilingual")
        self._task_options = {"language": config.language, "task": "transcribe"} if is_multilingual else {}
        self._beam_size = config.beam_size

    def decode_window(self, samples: Waveform, *, max_token_count: int) -> str:
        features = torch.from_numpy(compute_whisper_features(samples, self._mel_filters))
        [token_ids] = self._network.generate(
            features[None].to(self._network.device, self._network.dtype),
            num_beams=self._beam_size,
            max_new_tokens=max_token_count,
            temperature=0.0,
            return_timestamps=False,
            force_unique_generate_call=True,
            **self._task_options,
        )
        return self._tokenizer.decode(token_ids, skip_special_tokens=True)
