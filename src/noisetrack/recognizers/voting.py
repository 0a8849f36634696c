"""Word-level voting among several recognizers' hypotheses, after ROVER (Fiscus 1997)."""

from collections import Counter
from collections.abc import Sequence

type Slot = list[str | None]
"""Each hypothesis's word at one position of the alignment, or None for a gap."""
type Step = tuple[int, int]
"""The number of slots and the number of words that an alignment step consumes, each 0 or 1."""

_STEPS = ((1, 1), (1, 0), (0, 1))
"""Substitution or match, deletion, insertion. Of steps with equal costs, the first is taken."""


def combine_by_voting(hypotheses: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Align the hypotheses and return the most frequent word of each slot. The first hypothesis breaks ties."""
    slots: list[Slot] = []
    for aligned_count, words in enumerate(hypotheses):
        slots = _align_hypothesis(slots, aligned_count, words)
    winners = (Counter(slot).most_common(1)[0][0] for slot in slots)
    return tuple(word for word in winners if word is not None)


def _align_hypothesis(slots: list[Slot], aligned_count: int, words: Sequence[str]) -> list[Slot]:
    """Add `words` to the `slots` of `aligned_count` hypotheses, with the fewest pairwise disagreements."""
    costs = {(0, 0): 0}
    best_steps: dict[tuple[int, int], Step] = {}

    def extend_slot(i: int, j: int, step: Step) -> Slot:
        consumes_slot, consumes_word = step
        aligned_words = slots[i - 1] if consumes_slot else [None] * aligned_count
        return [*aligned_words, words[j - 1] if consumes_word else None]

    def compute_cost(i: int, j: int, step: Step) -> int:
        slot = extend_slot(i, j, step)
        return costs[i - step[0], j - step[1]] + sum(word != slot[-1] for word in slot)

    for i in range(len(slots) + 1):
        for j in range(len(words) + 1):
            step_costs = {step: compute_cost(i, j, step) for step in _STEPS if step[0] <= i and step[1] <= j}
            if step_costs:
                best_steps[i, j] = min(step_costs, key=step_costs.__getitem__)
                costs[i, j] = step_costs[best_steps[i, j]]

    extended_slots = []
    i = len(slots)
    j = len(words)
    while i or j:
        step = best_steps[i, j]
        extended_slots.append(extend_slot(i, j, step))
        i -= step[0]
        j -= step[1]
    return extended_slots[::-1]
