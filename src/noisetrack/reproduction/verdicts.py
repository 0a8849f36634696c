"""Verdicts on claims, from paired comparisons of methods."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from noisetrack._common.formatting import format_list
from noisetrack.scoring.bootstrap import MIN_UTTERANCE_COUNT, Estimate
from noisetrack.scoring.method_traits import MethodTraits
from noisetrack.scoring.results import Results

type Verdict = Literal["holds", "fails", "inconclusive", "not run"]

UNTESTABLE_PREFIX = "the study lacks"
"""Starts the evidence of an untestable claim in claims.csv."""
EQUIVALENCE_MARGIN = 1.0
"""A WER difference of at most this many points counts as no difference."""
NON_INFERIORITY_MARGIN = 3.0
"""The points of WER by which a method may exceed its baseline and still count as near it."""


class ClaimResult(NamedTuple):
    verdict: Verdict
    evidence: str
    difference: Estimate | None = None
    """The paired interval that decides a claim about WER, in points."""
    margin: float = 0
    """The claim's tolerance in points. 0 if only the sign of `difference` counts."""
    method: str = ""
    baseline: str = ""


def list_thresholds(margin: float) -> tuple[float, ...]:
    """Return the values, in points, with which a verdict compares the limits of an interval."""
    return (-margin, 0, margin)


def decide_verdict(evidence: str, *, holds: bool, fails: bool) -> ClaimResult:
    """Return the verdict 'holds' if `holds`, else 'fails' if `fails`, else 'inconclusive'."""
    if holds:
        return ClaimResult("holds", evidence)
    return ClaimResult("fails" if fails else "inconclusive", evidence)


def create_not_run_result(missing_requirement: str) -> ClaimResult:
    return ClaimResult("not run", f"{UNTESTABLE_PREFIX} {missing_requirement}")


class PairedChange(NamedTuple):
    """The WER of `method` minus that of `baseline`, at `snrs` or else pooled over all SNRs."""

    method: str
    baseline: str
    difference: Estimate
    snrs: Sequence[str] | None = None

    def decide_verdict(self, *, holds: bool, fails: bool, margin: float = 0) -> ClaimResult:
        """Return the verdict, with this change as its evidence."""
        snr_suffix = f" at {', '.join(self.snrs)} dB" if self.snrs else ""
        interval = self.difference.format(thresholds=list_thresholds(margin))
        evidence = f"{self.method} - {self.baseline}{snr_suffix} = {interval} points"
        verdict = decide_verdict(evidence, holds=holds, fails=fails).verdict
        return ClaimResult(verdict, evidence, self.difference, margin, self.method, self.baseline)


