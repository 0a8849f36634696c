"""Compare noisetrack's pretrained recognizers with transformers' pipeline and faster-whisper: see docs/models.md."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import jiwer
import numpy as np
import pandas as pd
import soundfile
import torch
import transformers
from ctranslate2.converters import TransformersConverter
from whisper_normalizer.english import EnglishTextNormalizer
lazy import faster_whisper

from noisetrack import enhance
from noisetrack.data.generated_noise import generate_noise
from noisetrack.features.spectrum import FrontEnd
from noisetrack.recognizers.enhanced import INPUT_WEIGHTS
from noisetrack.recognizers.interface import SpeakerBatch
from noisetrack.recognizers.pretrained.config import PretrainedConfig
from noisetrack.stages import Recording, StageContext

RATE = 16000
MODELS = ["openai/whisper-tiny", "facebook/wav2vec2-base-960h"]
DEFAULT_PIPELINE = "transformers' pipeline, its defaults"
normalize_text = EnglishTextNormalizer()


class Utterance(NamedTuple):
    id: str
    text: str
    samples: np.ndarray


def read_utterances(directory, *, transcripts_path, step):
    """Return every `step`th utterance of a LibriSpeech directory."""
    paths = [transcripts_path] if transcripts_path else directory.rglob("*.trans.txt")
    rows = (line.split(maxsplit=1) for path in paths for line in path.read_text("utf-8").splitlines())
    texts = {utterance_id: columns.partition("\t")[0] for utterance_id, columns in rows}
    return [
        Utterance(path.stem, texts[path.stem], soundfile.read(path, dtype="float32")[0])
        for path in sorted(directory.rglob("*.flac"))[::step]
    ]


def add_traffic_noise(utterances, snr):
    noise = generate_noise("traffic", RATE, 1)
    rng = np.random.default_rng(0)
    for utterance in utterances:
        segment = noise[rng.integers(len(noise) - len(utterance.samples)) :][: len(utterance.samples)]
        gain = utterance.samples.std() / segment.std() / 10 ** (snr / 20)
        yield utterance._replace(samples=utterance.samples + np.float32(gain) * segment)


def compute_wer(utterances, hypotheses):
    references = [normalize_text(utterance.text) for utterance in utterances]
    return 100 * jiwer.wer(references, [normalize_text(text) for text in hypotheses])


def build_config(model, **settings):
    return PretrainedConfig.from_settings(model, {"device": "cpu", **settings}, study_directory=Path(), config_key="")


def load_noisetrack(model, **settings):
    context = StageContext(FrontEnd(rate=RATE), np.zeros(0, np.float32))
    recognizer = build_config(model, **settings).prepare(context, {})
    return lambda samples: recognizer.transcribe(SpeakerBatch("", [Recording("", samples)]))[0]


def load_pipeline(model, **options):
    pipeline = transformers.pipeline("automatic-speech-recognition", model=model, device="cpu")

    def transcribe(samples):
        # The pipeline refuses more than 30 s for Whisper unless it may predict timestamps.
        is_long_form = pipeline.type == "seq2seq_whisper" and len(samples) > 30 * RATE
        return pipeline(samples, **options, **({"return_timestamps": True} if is_long_form else {}))["text"]

    return transcribe


def load_faster_whisper(model):
    checkpoint_directory = build_config(model).checkpoint.fetch_directory()
    converter = TransformersConverter(str(checkpoint_directory), copy_files=["tokenizer.json"])
    with tempfile.TemporaryDirectory() as directory:
        network = faster_whisper.WhisperModel(
            converter.convert(directory, force=True), device="cpu", compute_type="int8", cpu_threads=1
        )
    return lambda samples: "".join(segment.text for segment in network.transcribe(samples, language="en")[0])


def load_decoders(model):
    decoders = {"noisetrack": load_noisetrack(model), DEFAULT_PIPELINE: load_pipeline(model)}
    if build_config(model).architecture == "whisper":
        decoders["noisetrack, `beam_size: 1`"] = load_noisetrack(model, beam_size=1)
        greedy_options = {"num_beams": 1, "language": "en", "task": "transcribe"}
        decoders["transformers' pipeline, greedy"] = load_pipeline(model, generate_kwargs=greedy_options)
        decoders["faster-whisper, int8"] = load_faster_whisper(model)
    return decoders


def compare_decoders(model, utterances):
    """Print each decoder's CPU time on one thread. They alternate, so that a drift in speed affects all alike."""
    decoders = load_decoders(model)
    for transcribe in decoders.values():
        transcribe(utterances[0].samples[:RATE])
    cpu_seconds = defaultdict(float)
    hypotheses = defaultdict(list)
    for utterance in utterances:
        for name, transcribe in decoders.items():
            start_time = time.process_time()
            hypotheses[name].append(transcribe(utterance.samples))
            cpu_seconds[name] += time.process_time() - start_time

    audio_seconds = sum(len(utterance.samples) for utterance in utterances) / RATE
    word_count = sum(len(normalize_text(utterance.text).split()) for utterance in utterances)
    print(f"\n{model}: {len(utterances)} utterances, {audio_seconds:.0f} s, {word_count} words\n")
    print("| Decoder | CPU seconds per audio second | Time over noisetrack's | WER |\n| --- | ---: | ---: | ---: |")
    for name, seconds in cpu_seconds.items():
        wer = compute_wer(utterances, hypotheses[name])
        print(f"| {name} | {seconds / audio_seconds:.3f} | {seconds / cpu_seconds['noisetrack']:.2f} | {wer:.1f} |")


