"""The gain in SI-SDR, the STOI and the speed of `noisetrack.enhance`, on speakers and noise that it has not heard.

    python benchmarks/si_sdr.py DATA_DIR

docs/denoiser.md describes the test and lists the recordings that DATA_DIR must hold.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from pystoi import stoi
from threadpoolctl import threadpool_limits

import noisetrack
from noisetrack.data.audio import read_audio
from noisetrack.data.sources import NOISES

UTTERANCE_STRIDE = 4
NOISE_TRAIN_SECONDS = 60


def compute_si_sdr(estimate, clean):
    """Return the scale-invariant signal-to-distortion ratio in dB."""
    target = clean * (estimate @ clean) / (clean @ clean)
    return 10 * np.log10(np.sum(target**2) / np.sum((estimate - target) ** 2))


def mix_noise(utterances, noise, snr_db):
    """Add consecutive parts of `noise`, which is repeated if it is too short, at `snr_db` by plain RMS."""
    stops = np.cumsum([len(clean) for clean in utterances])
    parts = np.split(np.resize(noise, stops[-1]), stops[:-1])
    return [
        clean + part * np.sqrt((clean @ clean) / (part @ part) / 10 ** (snr_db / 10))
        for clean, part in zip(utterances, parts, strict=True)
    ]


def measure_mixtures(utterances, mixtures, rate, noise_sample):
    """Return the means of the gain in dB and of the STOI before and after, and the CPU seconds of `enhance`."""
    start_time = time.process_time()
    outputs = [noisetrack.enhance(noisy, rate, noise=noise_sample) for noisy in mixtures]
    cpu_seconds = time.process_time() - start_time
    scores = [
        (
            compute_si_sdr(output, clean) - compute_si_sdr(noisy, clean),
            stoi(clean, noisy, rate),
            stoi(clean, output, rate),
        )
        for clean, noisy, output in zip(utterances, mixtures, outputs, strict=True)
    ]
    return *np.mean(scores, axis=0), cpu_seconds


def print_results(data_directory, *, rate, snr_db, use_noise_sample):
    paths = sorted((data_directory / "librispeech/test-other").rglob("*.flac"))[::UTTERANCE_STRIDE]
    utterances = [read_audio(path, rate) for path in paths]
    audio_seconds = sum(map(len, utterances)) / rate
    # This comes first, so that the timings exclude compilation.
    clean_scores = [compute_si_sdr(noisetrack.enhance(clean, rate), clean) for clean in utterances]

    rows = {}
    for name, sources in NOISES.items():
        noise = np.concatenate([read_audio(data_directory / source.relative_path, rate) for source in sources])
        train_noise, test_noise = np.split(noise, [NOISE_TRAIN_SECONDS * rate])
        mixtures = mix_noise(utterances, test_noise, snr_db)
        rows[name] = measure_mixtures(utterances, mixtures, rate, train_noise if use_noise_sample else None)
    rows["Mean"] = np.mean(list(rows.values()), axis=0)

    print("| Noise | SI-SDR gain (dB) | STOI before | STOI after | Times real time |\n| --- |" + " ---: |" * 4)
    for name, (gain, stoi_before, stoi_after, cpu_seconds) in rows.items():
        print(f"| {name} | {gain:.1f} | {stoi_before:.3f} | {stoi_after:.3f} | {audio_seconds / cpu_seconds:.0f} |")
    print(f"\nSI-SDR of clean speech: mean {np.mean(clean_scores):.1f} dB, minimum {np.min(clean_scores):.1f} dB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", metavar="DATA_DIR", type=Path)
    parser.add_argument("--rate", type=int, default=16000, help="in Hz (default: %(default)s)")
    parser.add_argument("--snr", type=float, default=5, help="in dB (default: %(default)s)")
    parser.add_argument("--noise-sample", action="store_true", help="give `enhance` the first 60 s of the noise")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        print_results(
            arguments.data_directory, rate=arguments.rate, snr_db=arguments.snr, use_noise_sample=arguments.noise_sample
        )


if __name__ == "__main__":
    main()
