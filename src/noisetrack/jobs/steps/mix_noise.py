"""Make the test audio of a condition: draw the room and the noise of each utterance, and apply the degradations."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from noisetrack._common.arrays import Waveform
from noisetrack._common.seeding import create_rng
from noisetrack._common.storage import save_arrays
from noisetrack.conditions.audio_profile import measure_profile
from noisetrack.conditions.condition import Condition
from noisetrack.conditions.level import compute_active_level
from noisetrack.conditions.mixing import Mixer, Placement
from noisetrack.conditions.quantization import round_to_int16_grid
from noisetrack.conditions.rooms import apply_room, choose_room_index
from noisetrack.conditions.signature import AudioSignature
from noisetrack.data.noise_parts import Split
from noisetrack.data.room_files import list_room_files, read_room_response
from noisetrack.data.speech import SpeechSet
from noisetrack.jobs.condition_audio import load_noise


def mix_noise(
    *,
    speech: Path,
    noises: Sequence[Path],
    downloads: Sequence[Path] = (),
    mixtures: Path,
    condition: Condition,
    split: Split,
    seed: int,
    rate: int,
) -> None:
    """Store (utterances, noises) offsets in samples and gains, the audio's signature and profiles, and costly audio."""
    utterances = SpeechSet(speech)
    noise_samples = [load_noise(path).get_mixing_samples(split) for path in noises]
    mixers = [Mixer(samples) for samples in noise_samples]
    room_paths = list_room_files(condition.room.path, split) if condition.room else []
    read_response = lru_cache(maxsize=100)(partial(read_room_response, rate=rate))

    def create_mixture(index: int) -> tuple[Waveform, list[Placement]]:
        utterance_id = utterances.ids[index]
        samples = utterances.read_samples(index)
        level = utterances.levels[index]
        if room_paths:
            room_path = room_paths[choose_room_index(len(room_paths), seed=seed, utterance_id=utterance_id)]
            samples = apply_room(samples, read_response(room_path), rate)
            level = compute_active_level(samples, rate) if utterances.transcripts[index] else level
        rng = create_rng(seed, "mixture", utterance_id, condition.snr)
        placements = condition.draw_placements(mixers, length=len(samples), speech_level=level, rng=rng)
        mixture = condition.apply(samples, noise_samples, placements)
        return condition.degrade(mixture, rate, seed=seed, utterance_id=utterance_id), placements

    def generate_arrays() -> Iterator[tuple[str, Any]]:
        signature = AudioSignature()
        profiles = []
        rows = []
        for index in range(len(utterances)):
            mixture, placements = create_mixture(index)
            if condition.is_costly:
                yield f"samples_{index}", mixture
            samples, _ = round_to_int16_grid(mixture)
            signature.add_utterance(samples)
            profiles.append(measure_profile(samples, rate))
            rows.append(placements)
        yield "offsets", [[placement.offset for placement in row] for row in rows]
        yield "gains", [[placement.gain for placement in row] for row in rows]
        yield "signature", str(signature)
        yield "profile_range", [np.min(profiles, axis=0), np.max(profiles, axis=0)]

    save_arrays(mixtures, generate_arrays())
