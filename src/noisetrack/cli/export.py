"""`noisetrack export`: a study's noisy sets, for outside recognizers. docs/export.md has the layout."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

lazy import numpy as np
lazy from threadpoolctl import threadpool_limits
lazy from tqdm import tqdm

from noisetrack._common.formatting import format_count
from noisetrack.cli.options import Subparsers, add_command, add_list_option
from noisetrack.conditions.labels import normalize_snr
from noisetrack.errors import InputError, resolve_name_case
lazy from noisetrack._common.arrays import Waveform
lazy from noisetrack.cli.exported_set import ExportedSet
lazy from noisetrack.config.pretrained import SHIPPED_ENHANCERS, build_enhancer
lazy from noisetrack.jobs.condition_audio import StoredCondition
lazy from noisetrack.jobs.stored_study import StoredStudy
lazy from noisetrack.pipeline.pipeline import Pipeline
lazy from noisetrack.stages import StageContext

_TRAINING_DIRECTORY = "_train"
"""No noise can have this name."""


def add_parser(commands: Subparsers) -> None:
    parser = add_command(
        commands,
        "export",
        "Write a study's noisy sets as audio and Kaldi directories, and its methods' features",
        "results/paper sets",
        "results/paper sets --noise traffic --snr 0 5 --features pf-ar1",
        "results/calls sets --enhancer denoise whisper-base+denoise",
    )
    parser.add_argument("results", metavar="RESULTS", type=Path, help="a finished study's directory")
    parser.add_argument("target", metavar="OUT", type=Path, help="the directory to write")
    add_list_option(parser, "--noise", "NAME", "only these noises")
    add_list_option(parser, "--snr", "DB", "only these SNRs")
    add_list_option(parser, "--features", "METHOD", "also write these methods' features")
    add_list_option(parser, "--enhancer", "NAME", "also write the audio behind these enhancers, or RECOGNIZER+ENHANCER")


def run_command(
    *, results: Path, target: Path, noise: list[str], snr: list[str], features: list[str], enhancer: list[str]
) -> None:
    study = StoredStudy(results)
    study.check_files()
    problem = f"--features: votes, outside recognizers and upper bounds have none, and {results} has no other method"
    methods = list(dict.fromkeys(resolve_name_case(study.methods, name, problem) for name in features))
    if pretrained_methods := list(filter(study.is_pretrained, methods)):
        raise InputError(
            f"--features: {pretrained_methods[0]} is pretrained, and has none. Use --enhancer for its audio."
        )
    enhancer_names = _resolve_enhancers(study, enhancer)
    sets = {stored.condition.directory: stored for stored in _select_conditions(study, noises=noise, snrs=snr)}
    if methods:  # Features serve only a model that is trained on the same kind.
        sets[_TRAINING_DIRECTORY] = study.training_set

    gains_db = []
    renames_speakers = False
    with _stage_directory(target) as staging_directory, threadpool_limits(1):

        def open_set(stored: StoredCondition, name: str) -> ExportedSet:
            return ExportedSet(
                stored.open(),
                rate=study.front_end.rate,
                directory=staging_directory / name,
                final_directory=target.resolve() / name,
            )

        for name, stored in tqdm(sets.items(), unit="set", delay=1):
            exported = open_set(stored, name)
            gains_db += exported.write_audio()
            renames_speakers |= exported.renames_speakers
            for enhancer_name in enhancer_names if name != _TRAINING_DIRECTORY else ():
                enhance = _load_enhancer(study, enhancer_name, stored.condition.name)
                gains_db += open_set(stored, f"{name}/enhanced/{enhancer_name}").write_audio(enhance)
            for method in methods:
                pipeline, _ = study.load_recognizer(method, stored.condition.name)
                assert isinstance(pipeline, Pipeline)
                exported.write_features(method, pipeline)
    print(f"Wrote {format_count(len(gains_db), 'recording')} in {format_count(len(sets), 'set')} to {target}.")
    for notice in _list_notices(study, methods, gains_db, renames_speakers=renames_speakers):
        print(f"noisetrack: {notice}", file=sys.stderr)


def _resolve_enhancers(study: StoredStudy, names: Sequence[str]) -> list[str]:
    """A name is an entry under the study's `enhancers`, a method behind one, or a shipped enhancer."""
    choices = dict.fromkeys([*study.enhancers.values(), *study.enhancers, *SHIPPED_ENHANCERS]) if names else {}
    problem = f"--enhancer: {study.directory} has no enhancer"
    return list(dict.fromkeys(resolve_name_case(choices, name, problem) for name in names))


def _load_enhancer(study: StoredStudy, name: str, noise: str) -> Callable[[Waveform], Waveform]:
    if name in study.enhancers:
        return study.load_enhancer(name, noise, is_tuned=True)
    if methods := [method for method, enhancer in study.enhancers.items() if enhancer == name]:
        return study.load_enhancer(methods[0], noise, is_tuned=False)
    config = build_enhancer({"algorithm": name}, study_directory=study.directory, config_key="--enhancer")
    return config.prepare(StageContext(study.front_end, np.zeros(0, np.float32)), input_weight=0)


def _select_conditions(study: StoredStudy, *, noises: Sequence[str], snrs: Sequence[str]) -> list[StoredCondition]:
    """A condition with no SNR, such as clean speech, is included if it is named, or if no SNR is."""
    conditions = [stored.condition for stored in study.conditions]
    known_noises = dict.fromkeys(condition.name for condition in conditions)
    known_snrs = dict.fromkeys(condition.snr_label for condition in conditions if condition.snr is not None)
    names = {resolve_name_case(known_noises, name, f"--noise: {study.directory} has no noise") for name in noises}
    for text in snrs:
        if normalize_snr(text) not in known_snrs:
            raise InputError(
                f"--snr: {study.directory} has no SNR '{text}'. "
                f"Choose from {', '.join(known_snrs)}, or give --noise clean."
            )
    snr_labels = set(map(normalize_snr, snrs))
    return [
        stored
        for stored, condition in zip(study.conditions, conditions, strict=True)
        if not names or condition.name in names
        if not snr_labels or condition.snr_label in snr_labels or (names and condition.snr is None)
    ]


@contextmanager
def _stage_directory(target: Path) -> Iterator[Path]:
    """Yield a temporary directory, whose content moves into `target` if the block succeeds."""
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(
            f"{target} is a file or holds files, and nothing is overwritten. Name a new or empty directory."
        )
    target.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="unfinished-", dir=target) as temporary_directory:
        yield Path(temporary_directory)
        for child in list(Path(temporary_directory).iterdir()):
            child.rename(target / child.name)


def _list_notices(
    study: StoredStudy, methods: Sequence[str], gains_db: Sequence[float], *, renames_speakers: bool
) -> Iterator[str]:
    if attenuated_count := sum(gain < 0 for gain in gains_db):
        yield (
            f"{attenuated_count} of the recordings would have clipped, and were attenuated by up to "
            f"{-min(gains_db):.1f} dB. Their SNR is unchanged; see gain_db in manifest.csv."
        )
    if renames_speakers:
        yield (
            "Kaldi requires ids that sort as their speakers do, so utt2spk numbers each run of one speaker. "
            "To keep speakers whole, start each id with its speaker."
        )
    for method in methods:
        stages = study.methods[method]["stages"]
        if stages["adapt"] or "search" in stages:
            yield f"{method} also changes the model or the search, which its features do not include."
