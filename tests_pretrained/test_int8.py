"""The 8-bit layers against torch's and transformers' float32 ones."""

import copy
import platform

import pytest
import torch
import transformers

from noisetrack.recognizers.pretrained.int8_layers import InPlaceGelu, Int8Convolution, Int8Linear
from noisetrack.recognizers.pretrained.wav2vec2_int8 import quantize_wav2vec2
from noisetrack.recognizers.pretrained.whisper_features import compute_whisper_features

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="int8 requires x86-64")


@pytest.fixture(autouse=True)
def seed_torch():
    torch.manual_seed(0)


def compute_snr(actual, expected):
    assert actual.shape == expected.shape
    return 20 * torch.log10(expected.norm() / (actual - expected).norm())


def create_statistics(width):
    return torch.stack([0.1 * torch.randn(width), 1 + torch.rand(width)])


def test_linear_error_is_small_in_each_row():
    weight = torch.randn(48, 256)
    bias = 1e-3 * torch.randn(48)
    inputs = torch.randn(7, 256) * torch.logspace(0, 6, 7)[:, None]
    outputs = Int8Linear(weight, bias, create_statistics(256))(inputs)
    assert min(map(compute_snr, outputs, inputs @ weight.T + bias, strict=True)) > 33


def test_linear_does_not_saturate():
    weight = torch.ones(16, 256)
    inputs = torch.ones(40, 256)
    inputs[:, 0] = 0  # All other inputs then get the largest code.
    statistics = torch.stack([torch.zeros(256), torch.ones(256)])
    assert compute_snr(Int8Linear(weight, None, statistics)(inputs), inputs @ weight.T) > 35


@pytest.mark.parametrize(("tap_count", "frame_count"), [(3, 50), (3, 3), (2, 51)])
def test_convolution_matches_torch(tap_count, frame_count):
    weight = torch.randn(24, 32, tap_count)
    frames = torch.randn(frame_count, 32)
    outputs = Int8Convolution(weight, None, create_statistics(32), stride=2)(frames)
    assert compute_snr(outputs, torch.conv1d(frames.T, weight, stride=2).T) > 33


def test_gelu_matches_torch():
    values = torch.cat([torch.linspace(-20, 20, 4001), torch.tensor([-1e4, 1e4])])
    torch.testing.assert_close(InPlaceGelu()(values.clone()), torch.nn.functional.gelu(values), atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("is_large", [False, True])
def test_wav2vec2_logits_match_float32(is_large):
    model_config = transformers.Wav2Vec2Config(
        hidden_size=64,
        intermediate_size=128,
        num_attention_heads=2,
        num_hidden_layers=2,
        conv_dim=[32] * 7,
        conv_bias=is_large,
        feat_extract_norm="layer" if is_large else "group",
        do_stable_layer_norm=is_large,
    )
    network = transformers.Wav2Vec2ForCTC(model_config).eval().requires_grad_(False)
    quantized_network = copy.deepcopy(network)
    quantize_wav2vec2(quantized_network)
    for sample_count in (400, 32_399, 32_400, 70_000):  # The second block of frames starts at 32,400.
        samples = torch.randn(1, sample_count)
        assert compute_snr(quantized_network(samples).logits, network(samples).logits) > 22


def test_whisper_encoder_matches_float32(load_recognizer, speech):
    _, samples = speech["en-us"][0]
    features = compute_whisper_features(samples, transformers.WhisperFeatureExtractor().mel_filters)
    encoder = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder.requires_grad_(False)
    [expected] = encoder(torch.from_numpy(features)[None]).last_hidden_state
    states = load_recognizer("openai/whisper-tiny").model.decoder._encoder.encode_features(features)
    assert compute_snr(torch.from_numpy(states), expected) > 18
