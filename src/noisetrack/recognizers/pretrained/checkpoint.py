"""A model's files, on the Hugging Face Hub or in a directory. Only JSON, text and safetensors files are read."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

lazy import httpx2
lazy import huggingface_hub

from noisetrack._common.digests import digest_file, digest_values
from noisetrack._common.files import expand_home
from noisetrack.errors import InputError

_FILE_PATTERNS = ("*.json", "*.txt", "*.model", "model*.safetensors")
"""Settings, tokenizers (`.model` is SentencePiece's) and weights. Pickles and Python files are excluded."""


@dataclass(frozen=True)
class Checkpoint:
    """One version of a model. Its `repr` omits the directory, so that moving it recomputes nothing."""

    hub_name: str | None
    revision: str
    """The hub's commit hash, or the digest of the directory's files."""
    directory: Path | None = field(default=None, repr=False)

    @property
    def source(self) -> str:
        """The hub name, or the absolute path of the directory."""
        return self.hub_name or str(self.directory)

    def read_json(self, filename: str) -> dict[str, Any]:
        """Return the contents of one file, without downloading the weights."""
        path = self.directory / filename if self.directory else _fetch_file(self.source, filename, self.revision)
        try:
            return dict(json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"Cannot read {path}: {error}. Save the model with save_pretrained().") from None

    def fetch_directory(self) -> Path:
        """Return the directory that has all the files. A hub model is downloaded unless it is cached."""
        if self.directory:
            return self.directory
        with _translate_hub_errors(self.source, self.revision):
            snapshot = huggingface_hub.snapshot_download(
                self.source, revision=self.revision, allow_patterns=list(_FILE_PATTERNS), ignore_patterns="*/*"
            )
        directory = Path(snapshot)
        _require_safetensors(directory, self.source)
        return directory


def resolve_checkpoint(model: str, revision: str | None, study_directory: Path) -> Checkpoint:
    """Return the directory `model` if it exists, or else the hub's model. A cached revision needs no network."""
    path = study_directory / expand_home(model)
    if path.is_dir():
        return _resolve_directory(path.resolve(), revision)
    if path.exists():
        raise InputError(f"{path} is a file. Give the directory that has the model's config.json.")
    if model.startswith((".", "/", "~")) or model.endswith("/") or model.count("/") > 1:
        raise InputError(f"The model directory {path} does not exist.")
    config_path = _fetch_file(model, "config.json", revision or "main")
    # The hub's cache names each snapshot directory by its commit hash.
    return Checkpoint(model, config_path.parent.name)


def _resolve_directory(directory: Path, expected_digest: str | None) -> Checkpoint:
    _require_safetensors(directory, str(directory))
    paths = sorted(path for pattern in _FILE_PATTERNS for path in directory.glob(pattern))
    digest = digest_values([(path.name, digest_file(path)) for path in paths])
    if expected_digest not in (None, digest):
        raise InputError(f"The files in {directory} have revision {digest}, not {expected_digest}. Remove revision.")
    return Checkpoint(None, digest, directory)


def _require_safetensors(directory: Path, source: str) -> None:
    if not any(directory.glob("model*.safetensors")):
        raise InputError(
            f"{source} has no model.safetensors, and pickled weights are not loaded. "
            "Save the model with transformers' save_pretrained(), and give that directory."
        )


def _fetch_file(hub_name: str, filename: str, revision: str) -> Path:
    with _translate_hub_errors(hub_name, revision, filename):
        cached_path = huggingface_hub.try_to_load_from_cache(hub_name, filename, revision=revision)
        if isinstance(cached_path, str):
            return Path(cached_path)
        return Path(huggingface_hub.hf_hub_download(hub_name, filename, revision=revision))


@contextmanager
def _translate_hub_errors(hub_name: str, revision: str, filename: str = "the files") -> Iterator[None]:
    """Replace the hub client's errors, which have many lines, with an `InputError` of one line."""
    try:
        yield
    except (OSError, ValueError, httpx2.HTTPError) as error:
        cause = error.__cause__ if isinstance(error, FileNotFoundError) and error.__cause__ else error
        is_refused = isinstance(cause, huggingface_hub.errors.HfHubHTTPError) and (
            cause.response.status_code in (401, 403, 404)
        )
        if is_refused or isinstance(error, huggingface_hub.errors.HFValidationError):
            raise InputError(
                f"'{hub_name}' is not a directory, and the Hugging Face Hub does not serve {filename} of such a model "
                f"at revision '{revision}'. Check the name, as in openai/whisper-base. "
                "For a private model, run: hf auth login"
            ) from None
        reason = str(cause).partition("\n")[0].rstrip(".") or type(cause).__name__
        raise InputError(
            f"Cannot download '{hub_name}' from the Hugging Face Hub: {reason}. "
            "Check the connection, or give a model directory."
        ) from None
