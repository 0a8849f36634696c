"""The configuration of a pretrained model. Building it imports neither torch nor transformers."""

import platform
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, Self

lazy import ctranslate2

from noisetrack.errors import InputError, suggest_name
from noisetrack.recognizers.interface import Recognizer, RecognizerConfig, Resources
from noisetrack.recognizers.pretrained.checkpoint import Checkpoint, resolve_checkpoint
from noisetrack.recognizers.pretrained.recognizer import PretrainedRecognizer, SpeechModel
from noisetrack.recognizers.pretrained.settings import Device, ModelSettings, Precision, parse_settings
from noisetrack.stages import StageContext
lazy from noisetrack.recognizers.pretrained.ctc import load_ctc_model
lazy from noisetrack.recognizers.pretrained.whisper import load_whisper_model

type Architecture = Literal["whisper", "ctc"]

_LIBRARIES = ("ctranslate2", "tokenizers", "torch", "transformers")
_ACTIVATION_KEYS = ("activation_function", "feat_extract_activation", "hidden_act")
_DEFAULT_BEAM_SIZE = 5


@dataclass(frozen=True, kw_only=True)
class PretrainedConfig(RecognizerConfig):
    """A Whisper or CTC model, and all that its transcripts depend on."""

    checkpoint: Checkpoint
    architecture: Architecture
    language: str | None
    """Whisper's language code. None for a CTC model."""
    beam_size: int
    device: Device
    precision: Precision
    library_versions: tuple[str, ...]
    memory_mb: int = field(repr=False)

    @classmethod
    def from_settings(
        cls,
        model: str,
        settings: Mapping[str, Any],
        *,
        study_directory: Path,
        config_key: str,
        language: str | None = None,
    ) -> Self:
        """Validate a study's entry, and resolve the model's revision. The weights are not downloaded yet.

        `model` is a hub name, or a directory relative to `study_directory`. `language` is the study's, which
        Whisper takes unless `settings` has its own. `config_key` starts each error message.
        """
        model_settings = parse_settings(settings, config_key)
        try:
            return cls._resolve_settings(model, model_settings, study_directory, language)
        except InputError as error:
            raise InputError(f"{config_key}: {error}") from None

    @classmethod
    def _resolve_settings(
        cls, model: str, settings: ModelSettings, study_directory: Path, study_language: str | None
    ) -> Self:
        library_versions = _get_library_versions(model)
        checkpoint = resolve_checkpoint(model, settings.revision, study_directory)
        model_config = checkpoint.read_json("config.json")
        architecture = _identify_architecture(model, model_config)
        if architecture == "whisper":
            language = _resolve_language(checkpoint, settings.language or study_language or "en")
            beam_size = settings.beam_size or _DEFAULT_BEAM_SIZE
        elif settings.language or settings.beam_size not in (None, 1):
            raise InputError(f"{model} is a CTC model, which has no language or beam_size setting. Remove it.")
        else:
            language = None
            beam_size = 1
        device = _select_device(settings)
        precisions = _list_precisions(device, model_config)
        precision = settings.precision or precisions[0]
        if precision not in precisions:
            choices = " or ".join(precisions)
            raise InputError(f"{model} does not support precision={precision} with device={device}. Use {choices}.")
        return cls(
            checkpoint=checkpoint,
            architecture=architecture,
            language=language,
            beam_size=beam_size,
            device=device,
            precision=precision,
            library_versions=library_versions,
            memory_mb=_estimate_memory_mb(model_config),
        )

    @property
    def default_name(self) -> str:
        """The last part of the hub name or of the directory's path."""
        return Path(self.checkpoint.source).name

    @property
    def resources(self) -> Resources:
        # On the CPU, one job per core has more throughput than one job with several threads.
        return Resources(threads=1, memory_mb=self.memory_mb, can_use_gpu=self.device == "cuda")

    def describe(self) -> dict[str, Any]:
        whisper_settings = {"language": self.language, "beam_size": self.beam_size}
        return {
            "model": self.checkpoint.source,
            "revision": self.checkpoint.revision,
            **(whisper_settings if self.architecture == "whisper" else {}),
            "device": self.device,
            "precision": self.precision,
        }

    def prepare(self, context: StageContext, tuned_values: Mapping[str, Any]) -> Recognizer:
        return PretrainedRecognizer(_load_model(self, context.thread_count), context.front_end.rate)


@lru_cache(maxsize=1)
def _load_model(config: PretrainedConfig, thread_count: int) -> SpeechModel:
    load = load_whisper_model if config.architecture == "whisper" else load_ctc_model
    return load(config, thread_count)


def _get_library_versions(model: str) -> tuple[str, ...]:
    try:
        return tuple(f"{library} {metadata.version(library)}" for library in _LIBRARIES)
    except metadata.PackageNotFoundError as error:
        raise InputError(
            f"{model} requires {error.name}. In noisetrack's source directory, run: pip install '.[pretrained]'"
        ) from None


def _identify_architecture(model: str, model_config: Mapping[str, Any]) -> Architecture:
    class_names = model_config.get("architectures") or []
    if "WhisperForConditionalGeneration" in class_names:
        return "whisper"
    if any(name.endswith("ForCTC") for name in class_names):
        return "ctc"
    raise InputError(
        f"{model} is neither Whisper nor a CTC model: its config.json has architectures={class_names}. "
        "Run it from a function of your own, with algorithm: FILE.py:FUNCTION."
    )


def _resolve_language(checkpoint: Checkpoint, language: str) -> str:
    """Return Whisper's code for a language tag such as `en` or `pt-BR`."""
    language_tokens = checkpoint.read_json("generation_config.json").get("lang_to_id") or ["<|en|>"]
    known_codes = sorted(token.strip("<|>") for token in language_tokens)
    code = re.split("[-_]", language.lower())[0]
    if code not in known_codes:
        raise InputError(f"{checkpoint.source} has no language '{language}'. {suggest_name(code, known_codes)}")
    return code


def _select_device(settings: ModelSettings) -> Device:
    if settings.device != "auto":
        return settings.device
    if settings.precision == "int8" or metadata.version("torch").endswith("+cpu"):
        return "cpu"
    # CTranslate2 queries the driver, and imports much faster than torch.
    return "cuda" if ctranslate2.get_cuda_device_count() else "cpu"


def _list_precisions(device: Device, model_config: Mapping[str, Any]) -> tuple[Precision, ...]:
    """Return the supported precisions, the default first."""
    if device == "cuda":
        return "float32", "float16"
    activations = {model_config.get(key, "gelu") for key in _ACTIVATION_KEYS}
    has_int8_layers = model_config.get("model_type") in ("whisper", "wav2vec2") and activations == {"gelu"}
    return ("int8", "float32") if has_int8_layers and platform.machine() == "x86_64" else ("float32",)


def _estimate_memory_mb(model_config: Mapping[str, Any]) -> int:
    """Return the peak while loading: the libraries, the activations and two float32 copies of the weights."""
    width = model_config.get("d_model") or model_config.get("hidden_size", 1024)
    encoder_layer_count = model_config.get("encoder_layers") or model_config.get("num_hidden_layers", 24)
    decoder_layer_count = model_config.get("decoder_layers", 0)
    layer_weight_count = (12 * encoder_layer_count + 16 * decoder_layer_count) * width**2
    weight_count = layer_weight_count + model_config.get("vocab_size", 0) * width
    return 1500 + 8 * weight_count // 10**6
