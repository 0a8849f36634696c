import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import safetensors.torch
import transformers

from noisetrack.errors import InputError
from noisetrack.recognizers.pretrained import whisper_ctranslate2
from noisetrack.recognizers.pretrained.config import PretrainedConfig

RESOLVE_SCRIPT = """
import sys
from pathlib import Path
from noisetrack.errors import InputError
from noisetrack.recognizers.pretrained.config import PretrainedConfig
try:
    config = PretrainedConfig.from_settings(sys.argv[1], {}, study_directory=Path(), config_key="key", language=None)
except InputError as error:
    sys.exit(str(error))
print(config.describe()["revision"], *sorted({"torch", "transformers"} & set(sys.modules)))
"""


@pytest.fixture
def empty_hub():
    """A local server that has no models, and counts requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.request_count += 1
            self.send_response(404)
            self.send_header("X-Error-Code", "RepoNotFound")
            self.end_headers()

        do_GET = do_HEAD

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.request_count = 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def ctc_directory(tmp_path):
    """A small HuBERT with random weights."""
    model_config = transformers.HubertConfig(
        hidden_size=32, intermediate_size=32, num_attention_heads=2, num_hidden_layers=1, conv_dim=[8] * 7
    )
    transformers.HubertForCTC(model_config).save_pretrained(tmp_path)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained("facebook/wav2vec2-base-960h").save_pretrained(tmp_path)
    return tmp_path


def build_config(model):
    return PretrainedConfig.from_settings(model, {"device": "cpu"}, study_directory=Path(), config_key="")


def resolve_in_subprocess(model, hub):
    environment = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
    command = [sys.executable, "-c", RESOLVE_SCRIPT, model]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_cached_model_resolves_without_network_or_torch(empty_hub):
    revision = build_config("openai/whisper-tiny").checkpoint.revision
    assert len(revision) == 40
    assert resolve_in_subprocess("openai/whisper-tiny", empty_hub).stdout.split() == [revision]
    assert empty_hub.request_count == 0


def test_unknown_model_gives_one_line(empty_hub):
    [line] = resolve_in_subprocess("openai/whisper-tinny", empty_hub).stderr.splitlines()
    assert line.startswith("key: 'openai/whisper-tinny' is not a directory, and the Hugging Face Hub does not serve")


def test_model_is_loaded_once_per_process(load_recognizer):
    first, second = (load_recognizer("openai/whisper-tiny", rate=rate) for rate in (22050, 48000))
    assert first.model is second.model


def test_interrupted_conversion_is_not_used(tmp_path, monkeypatch):
    def fail_midway(checkpoint_directory, output_directory, *, precision):
        output_directory.mkdir(exist_ok=True)
        raise TimeoutError

    monkeypatch.setattr(whisper_ctranslate2, "ensure_writable_cache", lambda: tmp_path)
    monkeypatch.setattr(whisper_ctranslate2, "convert_whisper", fail_midway)
    for _ in range(2):
        with pytest.raises(TimeoutError):
            whisper_ctranslate2.CTranslate2Decoder(build_config("openai/whisper-tiny"), 1)


def test_other_ctc_architecture_matches_pipeline(ctc_directory, transcribe, speech):
    _, samples = speech["en-us"][0]
    pipeline = transformers.pipeline("automatic-speech-recognition", model=str(ctc_directory), device="cpu")
    assert transcribe(ctc_directory, samples) == [pipeline(samples)["text"].strip()]


def test_missing_weights_are_refused(ctc_directory, load_recognizer):
    weights = safetensors.torch.load((ctc_directory / "model.safetensors").read_bytes())
    del weights["lm_head.weight"]
    safetensors.torch.save_file(weights, ctc_directory / "model.safetensors")
    with pytest.raises(InputError, match=r"lacks the weights lm_head\.weight"):
        load_recognizer(ctc_directory)


@pytest.mark.parametrize("filename", ["model.safetensors", "preprocessor_config.json", "vocab.json"])
def test_truncated_file_gives_one_line(ctc_directory, load_recognizer, filename):
    os.truncate(ctc_directory / filename, 20)
    with pytest.raises(InputError, match=r"\ACannot load the model in .*\Z"):
        load_recognizer(ctc_directory)
