"""Convert a Whisper checkpoint to a directory that can be decoded without transformers."""

from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
import transformers
from ctranslate2.converters import TransformersConverter

from noisetrack._common.arrays import Array
from noisetrack.recognizers.pretrained.calibration import record_input_statistics, synthesize_calibration_signal
from noisetrack.recognizers.pretrained.loading import load_feature_extractor, load_network, load_tokenizer
from noisetrack.recognizers.pretrained.settings import Precision
from noisetrack.recognizers.pretrained.whisper_features import compute_whisper_features

_CALIBRATION_SECONDS = 15
_CALIBRATION_RMS = 0.05


class _SafeConverter(TransformersConverter):
    """Loads through `loading`, which refuses pickles, remote code and incomplete weights."""

    def __init__(self, directory: Path) -> None:
        super().__init__(str(directory))
        network_class = transformers.WhisperForConditionalGeneration
        self.network = load_network(network_class, directory, device="cpu", precision="float32")
        self.tokenizer = load_tokenizer(directory)

    def load_model(self, *_arguments: Any, **_options: Any) -> Any:
        return self.network

    def load_tokenizer(self, *_arguments: Any, **_options: Any) -> Any:
        return self.tokenizer


def convert_whisper(checkpoint_directory: Path, output_directory: Path, *, precision: Precision) -> None:
    """Replace `output_directory` with all that `CTranslate2Decoder` reads."""
    mel_filters = load_feature_extractor(checkpoint_directory).mel_filters.astype(np.float32)
    converter = _SafeConverter(checkpoint_directory)
    # First, because the converter scales the weights in place.
    encoder_weights = _calibrate_encoder(converter.network.model.encoder, mel_filters) if precision == "int8" else None
    converter.convert(str(output_directory), quantization=precision, force=True)
    converter.network.config.to_json_file(output_directory / "transformers_config.json", use_diff=False)
    converter.tokenizer.backend_tokenizer.save(str(output_directory / "tokenizer.json"))
    np.save(output_directory / "mel_filters.npy", mel_filters)
    if encoder_weights:
        safetensors.torch.save_file(encoder_weights, output_directory / "encoder.safetensors")


def _calibrate_encoder(encoder: Any, mel_filters: Array) -> dict[str, torch.Tensor]:
    """Return a float16 copy of the encoder's weights, and each layer's `input_statistics`."""
    samples = _CALIBRATION_RMS * synthesize_calibration_signal(_CALIBRATION_SECONDS)
    with record_input_statistics(encoder) as statistics:
        encoder(torch.from_numpy(compute_whisper_features(samples, mel_filters))[None])
    weights = {name: weight.half() for name, weight in encoder.state_dict().items()}
    return weights | {f"{name}.input_statistics": values for name, values in statistics.items()}
