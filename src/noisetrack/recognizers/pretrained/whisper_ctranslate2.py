"""Whisper on the CPU, with CTranslate2's search. Only the first use of a model imports transformers, to convert it."""

import fcntl
import json
from pathlib import Path
from typing import TYPE_CHECKING

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from noisetrack._common.arrays import Waveform
from noisetrack._common.cache import ensure_writable_cache
from noisetrack._common.digests import digest_values
from noisetrack._common.progress import progress_logger
from noisetrack._common.source_digests import digest_source
from noisetrack.errors import InputError
from noisetrack.recognizers.pretrained.whisper_features import compute_whisper_features
lazy from noisetrack.recognizers.pretrained.whisper_conversion import convert_whisper
lazy from noisetrack.recognizers.pretrained.whisper_int8 import Int8WhisperEncoder

if TYPE_CHECKING:
    from noisetrack.recognizers.pretrained.config import PretrainedConfig


class CTranslate2Decoder:
    def __init__(self, config: PretrainedConfig, thread_count: int) -> None:
        directory = _ensure_converted(config)
        try:
            self._network = ctranslate2.models.Whisper(
                str(directory), compute_type=config.precision, intra_threads=thread_count
            )
        except RuntimeError as error:
            raise InputError(f"Cannot load {directory}: {error}. Delete it, to convert the model again.") from None
        self._encoder = _load_int8_encoder(directory, thread_count) if config.precision == "int8" else None
        self._tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json"))
        self._mel_filters = np.load(directory / "mel_filters.npy")
        self._beam_size = config.beam_size
        task_tokens = [f"<|{config.language}|>", "<|transcribe|>"] if self._network.is_multilingual else []
        self._prompt = ["<|startoftranscript|>", *task_tokens, "<|notimestamps|>"]
        self._first_special_id = self._tokenizer.token_to_id("<|endoftext|>")

    def decode_window(self, samples: Waveform, *, max_token_count: int) -> str:
        features = compute_whisper_features(samples, self._mel_filters)
        # CTranslate2 recognizes encoded states by their shape, and encodes anything else itself.
        inputs = self._encoder.encode_features(features) if self._encoder else features
        [result] = self._network.generate(
            ctranslate2.StorageView.from_array(inputs[None]),
            [self._prompt],
            beam_size=self._beam_size,
            max_length=2 * max_token_count,  # CTranslate2 reserves half of it for the prompt.
            sampling_topk=1,
        )
        return self._tokenizer.decode([token for token in result.sequences_ids[0] if token < self._first_special_id])


def _load_int8_encoder(directory: Path, thread_count: int) -> Int8WhisperEncoder:
    model_config = json.loads((directory / "transformers_config.json").read_bytes())
    return Int8WhisperEncoder(
        directory / "encoder.safetensors",
        layer_count=model_config["encoder_layers"],
        head_count=model_config["encoder_attention_heads"],
        thread_count=thread_count,
    )


def _ensure_converted(config: PretrainedConfig) -> Path:
    """Return the converted model's directory in the user's cache. It is either complete or absent."""
    code_digest = digest_source(Path(__file__).with_name("whisper_conversion.py"))
    key = digest_values(config.checkpoint, config.precision, config.library_versions, code_digest)
    directory = ensure_writable_cache() / "whisper" / key
    if directory.exists():
        return directory
    directory.parent.mkdir(exist_ok=True)
    with directory.with_suffix(".lock").open("w") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        if not directory.exists():  # Another job may have converted it meanwhile.
            progress_logger.info("Downloading and converting %s", config.default_name)
            partial_directory = directory.with_suffix(".partial")
            convert_whisper(config.checkpoint.fetch_directory(), partial_directory, precision=config.precision)
            partial_directory.rename(directory)
    return directory
