"""Read a finished study through its systems.json, in any format version."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from noisetrack._common.arrays import Array, Waveform
from noisetrack._common.digests import digest_file
from noisetrack._common.storage import FORMAT_VERSION
from noisetrack.conditions.condition import Calibration, Condition
from noisetrack.conditions.labels import NO_SNR
from noisetrack.config.pipelines import build_pipeline
from noisetrack.config.pretrained import build_enhancer, build_recognizer
from noisetrack.enhancement.enhancer_config import EnhancerConfig
from noisetrack.errors import InputError, resolve_name_case
from noisetrack.features.spectrum import FrontEnd
from noisetrack.jobs.condition_audio import StoredCondition
from noisetrack.jobs.method_setup import MethodSetup
from noisetrack.jobs.migrations import migrate_stages
from noisetrack.pipeline.pipeline_config import PipelineConfig
from noisetrack.recognizers.enhanced import EnhancedConfig
from noisetrack.recognizers.interface import Recognizer, RecognizerConfig
from noisetrack.stages import StageContext


class StoredStudy:
    def __init__(self, directory: Path) -> None:
        path = directory / "systems.json"
        try:
            listing = json.loads(path.read_bytes())
            version = listing["format_version"]
        except OSError, ValueError, LookupError, TypeError:
            raise InputError(f"{path} is missing or damaged. Give results/STUDY, after running that study.") from None
        if version > FORMAT_VERSION:
            raise InputError(f"{path} has format version {version}, from a newer noisetrack. Upgrade to open it.")
        self.directory = directory
        self.front_end = FrontEnd(**listing["front_end"] | {"band": tuple(listing["front_end"]["band"])})
        self.seed: int = listing["seed"]
        self.methods: dict[str, Any] = listing["methods"]
        """Each loadable method's `stages`, and its files for each of its `noises`."""
        self.enhancers: dict[str, str] = listing.get("enhancers", {})
        """The enhancer's name for each method that is behind one."""
        self._listing = listing

    @property
    def conditions(self) -> list[StoredCondition]:
        is_verbatim = self._listing.get("is_verbatim")
        calibration = Calibration(self.front_end.rate, self.front_end.band, self.seed) if is_verbatim else None
        return [
            self._locate_set(
                Condition(noise, None if snr == NO_SNR else float(snr), deferred_calibration=calibration), files
            )
            for noise, by_snr in self._listing["sets"].items()
            for snr, files in by_snr.items()
        ]

    @property
    def training_set(self) -> StoredCondition:
        if self._listing["training"] is None:
            raise InputError(
                f"{self.directory} has no training set apart from its test set. "
                "Export features from a study that trains GMM-HMMs without 'folds'."
            )
        return self._locate_set(Condition(), self._listing["training"])

    def _locate_set(self, condition: Condition, files: dict[str, Any]) -> StoredCondition:
        noises = tuple(self.directory / name for name in files["noises"])
        mixtures = self.directory / files["placements"] if files["placements"] else None
        return StoredCondition(condition, self._listing["split"], self.directory / files["speech"], noises, mixtures)

    def read_profile_range(self, noise: str) -> Array | None:
        """Return the (2, 3) extremes of `measure_profile` in the noise's test audio. Version 1 did not store them."""
        stored_range = self._listing.get("profile_ranges", {}).get(noise.lower())
        return None if stored_range is None else np.array(stored_range)

    def check_files(self, names: Iterable[str] | None = None) -> None:
        """A dev run and a test run share files, so one can replace what the other listed. By default, check all."""
        for name in self._listing["digests"] if names is None else names:
            if digest_file(path := self.directory / name) != self._listing["digests"][name]:
                raise InputError(f"{path} is missing or has changed since the study ran. Run the study again.")

    def is_pretrained(self, method: str) -> bool:
        return "pretrained" in self.methods[self._resolve_method(method)]["stages"]

    def load_recognizer(self, method: str, noise: str) -> tuple[Recognizer, StageContext]:
        """Return the method as the study trained and tuned it for `noise`."""
        method = self._resolve_method(method)
        entry = self._get_entry(method, noise)
        stages = entry["stages"]
        config: RecognizerConfig
        if self.is_pretrained(method):
            directory = self._get_code_directory("pretrained")
            recognizer = build_recognizer(stages["pretrained"], study_directory=directory, config_key=method)
            config = EnhancedConfig(recognizer, self._build_enhancer(method, stages))
        else:
            directory = self._get_code_directory("methods")
            config = build_pipeline(migrate_stages(stages), study_directory=directory, config_key=method)
        self._check_code(method, is_unchanged=config.code_digests == entry.get("code_digests", config.code_digests))
        context = self._load_context(config, entry)
        return config.prepare(context, entry["weights"]), context

    def load_enhancer(self, method: str, noise: str, *, is_tuned: bool) -> Callable[[Waveform], Waveform]:
        """Return the method's enhancer for `noise`. Unless `is_tuned`, `input_weight: auto` mixes no input back."""
        entry = self._get_entry(method, noise)
        enhancer = self._build_enhancer(method, entry["stages"])
        assert enhancer
        self._check_code(method, is_unchanged=set(enhancer.code_digests) <= set(entry["code_digests"]))
        fixed_weight = enhancer.input_weight or 0
        weight = entry["weights"].get("input_weight", fixed_weight) if is_tuned else fixed_weight
        return enhancer.prepare(self._load_context(PipelineConfig(), entry), input_weight=weight)

    def _resolve_method(self, method: str) -> str:
        return resolve_name_case(self.methods, method, f"{self.directory} has no method")

    def _get_entry(self, method: str, noise: str) -> dict[str, Any]:
        """A tuned setting may differ by noise, so the noise's keys replace the method's."""
        entry = self.methods[method]
        return entry | entry["noises"][resolve_name_case(entry["noises"], noise, f"{self.directory} has no noise")]

    def _get_code_directory(self, key: str) -> Path:
        """Version 1 gave absolute paths to users' files, and no digests of them."""
        name = self._listing.get("code_directories", {}).get(key, self._listing.get("study_directory", ""))
        return (self.directory / name).resolve()

    def _build_enhancer(self, method: str, stages: dict[str, Any]) -> EnhancerConfig | None:
        if "enhancer" not in stages:
            return None
        directory = self._get_code_directory("enhancers")
        return build_enhancer(stages["enhancer"], study_directory=directory, config_key=method)

    def _check_code(self, method: str, *, is_unchanged: bool) -> None:
        if not is_unchanged:
            raise InputError(
                f"{method}: its code, or a file that the code names, has changed since {self.directory} was made. "
                "Run the study again."
            )

    def _load_context(self, config: RecognizerConfig, entry: dict[str, Any]) -> StageContext:
        self.check_files([*entry["samples"], *entry["lessons"]])
        setup = MethodSetup(config, self.front_end, self.seed, self._listing["split"], tuple(entry["seconds"]))
        noise_samples = [self.directory / name for name in entry["samples"]]
        return setup.load_context(noise_samples, [self.directory / name for name in entry["lessons"]])