class PairedComparison:
    """Paired tests between methods in one noise, or in the mean over all if `noise` is None.

    `traits` has the methods' traits by lower-case name. Upper bounds and outside recognizers never take part.
    """

    def __init__(self, results: Results, noise: str | None, traits: Mapping[str, MethodTraits]) -> None:
        self.results = results
        self.noise = noise
        self.noises = [noise] if noise else results.noises
        self.snrs = results.list_snrs(noise) if noise else results.snrs
        self._traits = {method: traits.get(method.lower(), MethodTraits()) for method in results.methods}
        self.methods = [
            method
            for method, trait in self._traits.items()
            if not (trait.is_upper_bound or trait.is_outside_recognizer)
        ]

    def adapts_to_speaker(self, method: str) -> bool:
        return method in self._traits and self._traits[method].adapts_to_speaker

    def check_requirements(self, *methods: str) -> ClaimResult | None:
        """Return the result of a claim that cannot be tested: one of `methods` is missing, or utterances are few."""
        if missing_methods := [method for method in methods if method not in self.methods]:
            return create_not_run_result(format_list(missing_methods))
        if not self.results.is_testable:
            evidence = f"{UNTESTABLE_PREFIX} the {MIN_UTTERANCE_COUNT} test utterances that resampling needs"
            return ClaimResult("inconclusive", evidence)
        return None

    def estimate_change(self, method: str, baseline: str, *, snrs: Sequence[str] | None = None) -> PairedChange:
        return PairedChange(
            method, baseline, self.results.estimate_change(method, baseline, self.noise, snrs=snrs), snrs
        )

    def judge_superiority(self, method: str, baseline: str) -> ClaimResult:
        """Holds if `method` has a significantly lower WER, and fails if it has a significantly higher one."""
        if untestable_result := self.check_requirements(method, baseline):
            return untestable_result
        change = self.estimate_change(method, baseline)
        return change.decide_verdict(holds=change.difference.high < 0, fails=change.difference.low > 0)

    def judge_equivalence(self, method: str, baseline: str) -> ClaimResult:
        """Holds if the interval is within EQUIVALENCE_MARGIN of zero, and fails if it is entirely outside."""
        if untestable_result := self.check_requirements(method, baseline):
            return untestable_result
        change = self.estimate_change(method, baseline)
        _, low, high = change.difference
        is_inside = low >= -EQUIVALENCE_MARGIN and high <= EQUIVALENCE_MARGIN
        is_outside = low > EQUIVALENCE_MARGIN or high < -EQUIVALENCE_MARGIN
        return change.decide_verdict(holds=is_inside, fails=is_outside, margin=EQUIVALENCE_MARGIN)

    def judge_non_superiority(self, method: str, baseline: str, *, snrs: Sequence[str]) -> ClaimResult:
        """Holds if any improvement is within EQUIVALENCE_MARGIN, and fails if a significant one may exceed it."""
        if untestable_result := self.check_requirements(method, baseline):
            return untestable_result
        change = self.estimate_change(method, baseline, snrs=snrs)
        _, low, high = change.difference
        return change.decide_verdict(holds=low >= -EQUIVALENCE_MARGIN, fails=high < 0, margin=EQUIVALENCE_MARGIN)

    def judge_non_inferiority(self, method: str, baseline: str) -> ClaimResult:
        """Holds if `method` is at most NON_INFERIORITY_MARGIN worse, and fails if it is significantly more so."""
        if untestable_result := self.check_requirements(method, baseline):
            return untestable_result
        change = self.estimate_change(method, baseline)
        _, low, high = change.difference
        margin = NON_INFERIORITY_MARGIN
        return change.decide_verdict(holds=high <= margin, fails=low > margin, margin=margin)

    def judge_joint_superiority(self, pairs: Sequence[tuple[str, str]]) -> ClaimResult:
        """Holds if, in every pair, the first method has a significantly lower WER. Fails if in any it has a higher one.

        To fail, one pair of many suffices, so that interval is corrected for their number. To hold, every pair must
        pass, which needs no correction. The evidence is the pair that is least favourable to the claim.
        """
        if untestable_result := self.check_requirements(*(method for pair in pairs for method in pair)):
            return untestable_result
        changes = [self.estimate_change(*pair) for pair in pairs]
        closest = max(changes, key=lambda change: change.difference.high)
        if closest.difference.high < 0:
            result = closest.decide_verdict(holds=True, fails=False)
            suffix = f", the closest of {len(pairs)} pairs"
        else:
            corrected_changes = [self._correct_change(change, comparison_count=len(pairs)) for change in changes]
            unfavourable_changes = [change for change in corrected_changes if change.difference.high >= 0]
            worst = max(unfavourable_changes, key=lambda change: change.difference.low)
            result = worst.decide_verdict(holds=False, fails=worst.difference.low > 0)
            suffix = f", corrected for {len(pairs)} pairs"
        return result._replace(evidence=result.evidence + suffix) if len(pairs) > 1 else result

    def _correct_change(self, change: PairedChange, *, comparison_count: int) -> PairedChange:
        degrees = self.results.bootstrap.degrees_of_freedom
        difference = change.difference.apply_bonferroni(comparison_count=comparison_count, degrees_of_freedom=degrees)
        return change._replace(difference=difference)
