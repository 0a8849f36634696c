"""The shipped methods and a study's own, resolved from the entries under `methods`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationError

from noisetrack._common.files import expand_home
from noisetrack.config.compatibility import find_conflict
from noisetrack.config.inheritance import (
    DEFAULT_STAGES,
    PipelineSpec,
    inherit_pipeline,
    inherit_stage,
    join_pipelines,
)
from noisetrack.config.markers import expand_markers
from noisetrack.config.method import ImportedMethod, Method, RecognizerMethod, SweepPoint, TunedMethod, VotingMethod
from noisetrack.config.pipelines import build_pipeline, build_stage
from noisetrack.config.schema import StudySettings
from noisetrack.config.validation import Name, Section, format_errors, to_list
from noisetrack.config.yaml_files import parse_yaml
from noisetrack.custom_code.function import is_custom
from noisetrack.errors import InputError, suggest_name
from noisetrack.pipeline.pipeline_config import STAGES, PipelineConfig

_MIN_VOTERS = 3


class MethodConfig(Section):
    """One entry under `methods`."""

    name: Name
    like: Name | None = None
    summary: str = ""
    source: str = ""
    combine: Annotated[tuple[Name, ...], BeforeValidator(to_list)] = ()
    transcripts: Path | None = None
    enhance: Any = None
    compensate: Any = None
    features: Any = None
    normalize: Any = None
    map: Any = None
    train: Any = None
    adapt: Any = None
    search: Any = None

    @property
    def raw_stages(self) -> dict[str, Any]:
        """The stages that the entry gives."""
        return {stage: value for stage, value in self if stage in STAGES and stage in self.model_fields_set}


@cache
def load_shipped_methods() -> dict[str, MethodConfig]:
    entries = parse_yaml(Path(__file__).with_name("methods.yaml").read_bytes())
    return {name: MethodConfig(name=name, **entry) for name, entry in entries.items()}


class MethodCatalogue:
    """Names are looked up in lower case. Users' files are relative to `study_directory`."""

    def __init__(
        self, settings: StudySettings, study_directory: Path, pretrained: Mapping[str, Method] | None = None
    ) -> None:
        """`pretrained` has the methods of the keys `pretrained` and `enhancers`, which may be members of votes."""
        self._settings = settings
        self._pretrained = {name.lower(): method for name, method in (pretrained or {}).items()}
        self._study_directory = study_directory
        self._entries = dict(load_shipped_methods())
        self.custom_entries: dict[str, MethodConfig] = {}
        self._default_training = inherit_stage(DEFAULT_STAGES["train"], settings.recognizer, "recognizer")
        build_stage("train", self._default_training, study_directory=study_directory, config_key="recognizer")

    def resolve_methods(self, raw_entries: Sequence[Any]) -> dict[str, Method]:
        """Return the methods by name, in the order of `raw_entries`."""
        keys = [self._add_entry(raw_entry, f"methods[{index}]") for index, raw_entry in enumerate(raw_entries)]
        methods: dict[str, Method] = {}
        for method in (method for key in dict.fromkeys(keys) for method in self._resolve_entry(key, ancestors=())):
            if method.name.lower() in map(str.lower, methods):
                raise InputError(f"methods: a sweep's value gives the name '{method.name}' twice. Rename one entry.")
            methods[method.name] = method
        for key, method in self._pretrained.items():
            if key in self._entries or any(
                name.lower() == key and other is not method for name, other in methods.items()
            ):
                raise InputError(f"pretrained: '{method.name}' is the name of another method. Give it another 'name'.")
            methods[method.name] = method
        return methods

    def _add_entry(self, raw_entry: Any, config_key: str) -> str:
        try:
            entry = MethodConfig.model_validate({"name": raw_entry} if isinstance(raw_entry, str) else raw_entry)
        except ValidationError as error:
            raise InputError("\n".join(format_errors(error, config_key))) from None
        key = entry.name.lower()
        if entry.model_fields_set == {"name"}:
            return key
        if key in self.custom_entries:
            raise InputError(f"{config_key}: the name '{entry.name}' is given twice. Rename one.")
        if key in self._entries:
            raise InputError(
                f"{config_key}: '{entry.name}' is a shipped method, and tables with that name must stay comparable. "
                f"Write {{name: my-{key}, like: {key}, ...}}."
            )
        self._entries[key] = self.custom_entries[key] = entry
        return key

    def _resolve_entry(self, key: str, *, ancestors: tuple[str, ...]) -> list[Method]:
        """Return the entry's method, or one for each value of its sweep."""
        if key in self._pretrained:
            return [self._pretrained[key]]
        config_key = f"methods.{key}"
        entry = self._entries.get(key) or MethodConfig.model_construct(name=key, summary=key.replace("+", " with "))
        methods: list[Method]
        if entry.transcripts:
            if entry.like or entry.combine or entry.raw_stages:
                raise InputError(f"{config_key}: transcripts take no stages. Give only 'name' and 'transcripts'.")
            directory = self._study_directory / expand_home(entry.transcripts)
            methods = [ImportedMethod(entry.name, directory, summary="Transcripts from an outside recognizer")]
        elif entry.combine:
            methods = [self._resolve_vote(entry, _extend_ancestors(ancestors, key))]
        else:
            methods = self._resolve_sweep(entry, self._resolve_spec(key, ancestors))
        return [replace(method, summary=entry.summary or method.summary, source=entry.source) for method in methods]

    def _resolve_vote(self, entry: MethodConfig, ancestors: tuple[str, ...]) -> Method:
        members = [
            member for name in entry.combine for member in self._resolve_entry(name.lower(), ancestors=ancestors)
        ]
        if len(members) < _MIN_VOTERS or entry.like or entry.raw_stages:
            raise InputError(
                f"methods.{entry.name.lower()}.combine: list three or more methods, and no stages. "
                "Between two, every disagreement is a tie, and the vote would copy the first."
            )
        summary = f"A vote among {', '.join(member.name for member in members)}"
        return VotingMethod(entry.name, tuple(members), summary=summary)

    def _resolve_sweep(self, entry: MethodConfig, spec: PipelineSpec) -> list[Method]:
        config_key = f"methods.{entry.name.lower()}"
        summary = f"Like {entry.like}" if entry.like else ""
        methods = []
        for variant in expand_markers(spec, "sweep", config_key):
            ((setting, value),) = variant.values.items()
            method = self._resolve_tuned(f"{entry.name}-{variant.label}", variant.spec, config_key)
            point = SweepPoint(entry.name, setting, str(value))
            point_summary = f"{summary or entry.name}, with {setting.replace('.', ' ')} {value}"
            methods.append(replace(method, summary=point_summary, sweep_point=point))
        return methods or [replace(self._resolve_tuned(entry.name, spec, config_key), summary=summary)]

    def _resolve_tuned(self, name: str, spec: PipelineSpec, config_key: str) -> Method:
        """No entry's name can hold '@', so a candidate's name is free."""
        candidates = tuple(
            RecognizerMethod(
                f"{name}@{variant.label}",
                self._build_pipeline(variant.spec, config_key),
                summary=variant.summary,
            )
            for variant in expand_markers(spec, "tune", config_key)
        )
        return (
            TunedMethod(name, candidates)
            if candidates
            else RecognizerMethod(name, self._build_pipeline(spec, config_key))
        )

    def _build_pipeline(self, method_spec: PipelineSpec, config_key: str) -> PipelineConfig:
        """The study's `recognizer` and `cepstra` are defaults, which the method's own settings override."""
        spec = dict(method_spec)
        spec["train"] = self._default_training | spec.get("train", {})
        features = spec.get("features", DEFAULT_STAGES["features"])
        if self._settings.cepstra and not is_custom(features["algorithm"]):
            spec["features"] = {"cepstra": self._settings.cepstra} | features
        config = build_pipeline(spec, study_directory=self._study_directory, config_key=config_key)
        if conflict := find_conflict(config, mel_bands=self._settings.front_end.mel_bands):
            raise InputError(f"{config_key}: {conflict}")
        return config

    def _resolve_spec(self, key: str, ancestors: tuple[str, ...]) -> PipelineSpec:
        ancestors = _extend_ancestors(ancestors, key)
        if entry := self._entries.get(key):
            if entry.combine or entry.transcripts:
                kind = "a vote" if entry.combine else "an outside recognizer"
                raise InputError(f"methods.{ancestors[0]}: '{key}' is {kind}, and has no stages to build on.")
            inherited = self._resolve_spec(entry.like.lower(), ancestors) if entry.like else {}
            return inherit_pipeline(inherited, entry.raw_stages, f"methods.{key}")
        if "+" in key:
            parts = [self._resolve_spec(part, ancestors) for part in key.split("+")]
            return join_pipelines(parts, self._resolve_spec("cmn", ()), f"methods.{key}")
        config_key = f"methods.{ancestors[0]}" if len(ancestors) > 1 else "methods"
        raise InputError(f"{config_key}: unknown method '{key}'. {suggest_name(key, self._entries)}")


def _extend_ancestors(ancestors: tuple[str, ...], key: str) -> tuple[str, ...]:
    if key in ancestors:
        raise InputError(f"methods.{key}: it is built on itself ({' -> '.join([*ancestors, key])}). Break the cycle.")
    return (*ancestors, key)
