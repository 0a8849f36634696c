"""Keep a study's results directory consistent: one owner, one run at a time, and no outdated table."""

import fcntl
import json
import os
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from noisetrack._common.digests import digest_file
from noisetrack._common.files import write_text
from noisetrack.errors import InputError
from noisetrack.jobs.paths import ResultPaths
from noisetrack.jobs.records import RecordStore

_CONDITION_DIRECTORIES = ("conditions", "seeds", "distortion")


class ResultsDirectory:
    """It deletes or replaces only files that a record claims."""

    def __init__(self, paths: ResultPaths, store: RecordStore) -> None:
        self._paths = paths
        self._store = store
        self._owner_path = paths.records / "study.json"
        self._archive = paths.records / "unused"

    def check_owner(self, study_path: Path) -> None:
        """Refuse results that were made from another file: one with another path and another content."""
        try:
            owner = json.loads(self._owner_path.read_bytes())
        except OSError, ValueError:
            return
        if not owner.items() & _identify_study(study_path).items():
            raise InputError(
                f"{self._paths.shared} holds the results of another study, {owner['relative_path']}. "
                f"Add a line such as 'study: other-name' to {study_path}, or delete that directory."
            )

    def acquire(self, study_path: Path) -> None:
        """Take the directory until the process ends. Unlike Snakemake's lock, this one does not outlive a kill."""
        self._paths.shared.mkdir(parents=True, exist_ok=True)
        self._lock_file = (self._paths.shared / ".lock").open("a")
        try:
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is writing {self._paths.shared}. Wait for it to end.") from None
        owner = json.dumps(_identify_study(study_path))
        if not self._owner_path.exists() or self._owner_path.read_text(errors="replace") != owner:
            write_text(self._owner_path, owner)

    def check_unclaimed(self, outputs: Collection[str]) -> None:
        """Refuse to let a job replace a file that no run made. `outputs` are the job's, in order."""
        record = self._store.records.get(outputs_name := self._store.to_name(next(iter(outputs))))
        is_damaged = record is not None and record.outputs == {outputs_name: ""}
        for path in outputs:
            is_claimed = record is not None and (is_damaged or self._store.to_name(path) in record.outputs)
            if not is_claimed and Path(path).exists():
                raise InputError(f"{path} was not made by a run of this study, and would be replaced. Move it away.")

    def restore_modification_times(self) -> None:
        """Reorder the times that a copy shuffled or postdated, which Snakemake would take for changes."""
        records = self._store.records.values()
        finish_times = {name: record.finish_time_ns for record in records if record.digest for name in record.outputs}
        times = {}
        for name in finish_times:
            with suppress(FileNotFoundError):
                times[name] = os.stat(self._store.to_path(name)).st_mtime_ns  # noqa: PTH116
        now = time.time_ns()
        is_shuffled = any(
            times[source] > times[output] and finish_times[source] <= finish_times[output]
            for record in records
            for output in record.outputs.keys() & times.keys()
            for source in record.inputs.keys() & times.keys()
        )
        if is_shuffled or max(times.values(), default=0) > now:
            for name in times:
                finish_time = min(finish_times[name], now - 1_000_000_000)
                os.utime(self._store.to_path(name), ns=(finish_time, finish_time))

    def withdraw_summaries(self, outdated_jobs: Collection[str]) -> None:
        """Delete the tables and figures that depend on `outdated_jobs`, so that a failed run leaves none."""
        invalid_files: set[str] = set()
        for name, record in sorted(self._store.records.items(), key=lambda item: item[1].finish_time_ns):
            if name in outdated_jobs or not invalid_files.isdisjoint(record.inputs):
                invalid_files.update(record.outputs)
                if self._is_summary(name):
                    self._delete_outputs(name)

    def remove_unused(self, planned_jobs: Collection[str]) -> None:
        """Remove the results that the study no longer has. Conditions are archived, in case they return."""
        for name in self._store.records.keys() - planned_jobs:
            if self._is_summary(name):
                self._delete_outputs(name)
            elif self._get_top_directory(name) in _CONDITION_DIRECTORIES:
                for output in self._store.records[name].outputs:
                    with suppress(FileNotFoundError):
                        _move_file(Path(self._store.to_path(output)), self._archive / output)

    def restore_archived(self, name: str) -> None:
        record = self._store.records.get(name)
        for output in record.outputs if record else ():
            path = self._store.to_path(output)
            if not os.path.exists(path) and (self._archive / output).exists():  # noqa: PTH110
                _move_file(self._archive / output, Path(path))

    def _get_top_directory(self, name: str) -> str | None:
        """Return "" for a file directly in this split's results, and None for one outside them."""
        path = Path(self._store.to_path(name))
        if not path.is_relative_to(self._paths.results):
            return None
        parts = path.relative_to(self._paths.results).parts
        return parts[0] if len(parts) > 1 else ""

    def _is_summary(self, name: str) -> bool:
        return self._get_top_directory(name) in ("", "figures")

    def _delete_outputs(self, name: str) -> None:
        """A file that the user has edited since is left, with its record."""
        has_edited_file = False
        for output, digest in self._store.records[name].outputs.items():
            path = Path(self._store.to_path(output))
            if digest in ("", digest_file(path)):
                path.unlink(missing_ok=True)
            has_edited_file |= path.exists()
        if not has_edited_file:
            self._store.remove(name)


def _identify_study(path: Path) -> dict[str, str]:
    return {"relative_path": os.path.relpath(path), "absolute_path": str(path.resolve()), "digest": digest_file(path)}


def _move_file(source: Path, target: Path) -> None:
    """Directories that the move empties are removed."""
    source.stat()
    os.renames(source, target)
