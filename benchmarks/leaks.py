"""Measure the leak check's false alarms, recall and time: python benchmarks/leaks.py DATA_DIR

DATA_DIR must hold the downloaded FSDD, AN4 and noises.
"""

import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr

from noisetrack.data.audio import read_audio
from noisetrack.data.custom_corpus import find_audio_problems
from noisetrack.data.leaks import measure_shared_seconds
from noisetrack.data.manifest_entry import ManifestEntry
from noisetrack.data.sources import NOISES

RATE = 8000
COPY_COUNT = 50
CODECS = {
    "MP3, 16 kb/s": ("libmp3lame", "mp3", 16_000, 8000),
    "Opus, 24 kb/s": ("libopus", "ogg", 24_000, 48_000),
    "Opus, 12 kb/s": ("libopus", "ogg", 12_000, 48_000),
    "Opus, 8 kb/s": ("libopus", "ogg", 8000, 48_000),
}
TRIMMED = "Trimmed, at -10 dB, 16 kHz, mu-law"


def write_copy(source_path, stem_path, alteration):
    samples = read_audio(source_path, RATE)
    if alteration == TRIMMED:
        path = stem_path.with_suffix(".wav")
        trimmed_samples = 0.316 * samples[len(samples) // 5 : -len(samples) // 7]
        soundfile.write(path, soxr.resample(trimmed_samples, RATE, 16_000), 16_000, "ULAW")
        return path
    codec, suffix, bit_rate, rate = CODECS[alteration]
    path = stem_path.with_suffix(f".{suffix}")
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=rate, layout="mono", options={"b": str(bit_rate)})
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def find_leaks(**paths_by_part):
    parts = {
        part: [ManifestEntry(path.name, "speaker", "word", ("word",), path, str(path)) for path in paths]
        for part, paths in paths_by_part.items()
    }
    return [problem for problem in find_audio_problems(parts, RATE) if "the same audio" in problem]


def measure_corpus(name, train_paths, test_paths):
    for step in (4, 1):
        start_time = time.process_time()
        leaks = find_leaks(train=train_paths[::step], test=test_paths[::step])
        print(f"{name}, 1/{step} of it: {len(leaks)} false alarms, {time.process_time() - start_time:.1f} CPU s")
    source_paths = train_paths[:: len(train_paths) // COPY_COUNT][:COPY_COUNT]
    with tempfile.TemporaryDirectory() as directory:
        copy_paths = {
            alteration: [write_copy(path, Path(directory, f"{index}-{path.stem}"), alteration) for path in source_paths]
            for index, alteration in enumerate([TRIMMED, *CODECS])
        }
        leaks = find_leaks(train=train_paths, test=[path for paths in copy_paths.values() for path in paths])
    for alteration, paths in copy_paths.items():
        found_count = sum(leak.startswith(tuple(map(str, paths))) for leak in leaks)
        print(f"{name}, {alteration}: {found_count} of {COPY_COUNT} copies found")


def main(data_dir):
    takes = {path: int(path.stem.rpartition("_")[2]) for path in sorted(data_dir.glob("fsdd/recordings/*.wav"))}
    measure_corpus("FSDD", [path for path in takes if takes[path] >= 15], [path for path in takes if takes[path] < 15])
    an4_paths = sorted(data_dir.glob("an4/wav/**/*.wav"))
    measure_corpus("AN4", an4_paths[::2], an4_paths[1::2])  # Each speaker is in both halves.
    for name, sources in NOISES.items():
        samples = np.concatenate([read_audio(data_dir / source.relative_path, RATE) for source in sources])
        print(f"{name}: {measure_shared_seconds(samples[60 * RATE :], samples[: 60 * RATE], RATE):.1f} s shared")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
