"""Cross-validation over speakers."""

from collections.abc import Iterable
from dataclasses import dataclass

from noisetrack._common.seeding import create_rng


@dataclass(frozen=True)
class Fold:
    index: int
    count: int

    def select_speakers(self, tested_speakers: Iterable[str]) -> set[str]:
        """Return the speakers that this fold tests, and so leaves out of its training."""
        shuffled_speakers = create_rng(0, "folds").permutation(sorted(set(tested_speakers)))
        return set(shuffled_speakers[self.index :: self.count].tolist())
