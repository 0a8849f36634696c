"""The scope of a comparison: which method is compared with which, and in which conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from noisetrack._common.arrays import Array
from noisetrack._common.formatting import format_count, format_list
from noisetrack.conditions.labels import CLEAN, normalize_snr
from noisetrack.errors import InputError, suggest_name
from noisetrack.scoring.runs import Run
from noisetrack.scoring.utterance_groups import group_utterances
from noisetrack.text.files import normalize_label

DEFAULT_BASELINE = "cmn"
_CONDITION_GROUPINGS = ("noise", "snr", "condition")

type ConditionKey = tuple[str, str]
"""A noise and an SNR."""


class SelectedMethod(NamedTuple):
    run_index: int
    name: str


type References = dict[SelectedMethod, SelectedMethod | None]
"""The method that each method is compared with. A baseline is its own reference."""


class ConditionGroup(NamedTuple):
    """The conditions, and optionally the utterances, that one ranking averages over."""

    name: str
    conditions: list[ConditionKey]
    utterance_indices: list[Array] | None = None
    """For each run. None selects all utterances."""


@dataclass(frozen=True)
class Selection:
    references: References
    baseline: SelectedMethod | None
    """None if the methods have different references."""
    is_ranked: bool
    """False if each method is compared with the method of the same name in the first run."""
    upper_bounds: set[SelectedMethod]
    conditions: list[ConditionKey]
    groups: list[ConditionGroup]
    display_names: dict[str, str]
    warnings: list[str]


def select_comparisons(
    runs: Sequence[Run],
    *,
    baseline: str | None = None,
    methods: Sequence[str] = (),
    noises: Sequence[str] = (),
    snrs: Sequence[str] = (),
    group_by: str | None = None,
) -> Selection:
    """Resolve the options of `noisetrack compare` against `runs`. An empty filter selects everything."""
    display_names = {key: name for run in reversed(runs) for key, name in run.table.display_names.items()}
    keys = [key for run in runs for key in run.table.entries]
    known_methods, known_noises, known_snrs = zip(*keys, strict=True)
    methods = [_resolve_name("--method", method, known_methods) for method in methods]
    noises = [_resolve_name("--noise", noise, known_noises) for noise in noises]
    snrs = [_resolve_snr(snr, known_snrs) for snr in snrs]
    warnings: list[str] = []

    all_methods = [SelectedMethod(index, name) for index, run in enumerate(runs) for name in run.table.methods]
    upper_bounds = {method for method in all_methods if method.name in runs[method.run_index].table.upper_bounds}
    selected_methods = [method for method in all_methods if not methods or method.name in methods]
    is_ranked = baseline is not None or len(runs) == 1
    references: References
    if is_ranked:
        default_baseline = _select_baseline(baseline, all_methods, upper_bounds)
        if baseline is None and DEFAULT_BASELINE not in known_methods:
            references = _match_bare_recognizers(runs[0], selected_methods, default_baseline)
        else:
            references = dict.fromkeys([default_baseline, *selected_methods], default_baseline)
    else:
        references = _match_methods_by_name(runs, selected_methods, warnings)
    baselines = set(references.values())
    common_baseline = baselines.pop() if is_ranked and len(baselines) == 1 else None

    # Clean speech is averaged with noisy speech only on request.
    is_clean_separate = group_by in _CONDITION_GROUPINGS or set(known_noises) == {CLEAN}
    includes_clean = CLEAN in noises or (is_clean_separate and not noises and not snrs)

    def is_requested(noise: str, snr: str) -> bool:
        if noise == CLEAN:
            return includes_clean
        return (not noises or noise in noises) and (not snrs or snr in snrs)

    requested_conditions = dict.fromkeys(
        (noise, snr)
        for run_index, run in enumerate(runs)
        for method, noise, snr in run.table.entries
        if (run_index, method) in references and is_requested(noise, snr)
    )
    conditions = _find_shared_conditions(runs, list(references), list(requested_conditions), warnings)
    if group_by is None or group_by in _CONDITION_GROUPINGS:
        groups = _group_conditions(conditions, group_by, display_names)
    else:
        indices_by_label = group_utterances(runs, group_by, warnings)
        groups = [ConditionGroup(label, conditions, indices) for label, indices in indices_by_label.items()]
    return Selection(
        references=references,
        baseline=common_baseline,
        is_ranked=is_ranked,
        upper_bounds=upper_bounds,
        conditions=conditions,
        groups=groups,
        display_names=display_names,
        warnings=warnings,
    )


def format_conditions(conditions: Sequence[ConditionKey], display_names: dict[str, str]) -> str:
    """Return text such as 'clean speech; hum, hiss at 0, 5 dB'."""
    noises_by_snrs: dict[str, list[str]] = {}
    for noise in dict.fromkeys(noise for noise, _ in conditions):
        snrs = ", ".join(snr for other_noise, snr in conditions if other_noise == noise)
        noises_by_snrs.setdefault(snrs, []).append(display_names.get(noise, noise))
    return "; ".join(
        f"{', '.join(noises)} at {snrs} dB"
        if snrs
        else ", ".join("clean speech" if noise.lower() == CLEAN else noise for noise in noises)
        for snrs, noises in noises_by_snrs.items()
    )


def _resolve_name(option: str, value: str, known_names: Sequence[str]) -> str:
    name = normalize_label(value).lower()
    if name not in known_names:
        suggestion = suggest_name(value, dict.fromkeys(known_names))
        raise InputError(f"{option} '{value}' is in none of the results. {suggestion}")
    return name


def _resolve_snr(value: str, known_snrs: Sequence[str]) -> str:
    snr = normalize_snr(value)
    if snr is None or snr not in known_snrs:
        choices = ", ".join(sorted(set(known_snrs) - {""}, key=float)) or "none"
        raise InputError(f"--snr '{value}' is in none of the results. They have {choices}; or try --noise clean.")
    return snr


def _select_baseline(
    requested_name: str | None, methods: Sequence[SelectedMethod], upper_bounds: set[SelectedMethod]
) -> SelectedMethod:
    """Return the first method named `requested_name`. The default is cmn, or else the first that is no upper bound."""
    if requested_name is None:
        return min(methods, key=lambda method: (method in upper_bounds, method.name != DEFAULT_BASELINE))
    name = _resolve_name("--baseline", requested_name, [method.name for method in methods])
    return next(method for method in methods if method.name == name)


def _match_bare_recognizers(run: Run, methods: list[SelectedMethod], default_baseline: SelectedMethod) -> References:
    """Compare a recognizer behind an enhancer with itself without one, and any other method with `default_baseline`."""
    bare_names = {
        name: traits.bare_recognizer
        for name, traits in run.table.traits.items()
        if traits.bare_recognizer in run.table.methods
    }
    bare_names |= {name: name for name in bare_names.values()}
    references: References = {}
    for method in methods:
        reference = SelectedMethod(0, bare_names.get(method.name, default_baseline.name))
        references[reference] = reference
        references[method] = reference
    return references


def _match_methods_by_name(runs: Sequence[Run], methods: list[SelectedMethod], warnings: list[str]) -> References:
    """Compare each method with the method of the same name in the first run."""
    first_run = runs[0].name
    first_names = dict.fromkeys(method.name for method in methods if method.run_index == 0)
    later_names = dict.fromkeys(method.name for method in methods if method.run_index > 0)
    if not first_names.keys() & later_names.keys():
        raise InputError(
            f"{first_run} shares no selected method with the other runs. Name a --baseline to compare them all with."
        )
    if omitted_names := [name for name in first_names if name not in later_names]:
        warnings.append(f"Omitted, as only {first_run} has them: {format_list(omitted_names)}.")
    if new_names := [name for name in later_names if name not in first_names]:
        warnings.append(f"{first_run} lacks {format_list(new_names)}. Name a --baseline to test every method against.")
    return {
        method: SelectedMethod(0, method.name) if method.name in first_names else None
        for method in methods
        if method.name in later_names
    }


def _find_shared_conditions(
    runs: Sequence[Run], methods: list[SelectedMethod], requested: list[ConditionKey], warnings: list[str]
) -> list[ConditionKey]:
    """Return the `requested` conditions that all `methods` have: means over different conditions are not comparable."""
    if not requested:
        raise InputError("No condition has both a selected noise and a selected SNR. Change --noise or --snr.")
    excluded_conditions: set[ConditionKey] = set()
    reasons = []
    for run_index, run in enumerate(runs):
        names = [method.name for method in methods if method.run_index == run_index]
        missing_keys = [(name, key) for key in requested for name in names if (name, *key) not in run.table.entries]
        if not missing_keys:
            continue
        incomplete_names = dict.fromkeys(name for name, _ in missing_keys)
        missing_conditions = list(dict.fromkeys(key for _, key in missing_keys))
        subject = run.name if len(incomplete_names) == len(names) else f"{format_list(incomplete_names)} in {run.name}"
        reasons.append(f"{subject} lacks {format_conditions(missing_conditions, run.table.display_names)}")
        excluded_conditions.update(missing_conditions)

    conditions = [condition for condition in requested if condition not in excluded_conditions]
    reason = ", and ".join(reasons)
    if not conditions:
        raise InputError(
            f"No condition is shared: {reason}. Give the studies a noise and an SNR in common, or try --noise clean."
        )
    if reasons:
        warnings.append(f"Compared on {format_count(len(conditions), 'shared condition')} only: {reason}.")
    noises = [noise for noise, _ in conditions]
    return sorted(conditions, key=lambda condition: (noises.index(condition[0]), float(condition[1] or 0)))


def _group_conditions(
    conditions: list[ConditionKey], group_by: str | None, display_names: dict[str, str]
) -> list[ConditionGroup]:
    if group_by == "snr":
        conditions = sorted(conditions, key=lambda condition: float(condition[1] or "inf"))
    groups: dict[str, list[ConditionKey]] = {}
    for noise, snr in conditions:
        group_names = {
            None: "",
            "noise": display_names[noise],
            "snr": snr or display_names[noise],
            "condition": f"{display_names[noise]}/{snr}".rstrip("/"),
        }
        groups.setdefault(group_names[group_by], []).append((noise, snr))
    return [ConditionGroup(name, group_conditions) for name, group_conditions in groups.items()]
