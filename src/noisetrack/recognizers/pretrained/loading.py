"""Load a checkpoint with transformers, without running its code or unpickling anything."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import safetensors
import torch
import transformers

from noisetrack._common.formatting import format_list
from noisetrack.errors import InputError
from noisetrack.recognizers.pretrained.settings import Device, Precision

_TRAINING_ONLY_WEIGHT = "masked_spec_embed"


def load_network(network_class: Any, directory: Path, *, device: Device, precision: Precision) -> Any:
    """Return the network in evaluation mode. With `precision="int8"` it is still in float32."""
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError(f"torch {torch.__version__} finds no usable GPU for device=cuda. Set device: cpu.")
    with _translate_loading_errors(directory):
        network, loading_info = network_class.from_pretrained(
            directory,
            dtype=torch.float16 if precision == "float16" else torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    # transformers would fill them with random values.
    missing_names = sorted(name for name in loading_info["missing_keys"] if not name.endswith(_TRAINING_ONLY_WEIGHT))
    if missing_names:
        raise InputError(f"The model in {directory} lacks the weights {format_list(missing_names)}. Save it again.")
    return network.to(device).eval().requires_grad_(False)


def load_feature_extractor(directory: Path) -> Any:
    with _translate_loading_errors(directory):
        return transformers.AutoFeatureExtractor.from_pretrained(directory, trust_remote_code=False)


def load_tokenizer(directory: Path) -> Any:
    # Without these files, transformers would build a tokenizer that decodes everything to empty text.
    if not any((directory / filename).is_file() for filename in ("tokenizer.json", "vocab.json")):
        raise InputError(f"{directory} has no tokenizer.json or vocab.json. Save the model's processor there too.")
    with _translate_loading_errors(directory):
        return transformers.AutoTokenizer.from_pretrained(directory, trust_remote_code=False)


@contextmanager
def _translate_loading_errors(directory: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, ImportError, RuntimeError, safetensors.SafetensorError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"Cannot load the model in {directory}: {reason}") from None
