"""Model directories, which are resolved without any library of the `pretrained` extra."""

import json
import pickle
import shutil
from importlib import metadata
from types import SimpleNamespace

import pytest

from noisetrack.errors import InputError
from noisetrack.recognizers.pretrained import config as config_module
from noisetrack.recognizers.pretrained.config import PretrainedConfig

WHISPER = {"architectures": ["WhisperForConditionalGeneration"], "model_type": "whisper"}
WAV2VEC2 = {"architectures": ["Wav2Vec2ForCTC"], "model_type": "wav2vec2"}


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    """An x86-64 machine with the extra installed and no GPU."""
    machine = SimpleNamespace(version="1.0", gpu_count=0, processor="x86_64")
    fake_metadata = SimpleNamespace(
        version=lambda _: machine.version, PackageNotFoundError=metadata.PackageNotFoundError
    )
    monkeypatch.setattr(config_module, "metadata", fake_metadata)
    monkeypatch.setattr(config_module, "platform", SimpleNamespace(machine=lambda: machine.processor))
    # Through the namespace, because reading the attribute would trigger the lazy import.
    fake_ctranslate2 = SimpleNamespace(get_cuda_device_count=lambda: machine.gpu_count)
    monkeypatch.setitem(vars(config_module), "ctranslate2", fake_ctranslate2)
    return machine


def write_model(directory, model_config=WHISPER, languages=("en", "de", "pt")):
    directory.mkdir(parents=True)
    (directory / "config.json").write_text(json.dumps(model_config))
    generation_config = {"lang_to_id": {f"<|{code}|>": index for index, code in enumerate(languages)}}
    (directory / "generation_config.json").write_text(json.dumps(generation_config))
    (directory / "model.safetensors").write_bytes(b"weights")
    return directory


def build_config(directory, study_language=None, **settings):
    return PretrainedConfig.from_settings(
        directory.name, settings, study_directory=directory.parent, config_key="pretrained[0]", language=study_language
    )


@pytest.mark.parametrize("model_config", [WHISPER, WAV2VEC2])
def test_description_and_pickle_round_trip(tmp_path, model_config):
    config = build_config(write_model(tmp_path / "tuned.v2", model_config), precision="float32")
    description = json.loads(json.dumps(config.describe()))
    restored = PretrainedConfig.from_settings(
        description["model"], description, study_directory=tmp_path / "elsewhere", config_key="", language="de"
    )
    assert restored == config == pickle.loads(pickle.dumps(config))
    assert config.default_name == "tuned.v2"


def test_repr_ignores_location_and_unread_files(tmp_path):
    directory = write_model(tmp_path / "model")
    copy = shutil.copytree(directory, tmp_path / "other" / "copy")
    (copy / "optimizer.pt").write_bytes(b"state")
    assert repr(build_config(copy)) == repr(build_config(directory))


def test_repr_changes_with_settings_weights_and_libraries(tmp_path, machine):
    directory = write_model(tmp_path / "model")
    variants = [{}, {"beam_size": 1}, {"language": "de"}, {"precision": "float32"}, {"device": "cuda"}]
    reprs = [repr(build_config(directory, **settings)) for settings in variants]
    (directory / "model.safetensors").write_bytes(b"Weights")
    reprs.append(repr(build_config(directory)))
    machine.version = "1.1"
    reprs.append(repr(build_config(directory)))
    assert len(set(reprs)) == len(reprs)


def test_language_is_always_fixed(tmp_path):
    directory = write_model(tmp_path / "model")
    assert build_config(directory).language == "en"
    assert build_config(directory, "pt-BR").language == "pt"
    assert build_config(directory, "pt-BR", language="DE").language == "de"


def test_english_only_model_refuses_other_language(tmp_path):
    with pytest.raises(InputError, match="has no language 'de'"):
        build_config(write_model(tmp_path / "model", languages=()), "de")


def test_gpu_is_requested_only_if_used(tmp_path, machine):
    directory = write_model(tmp_path / "model")
    assert not build_config(directory).resources.can_use_gpu
    machine.gpu_count = 1
    assert build_config(directory).resources.can_use_gpu
    assert not build_config(directory, device="cpu").resources.can_use_gpu
    machine.version = "1.0+cpu"
    assert not build_config(directory).resources.can_use_gpu


def test_int8_is_default_only_where_implemented(tmp_path, machine):
    directory = write_model(tmp_path / "wav2vec2", WAV2VEC2)
    wavlm = write_model(tmp_path / "wavlm", {"architectures": ["WavLMForCTC"], "model_type": "wavlm"})
    assert build_config(directory).precision == "int8"
    assert build_config(wavlm).precision == "float32"
    machine.processor = "arm64"
    assert build_config(directory).precision == "float32"


@pytest.mark.parametrize(
    ("model_config", "settings", "expected_message"),
    [
        (WHISPER, {"beam": 2}, "Did you mean 'beam_size'"),
        (WHISPER, {"beam_size": 0}, "beam_size: .* greater than or equal to 1"),
        (WHISPER, {"device": "gpu"}, "'auto', 'cpu' or 'cuda'"),
        (WHISPER, {"precision": "float16"}, "precision=float16 with device=cpu"),
        (WHISPER, {"language": "xx"}, "has no language 'xx'"),
        (WHISPER, {"revision": "0123"}, "not 0123"),
        (WAV2VEC2, {"beam_size": 5}, "is a CTC model"),
        ({"architectures": ["BertModel"]}, {}, "neither Whisper nor a CTC model"),
        ([1], {}, "Cannot read .*config.json"),
    ],
)
def test_invalid_entry_raises_one_line(tmp_path, model_config, settings, expected_message):
    with pytest.raises(InputError, match=rf"\Apretrained\[0\].*{expected_message}.*\Z"):
        build_config(write_model(tmp_path / "model", model_config), **settings)


def test_pickled_weights_are_refused(tmp_path):
    directory = write_model(tmp_path / "model")
    (directory / "model.safetensors").rename(directory / "pytorch_model.bin")
    with pytest.raises(InputError, match="pickled weights are not loaded"):
        build_config(directory)


def test_missing_directory_is_not_sought_on_hub(tmp_path):
    with pytest.raises(InputError, match=r"directory .*absent does not exist"):
        PretrainedConfig.from_settings("./absent", {}, study_directory=tmp_path, config_key="", language=None)


def test_missing_extra_prints_install_command(tmp_path, monkeypatch):
    monkeypatch.setattr(config_module.metadata, "version", lambda name: metadata.version(f"{name}-absent"))
    with pytest.raises(InputError, match=r"pip install '\.\[pretrained\]'\Z"):
        build_config(tmp_path / "whisper-tiny")
