"""Load a study from its files, and validate it as a whole before any job starts."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from noisetrack.config.catalogue import MethodCatalogue
from noisetrack.config.checks import check_study
from noisetrack.config.ineffective_settings import check_settings_take_effect
from noisetrack.config.method import Method, RecognizerMethod
from noisetrack.config.pretrained import resolve_pretrained
from noisetrack.config.schema import NoiseSettings, ScoringSettings, StudySettings
from noisetrack.config.study import Study
from noisetrack.config.validation import format_errors, normalize_key
from noisetrack.config.yaml_files import read_study_file
from noisetrack.data.audio import probe_duration
from noisetrack.data.custom_corpus import CustomCorpus, read_corpus
from noisetrack.data.noise_files import MIN_TEST_SECONDS
from noisetrack.data.sources import NOISES
from noisetrack.errors import InputError, suggest_name
from noisetrack.text.normalizers import TextNormalizer, read_equivalents

_PRETRAINED_RATE = 16000
_LOWEST_FREQUENCY_HZ = 20


def load_study(paths: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> Study:
    """Later files replace the keys of earlier ones, and `overrides` replace those of all files."""
    layers = [(read_study_file(path), path.absolute().parent, str(path)) for path in paths]
    layers.append((dict(overrides or {}), Path.cwd(), "--config"))
    values: dict[str, Any] = {}
    study_directory = paths[0].absolute().parent
    directories = dict.fromkeys(["methods", "pretrained", "enhancers"], study_directory)
    raw_values = {normalize_key(key): value for raw, _, _ in layers for key, value in raw.items() if value is not None}
    has_pretrained = bool(raw_values.get("pretrained"))
    if has_pretrained:
        values = _validate_layer(_widen_front_end({"methods": [], "front_end": {}}), study_directory, "")
    for raw_settings, directory, origin in layers:
        layer = _validate_layer(_widen_front_end(raw_settings) if has_pretrained else raw_settings, directory, origin)
        values |= layer
        directories |= dict.fromkeys(directories.keys() & layer.keys(), directory)
    try:
        return _resolve_study(StudySettings().model_copy(update=values), paths[0], directories)
    except InputError as error:
        raise InputError(f"{paths[-1]}: {error}") from error.__cause__


def _widen_front_end(raw_settings: Mapping[str, Any]) -> dict[str, Any]:
    """Give `front_end`, if it is there, the defaults for pretrained recognizers: 16 kHz and the full band."""
    settings = dict(raw_settings)
    for key, front_end in raw_settings.items():
        if normalize_key(key) == "front_end" and isinstance(front_end, Mapping):
            given = {normalize_key(name): value for name, value in front_end.items()}
            with suppress(TypeError, ValueError):  # The validation reports it.
                rate = given.get("rate", _PRETRAINED_RATE)
                settings[key] = {"rate": rate, "band": [_LOWEST_FREQUENCY_HZ, float(rate) / 2]} | given
    return settings


def _validate_layer(raw_settings: Mapping[str, Any], directory: Path, origin: str) -> dict[str, Any]:
    """Return the keys that one file gives, with its paths made absolute."""
    given_settings = {key: value for key, value in raw_settings.items() if value is not None}
    try:
        layer = StudySettings.model_validate(given_settings, context={"directory": directory})
    except ValidationError as error:
        raise InputError("\n".join(f"{origin}: {line}" for line in format_errors(error))) from None
    return {key: value for key, value in layer if key in layer.model_fields_set}


def _resolve_study(settings: StudySettings, path: Path, directories: Mapping[str, Path]) -> Study:
    normalizer = _build_normalizer(settings.scoring)
    pretrained = resolve_pretrained(
        settings.pretrained, settings.enhancers, directories=directories, language=settings.scoring.language
    )
    catalogue = MethodCatalogue(settings, directories["methods"], pretrained)
    methods = catalogue.resolve_methods(settings.methods)
    study = Study(
        name=_resolve_name(settings, path),
        path=path,
        directory=directories["methods"],
        code_directories={key: directories[key] for key in ("pretrained", "enhancers")},
        settings=settings,
        noises=_resolve_noises(settings),
        methods=methods,
        normalizer=normalizer,
        corpus=_read_custom_corpus(settings, normalizer, needs_dev=settings.split == "dev" or _is_any_tuned(methods)),
    )
    check_study(study)
    check_settings_take_effect(study, catalogue.custom_entries.values())
    return study


def _resolve_name(settings: StudySettings, path: Path) -> str:
    name = settings.study or path.stem
    if name.lower() == "published" or set(name) & set("{}") or name.startswith("."):
        raise InputError(f"study: '{name}' is reserved or cannot name a directory. Add a line such as 'study: mine'.")
    return name


def _resolve_noises(settings: StudySettings) -> dict[str, NoiseSettings]:
    lower_names = [noise.name.lower() for noise in settings.noises]
    noises = {name: NoiseSettings(name=name) for name in NOISES if name not in lower_names}
    noises |= {noise.name: noise for noise in settings.noises if noise.adds_noise}
    if settings.pretrained:
        noises = {name: _shorten_training_part(noise) for name, noise in noises.items()}
    for noise in settings.noises:
        if lower_names.count(noise.name.lower()) > 1:
            raise InputError(f"noises.{noise.name}: the name is given twice. Rename or remove one.")
        for key, name, choices in (("learn_from", noise.learn_from, [*noises, "none"]), ("then", noise.then, noises)):
            if name and name not in choices:
                raise InputError(f"noises.{noise.name}.{key}: unknown noise '{name}'. {suggest_name(name, choices)}")
    return noises


def _shorten_training_part(noise: NoiseSettings) -> NoiseSettings:
    """Pretrained recognizers learn no noise, so a recording too short for the default `train_seconds` is halved."""
    if not noise.files or "train_seconds" in noise.model_fields_set:
        return noise
    seconds = sum(map(probe_duration, noise.files))
    if seconds >= noise.train_seconds + MIN_TEST_SECONDS:
        return noise
    return noise.model_copy(update={"train_seconds": max(int(min(seconds / 2, seconds - MIN_TEST_SECONDS)), 3)})


def _is_any_tuned(methods: Mapping[str, Method]) -> bool:
    members = (member for method in methods.values() for member in method.list_with_members())
    return any(member.config.is_tuned for member in members if isinstance(member, RecognizerMethod))


def _build_normalizer(scoring: ScoringSettings) -> TextNormalizer:
    equivalents = read_equivalents(scoring.equivalents) if scoring.equivalents else ()
    try:
        return TextNormalizer(scoring.normalizer, scoring.language, scoring.unit, equivalents)
    except ValueError as error:
        raise InputError(f"scoring: {error}") from None


def _read_custom_corpus(settings: StudySettings, normalizer: TextNormalizer, *, needs_dev: bool) -> CustomCorpus | None:
    corpus = settings.corpus
    if isinstance(corpus, str):
        return None
    if corpus.train is None and (settings.folds or corpus.lexicon or corpus.language_model):
        raise InputError("corpus: folds, lexicon and language_model require 'train'. Add it, or remove them.")
    lists = {"train": corpus.train, "dev": corpus.dev, "test": corpus.test}
    custom_corpus = read_corpus(
        {part: path for part, path in lists.items() if path},
        lexicon=corpus.lexicon,
        language_model=corpus.language_model,
        normalizer=normalizer,
        needs_dev=needs_dev or bool(settings.folds),
        cross_validated=bool(settings.folds),
    )
    if not (corpus.train or corpus.dev) and (dev_entries := custom_corpus.parts.get("dev")):
        total_count = len(dev_entries) + len(custom_corpus.parts["test"])
        custom_corpus.notices.append(
            f"{len(dev_entries)} of the {total_count} recordings are held out as dev, for tuning, and are not tested. "
            "To test all, give the corpus a 'dev' list, or give each enhancer a fixed input_weight."
        )
    return custom_corpus