def run_user_script(model, dev_utterances, test_utterances):
    """Return the WER bare and behind the denoiser, whose input weight is chosen on dev as in a study."""
    transcribe = load_pipeline(model)

    def score_weights(utterances, weights):
        pairs = [(utterance.samples, enhance(utterance.samples, RATE)) for utterance in utterances]
        return {
            weight: compute_wer(utterances, [transcribe(weight * x + (1 - weight) * y) for x, y in pairs])
            for weight in weights
        }

    dev_wers = score_weights(dev_utterances, INPUT_WEIGHTS)
    best_weight = min(dev_wers, key=dev_wers.get)
    test_wers = score_weights(test_utterances, {1.0, best_weight})
    return test_wers[1.0], test_wers[best_weight]


def run_study(model, dev_utterances, test_utterances, *, directory, core_count):
    """Return the same two WERs from `noisetrack run`."""
    for part, utterances in (("dev", dev_utterances), ("test", test_utterances)):
        for utterance in utterances:
            soundfile.write(directory / f"{utterance.id}.wav", utterance.samples, RATE, "FLOAT")
        rows = [(f"{utterance.id}.wav", utterance.text, utterance.id.partition("-")[0]) for utterance in utterances]
        pd.DataFrame(rows, columns=["path", "text", "speaker"]).to_csv(directory / f"{part}.csv", index=False)
    study = {
        "corpus": {"dev": "dev.csv", "test": "test.csv"},
        "noises": [],
        "scoring": {"normalizer": "english"},
        "pretrained": [{"name": "asr", "model": build_config(model).checkpoint.source, "device": "cpu"}],
        "enhancers": ["denoise"],
    }
    (directory / "study.yaml").write_text(json.dumps(study), "utf-8")
    command = [sys.executable, "-m", "noisetrack", "run", "study.yaml", "--cores", str(core_count)]
    subprocess.run(command, cwd=directory, stdout=sys.stderr, check=True)
    wers = pd.read_csv(directory / "results/study/wer.csv").set_index("method")["wer"]
    return wers["asr"], wers["asr+denoise"]


def compare_studies(model, utterances, *, core_count):
    """Print the wall time of the same table from a study and from a script. Both get the same audio."""
    speakers = sorted({utterance.id.partition("-")[0] for utterance in utterances})
    dev_prefixes = tuple(f"{speaker}-" for speaker in speakers[::3])
    dev_utterances = [utterance for utterance in utterances if utterance.id.startswith(dev_prefixes)]
    test_utterances = [utterance for utterance in utterances if not utterance.id.startswith(dev_prefixes)]
    load_noisetrack(model)  # Neither side's time includes the first download or conversion.

    start_time = time.perf_counter()
    with tempfile.TemporaryDirectory() as directory:
        study_wers = run_study(model, dev_utterances, test_utterances, directory=Path(directory), core_count=core_count)
    study_seconds = time.perf_counter() - start_time

    torch.set_num_threads(core_count)
    start_time = time.perf_counter()
    script_wers = run_user_script(model, dev_utterances, test_utterances)
    script_seconds = time.perf_counter() - start_time

    print(f"\n{model}: {len(dev_utterances)} dev and {len(test_utterances)} test utterances, {core_count} cores\n")
    print("| Table by | Seconds | Time over noisetrack's | WER, bare | WER, denoised |\n| --- |" + " ---: |" * 4)
    for name, seconds, wers in (("noisetrack", study_seconds, study_wers), ("A script", script_seconds, script_wers)):
        print(f"| {name} | {seconds:.0f} | {seconds / study_seconds:.2f} | {wers[0]:.1f} | {wers[1]:.1f} |")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="a LibriSpeech subset, such as test-other")
    parser.add_argument("--transcripts", type=Path, help="a TSV of ids and texts, in place of the .trans.txt files")
    parser.add_argument("--step", type=int, default=1, help="use every STEPth utterance")
    parser.add_argument("--snr", type=float, help="add traffic noise at this SNR in dB")
    parser.add_argument("--models", nargs="+", default=MODELS, help="hub names or directories")
    parser.add_argument("--study", action="store_true", help="time a whole study against a user's script")
    parser.add_argument("--cores", type=int, default=2, help="the cores that each side of --study uses")
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    utterances = read_utterances(arguments.directory, transcripts_path=arguments.transcripts, step=arguments.step)
    if arguments.snr is not None:
        utterances = list(add_traffic_noise(utterances, arguments.snr))
    for model in arguments.models:
        if arguments.study:
            compare_studies(model, utterances, core_count=arguments.cores)
        else:
            compare_decoders(model, utterances)


if __name__ == "__main__":
    main()
