"""Write systems.json: the files of each method and each condition, for `load` and `export`."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from noisetrack._common.arrays import Array
from noisetrack._common.digests import digest_file
from noisetrack._common.files import write_text
from noisetrack._common.storage import FORMAT_VERSION, ArrayArchive
from noisetrack.features.spectrum import FrontEnd
from noisetrack.jobs.condition_audio import StoredCondition
from noisetrack.jobs.method_setup import StoredMethod, read_tuned_values, select_best_candidate
from noisetrack.recognizers.interface import RecognizerConfig


def list_systems(
    *,
    files: Sequence[Path],
    training_speech: Sequence[Path],
    systems: Path,
    methods: Mapping[str, Mapping[str, Sequence[StoredMethod]]],
    conditions: Sequence[StoredCondition],
    study_directory: str,
    code_directories: Mapping[str, str],
    enhancers: Mapping[str, str],
    model_directories: Mapping[str, str],
    front_end: FrontEnd,
    seed: int,
    split: str,
) -> None:
    """`methods` has the candidates by name and noise. The directories are relative to the results.

    `enhancers` has the enhancer's name for each method that is behind one. `model_directories` has the path of each
    method's local pretrained model.
    """
    digests: dict[str, str] = {}

    def name_file(path: Path) -> str:
        name = Path(os.path.relpath(path, systems.parent)).as_posix()
        digests[name] = digests.get(name) or digest_file(path)
        return name

    def describe_set(speech: Path, noises: Sequence[Path] = (), mixtures: Path | None = None) -> dict[str, Any]:
        placements = name_file(mixtures) if mixtures else None
        return {"speech": name_file(speech), "noises": list(map(name_file, noises)), "placements": placements}

    def describe_config(name: str, config: RecognizerConfig) -> dict[str, Any]:
        stages = config.describe()
        if name in model_directories:
            stages["pretrained"]["model"] = model_directories[name]
        return {"stages": stages, "code_digests": config.code_digests}

    def describe_method(name: str, by_noise: Mapping[str, Sequence[StoredMethod]]) -> dict[str, Any]:
        best_candidates = {noise: select_best_candidate(candidates)[0] for noise, candidates in by_noise.items()}
        common_config = next(iter(best_candidates.values())).setup.config
        noises = {
            noise: {
                "samples": list(map(name_file, method.noise_samples)),
                "seconds": method.setup.sample_seconds,
                "lessons": list(map(name_file, method.models)),
                "weights": read_tuned_values(method.tuning),
            }
            | ({} if method.setup.config == common_config else describe_config(name, method.setup.config))
            for noise, method in best_candidates.items()
        }
        return describe_config(name, common_config) | {"noises": noises}

    sets: dict[str, dict[str, Any]] = {}
    for stored in conditions:
        by_snr = sets.setdefault(stored.condition.name, {})
        by_snr[stored.condition.snr_label] = describe_set(stored.speech, stored.noises, stored.mixtures)
    is_verbatim = any(stored.condition.deferred_calibration for stored in conditions)
    listing = {
        "format_version": FORMAT_VERSION,
        "front_end": asdict(front_end),
        "seed": seed,
        "split": split,
        "study_directory": study_directory,
        "code_directories": code_directories,
        "enhancers": enhancers,
        "is_verbatim": is_verbatim,
        "methods": {name: describe_method(name, by_noise) for name, by_noise in methods.items()},
        "sets": sets,
        "training": describe_set(training_speech[0]) if training_speech else None,
        "profile_ranges": {} if is_verbatim else _merge_profile_ranges(conditions),
        "digests": digests,
    }
    write_text(systems, json.dumps(listing, indent=1))


def _merge_profile_ranges(conditions: Sequence[StoredCondition]) -> dict[str, Any]:
    """Return each noise's lowest and highest audio profile over its SNRs, by its name in lower case."""
    profiles = defaultdict[str, list[Array]](list)
    for stored in conditions:
        assert stored.mixtures
        profiles[stored.condition.name.lower()].extend(ArrayArchive(stored.mixtures)["profile_range"])
    return {noise: [np.min(rows, axis=0).tolist(), np.max(rows, axis=0).tolist()] for noise, rows in profiles.items()}
