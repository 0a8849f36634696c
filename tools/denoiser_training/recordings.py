"""The recordings that the network is trained and validated on, at 16 kHz."""

import numpy as np

from noisetrack.data.audio import read_audio
from noisetrack.data.espeak import Synthesizer
from noisetrack.data.noise_clips import split_recordings
from noisetrack.data.synthetic import VOICES
from noisetrack.enhancement.mask_network import RATE_HZ

NOISE_FILES = {
    "traffic": "highway.mp3",
    "subway": "subway-station.mp3",
    "babble": "coffee-shop.ogg",
    "music": "Kevin_MacLeod_-_Vibe_Ace.ogg",
}
"""The first file of each noise. Each is longer than the 60 s that may be used."""
NOISE_TRAIN_SPAN = (0, 40)
NOISE_DEV_SPAN = (40, 60)
DEV_SPEAKER_STEP = 13


def load_recordings(data_directory):
    """Return (samples,) waveforms by source name. Nothing that a study mixes or tests is trained on."""
    speech_paths = sorted((data_directory / "librispeech/train-clean-100").glob("*.flac"))  # One for each speaker.
    dev_paths = speech_paths[DEV_SPEAKER_STEP // 2 :: DEV_SPEAKER_STEP]
    clip_recordings = split_recordings(data_directory / "esc10")
    recordings = {
        "librispeech": join_files(path for path in speech_paths if path not in dev_paths),
        "espeak": join_clips(synthesize_numbers()),
        "esc10": join_files(path for recording in clip_recordings["train"] for path in recording),
        "dev_speech": join_files(dev_paths),
        "dev_noise_esc10": join_files(recording[0] for recording in clip_recordings["dev"]),
    }
    for name, file_name in NOISE_FILES.items():
        path = data_directory / "noise" / name / file_name
        recordings[name] = join_clips([read_audio(path, RATE_HZ, span=NOISE_TRAIN_SPAN)])
        recordings[f"dev_noise_{name}"] = join_clips([read_audio(path, RATE_HZ, span=NOISE_DEV_SPAN)])
    return recordings


def join_files(paths):
    return join_clips(read_audio(path, RATE_HZ) for path in paths)


def join_clips(clips):
    """Concatenate `clips`, each without its digital silence at the ends, with a mean of 0 and an RMS of 1."""
    trimmed_clips = map(np.trim_zeros, clips)
    return np.concatenate([(clip - clip.mean()) / clip.std() for clip in trimmed_clips])


def synthesize_numbers():
    """Yield synthetic speech, whose steady pitch the network would otherwise classify as music."""
    rng = np.random.default_rng(0)
    synthesizer = Synthesizer()
    for voice in VOICES["train"].split() * 3:
        text = " ".join(map(str, rng.integers(0, 10 ** rng.integers(1, 4), 4)))
        samples = np.pad(synthesizer.speak(text, voice, RATE_HZ, rng), 3000)
        yield samples + 1e-5 * rng.standard_normal(len(samples), dtype=np.float32)
