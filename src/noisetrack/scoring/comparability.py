"""Whether a difference between two runs can be attributed to their methods."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from noisetrack.conditions.signature import is_same_audio
from noisetrack.scoring.runs import Run
from noisetrack.scoring.selection import ConditionKey, SelectedMethod, format_conditions


class Mismatch(NamedTuple):
    """Why two methods get no paired test and no better or worse verdict."""

    verdict: Literal["confounded", "unverified"]
    message: str


def find_mismatch(
    runs: Sequence[Run], method: SelectedMethod, reference: SelectedMethod, conditions: Sequence[ConditionKey]
) -> Mismatch | None:
    """Return None if both methods had the same utterances, audio and scoring in all `conditions`."""
    run = runs[method.run_index]
    reference_run = runs[reference.run_index]
    if run is reference_run or run.path.samefile(reference_run.path):
        return None
    run_names = f"{reference_run.name} and {run.name}"

    def create_confounded(difference: str, remedy: str) -> Mismatch:
        consequence = "They cannot be paired, and get no verdict: the methods may not be the cause of a change."
        return Mismatch("confounded", f"{run_names} {difference}. {consequence} {remedy}")

    def create_unverified(reason: str) -> Mismatch:
        return Mismatch(
            "unverified",
            f"{run_names} cannot be paired, and get no verdict: their audio and scoring may differ, because {reason}.",
        )

    results = run.results
    reference_results = reference_run.results
    if results is None or reference_results is None:
        return create_unverified(reference_run.missing_results_reason or run.missing_results_reason)
    if results.scoring and reference_results.scoring and results.scoring != reference_results.scoring:
        return create_confounded(
            f"were scored differently ({reference_results.scoring}; {results.scoring})",
            "Give both studies the same scoring.",
        )

    unrecorded_names = [
        name
        for name, stored in ((reference_run.name, reference_results), (run.name, results))
        if not (stored.scoring and stored.audio_signatures)
    ]
    # Digests are compared only between results of the same format.
    has_other_digest = len(unrecorded_names) != 1 and results.test_set_digest != reference_results.test_set_digest
    if has_other_digest or not np.array_equal(results.word_counts, reference_results.word_counts):
        sizes = f"{len(reference_results.word_counts)} and {len(results.word_counts)} utterances"
        return create_confounded(
            f"have different test sets ({sizes})",
            "Run the methods in one study.",
        )
    if unrecorded_names:
        return create_unverified(
            f"these are not recorded in {' or '.join(unrecorded_names)}. Run the studies again to record them"
        )

    differing_conditions = [
        condition
        for condition in conditions
        if not is_same_audio(
            results.audio_signatures[run.result_keys[method.name, *condition]],
            reference_results.audio_signatures[reference_run.result_keys[reference.name, *condition]],
        )
    ]
    if not differing_conditions:
        return None
    if len(differing_conditions) < len(conditions):
        remedy = "Select the other conditions with --noise, --snr or --by condition."
    else:
        remedy = "Give both studies the same noise recordings, channel and seed."
    return create_confounded(
        f"have different audio in {format_conditions(differing_conditions, run.table.display_names)}", remedy
    )
