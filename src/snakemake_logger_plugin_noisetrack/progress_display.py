"""The progress of a run and its time left: a bar in a terminal, and a few lines in a pipe."""

import sys
import time
from collections import Counter
from collections.abc import Mapping

from tqdm import tqdm

_PRIOR_SECONDS = {
    "train_model": 10.0,
    "tune_on_dev": 2.0,
    "prepare_speech": 3.0,
    "prepare_noise": 2.0,
    "mix_noise": 0.1,
    "plot_wer": 2.0,
    "write_report": 8.0,
}
"""A rule's expected time in the built-in study. It is scaled, and used until some of its jobs have finished."""
_DEFAULT_PRIOR_SECONDS = 0.5
_PIPED_LINE_COUNT = 20
_MIN_PIPED_INTERVAL_SECONDS = 2


def _get_prior_seconds(rule: str) -> float:
    return _PRIOR_SECONDS.get(rule, _DEFAULT_PRIOR_SECONDS)


class ProgressDisplay:
    def __init__(self, job_counts: Mapping[str, int]) -> None:
        """`job_counts` is by rule, with their sum under "total"."""
        self._remaining_jobs = Counter({rule: count for rule, count in job_counts.items() if rule != "total"})
        self._total_count = self._remaining_jobs.total()
        self._running_jobs: dict[int, tuple[str, float]] = {}
        self._durations: dict[str, list[float]] = {}
        self._start_time = time.monotonic()
        self._last_line_time = self._start_time
        self._last_line_step = 0
        self._is_terminal = sys.stderr.isatty()
        self._bar = tqdm(
            total=self._total_count,
            bar_format="{percentage:3.0f}%|{bar:20}| {desc}{postfix}",
            dynamic_ncols=True,
            disable=not self._is_terminal,
        )
        if not self._is_terminal:
            print(f"Running {self._total_count} jobs. --verbose shows Snakemake's log.", file=sys.stderr)

    def start_job(self, job_id: int, rule: str) -> None:
        self._running_jobs[job_id] = rule, time.monotonic()
        self.show_detail(rule)

    def show_detail(self, text: str) -> None:
        self._bar.set_postfix_str(text, refresh=False)
        self._bar.update(0)

    def finish_job(self, job_id: int) -> None:
        if job_id not in self._running_jobs:
            return
        now = time.monotonic()
        rule, start_time = self._running_jobs.pop(job_id)
        self._durations.setdefault(rule, []).append(now - start_time)
        self._remaining_jobs[rule] -= 1
        finished_count = self._total_count - self._remaining_jobs.total()
        elapsed = tqdm.format_interval(now - self._start_time)
        left = tqdm.format_interval(self._estimate_seconds_left(now))
        status = f"{finished_count} of {self._total_count} jobs done in {elapsed}, about {left} left"
        self._bar.set_description_str(status, refresh=False)
        self._bar.update()

        step = _PIPED_LINE_COUNT * finished_count // self._total_count
        is_due = step > self._last_line_step and now - self._last_line_time > _MIN_PIPED_INTERVAL_SECONDS
        if is_due and not self._is_terminal:
            print(status, file=sys.stderr)
            self._last_line_step = step
            self._last_line_time = now

    def _estimate_seconds_left(self, now: float) -> float:
        """Divide the remaining jobs' expected times by the number of jobs that have run at once so far."""
        busy_seconds = sum(map(sum, self._durations.values()))
        expected_seconds = sum(_get_prior_seconds(rule) * len(times) for rule, times in self._durations.items())
        scale = busy_seconds / expected_seconds
        remaining_seconds = 0.0
        for rule, count in self._remaining_jobs.items():
            durations = self._durations.get(rule, [])
            mean_seconds = (scale * _get_prior_seconds(rule) + sum(durations)) / (1 + len(durations))
            remaining_seconds += count * mean_seconds
        busy_seconds += sum(now - start_time for _, start_time in self._running_jobs.values())
        return remaining_seconds / max(busy_seconds / (now - self._start_time + 1e-9), 1)

    def close(self) -> None:
        self._bar.set_postfix_str("", refresh=False)
        self._bar.close()
