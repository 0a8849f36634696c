"""The directories of a study's results."""

from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
WORKFLOW_DIRECTORY = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
"""Holds the Snakefile. A wheel carries it inside the package; a clone has it at its top."""
SNAKEFILE = str(WORKFLOW_DIRECTORY / "Snakefile")
"""For a workflow that imports this one with `module`."""


@dataclass(frozen=True)
class ResultPaths:
    study_name: str
    split: str

    @property
    def shared(self) -> Path:
        """Holds what a dev run and a test run share: speech, noises, mixtures, models, tuned values and logs."""
        return Path("results", self.study_name)

    @property
    def results(self) -> Path:
        """Holds the conditions, tables, figures and report of this split."""
        return self.shared / "dev" if self.split == "dev" else self.shared

    @property
    def records(self) -> Path:
        return self.shared / ".records"

    @property
    def transcript_cache(self) -> Path:
        return self.shared / ".transcripts"

    @property
    def cache(self) -> Path:
        """Holds files that can be lost at no cost. A dry run writes only here."""
        return Path(".snakemake", "noisetrack", self.study_name)
