from dataclasses import replace
from pathlib import Path

import jiwer
import numpy as np
import pytest
import soxr
import torch
import transformers

from noisetrack.recognizers.pretrained import ctc
from noisetrack.recognizers.pretrained.config import PretrainedConfig
from noisetrack.recognizers.pretrained.whisper_features import compute_whisper_features
from noisetrack.recognizers.pretrained.whisper_transformers import TransformersDecoder
from noisetrack.text.normalizers import tokenize_transcript

WHISPER = "openai/whisper-tiny"
WAV2VEC2 = "facebook/wav2vec2-base-960h"
RATE = 16000
both_models = pytest.mark.parametrize("model", [WHISPER, WAV2VEC2])


def compute_cer(reference, hypothesis):
    """Character error rate: synthetic speech is often misspelled, and unrelated text scores above 0.6."""
    return jiwer.cer(" ".join(tokenize_transcript(reference)), " ".join(tokenize_transcript(hypothesis)))


def join_utterances(utterances):
    texts, waveforms = zip(*utterances, strict=True)
    return " ".join(texts), np.concatenate(waveforms)


def create_noise(seconds):
    return 0.05 * np.random.default_rng(0).standard_normal(seconds * RATE, np.float32)


@pytest.mark.parametrize(("model", "options"), [(WHISPER, {"generate_kwargs": {"language": "en"}}), (WAV2VEC2, {})])
def test_transcripts_match_pipeline(transcribe, speech, model, options):
    _, samples = join_utterances(speech["en-us"])
    pipeline = transformers.pipeline("automatic-speech-recognition", model=model, device="cpu")
    expected = pipeline(samples, **options)["text"].strip()
    assert transcribe(model, samples, precision="float32") == [expected]
    assert compute_cer(expected, *transcribe(model, samples)) <= 0.1


@both_models
def test_transcript_is_deterministic_and_independent_of_batch(transcribe, speech, model):
    _, samples = speech["en-us"][0]
    noisy = samples + 2 * create_noise(5)[: len(samples)]  # Uncertain enough for sampling or padding to show.
    assert transcribe(model, create_noise(5), noisy)[1:] == transcribe(model, noisy)


@both_models
def test_other_rate_and_integer_scale_are_converted(transcribe, speech, model):
    _, samples = speech["en-us"][0]
    [expected] = transcribe(model, samples)
    assert compute_cer(expected, *transcribe(model, 32768 * soxr.resample(samples, RATE, 44100), rate=44100)) < 0.2


@both_models
def test_audio_under_400_samples_is_accepted(transcribe, model):
    texts = transcribe(model, *(create_noise(1)[:length] for length in (0, 1, 399)))
    assert texts[0] == ""
    assert all(len(text.split()) <= 13 for text in texts)


def test_whisper_recognizes_words_after_30_seconds(transcribe, speech):
    first_text, first_samples = join_utterances(speech["en-us"][:2])
    last_text, last_samples = speech["en-us"][2]
    [text] = transcribe(WHISPER, np.concatenate([first_samples, 0.02 * create_noise(26), last_samples]))
    assert compute_cer(f"{first_text} {last_text}", text) < 0.2


def test_whisper_stops_at_token_limit(load_recognizer, speech):
    _, samples = speech["en-us"][0]
    decoder = load_recognizer(WHISPER).model.decoder
    assert decoder.decode_window(samples, max_token_count=3).split() == ["Please", "open", "the"]


def test_whisper_has_no_voice_activity_detector(transcribe, speech):
    text, samples = speech["en-us"][0]
    assert compute_cer(text, *transcribe(WHISPER, 0.005 * samples)) < 0.2


def test_whisper_transcribes_in_given_language(transcribe, speech):
    [(text, samples)] = speech["es"]
    assert compute_cer(text, *transcribe(WHISPER, samples, language="es")) <= 0.3
    assert compute_cer(text, *transcribe(WHISPER, samples, language="ru")) > 0.6


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_gpu_decoder_matches_cpu_decoder(transcribe, speech, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    _, samples = speech["en-us"][0]
    config = PretrainedConfig.from_settings(WHISPER, {}, study_directory=Path(), config_key="", language=None)
    decoder = TransformersDecoder(replace(config, device=device, precision="float32"), 1)
    assert [decoder.decode_window(samples, max_token_count=444).strip()] == transcribe(WHISPER, samples)


@pytest.mark.parametrize("sample_count", [1, 16_001, 480_000])
def test_whisper_features_match_transformers(sample_count):
    extractor = transformers.WhisperFeatureExtractor()
    samples = create_noise(30)[:sample_count]
    [expected] = extractor(samples, sampling_rate=RATE)["input_features"]
    np.testing.assert_allclose(compute_whisper_features(samples, extractor.mel_filters), expected, atol=1e-3)


def test_ctc_chunks_lose_and_repeat_no_frame(load_recognizer):
    """Five minutes through a network with wav2vec2's frame grid, which labels a frame with its first sample."""
    input_lengths = []

    class FrameLabeler:
        device = "cpu"
        dtype = torch.float32

        def __call__(self, input_values):
            input_lengths.append(input_values.shape[1])
            labels = input_values.unfold(1, 400, 320)[:, :, 0].long()
            return transformers.modeling_outputs.CausalLMOutput(logits=torch.nn.functional.one_hot(labels, 32))

    tokenizer = load_recognizer(WAV2VEC2).model.tokenizer
    model = ctc.CtcModel(FrameLabeler(), transformers.Wav2Vec2FeatureExtractor(do_normalize=False), tokenizer, RATE)
    for frame_count in (1801, 15_007):
        labels = 5 + np.arange(frame_count) % 26
        assert model.transcribe_waveform(np.pad(np.repeat(labels, 320), (0, 80))) == tokenizer.decode(labels)
    assert max(input_lengths) == 36 * RATE


def test_ctc_recognizes_words_across_chunks(transcribe, speech, monkeypatch):
    _, samples = join_utterances(speech["en-us"])
    [expected] = transcribe(WAV2VEC2, samples)
    monkeypatch.setattr(ctc, "_MAX_CHUNK_SECONDS", 6)
    monkeypatch.setattr(ctc, "_CONTEXT_SECONDS", 2)
    assert compute_cer(expected, *transcribe(WAV2VEC2, samples)) <= 0.15
