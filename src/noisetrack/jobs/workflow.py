"""The connection between the Snakefile's rules, the records and the worker."""

import atexit
import gc
import os
import shutil
import signal
import sys
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from types import FrameType
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.io import ancient
from snakemake.logging import logger
lazy import psutil

from noisetrack._common.digests import digest_values, load_digest_cache, save_digest_cache
from noisetrack._common.files import remove_temporary_files, write_text
from noisetrack.config.loading import load_study
from noisetrack.config.study import Study
from noisetrack.config.yaml_files import restore_scalar_types
from noisetrack.errors import InputError
from noisetrack.jobs.job_digest import digest_job
from noisetrack.jobs.paths import ResultPaths
from noisetrack.jobs.records import Record, RecordStore
from noisetrack.jobs.results_directory import ResultsDirectory
from noisetrack.jobs.worker import kill_running_jobs, run_in_worker
from noisetrack.jobs.workload import (
    CACHING_RULES,
    PlannedJob,
    describe_workload,
    list_decoded_parts,
    read_durations,
    select_downstream,
)
from noisetrack.recognizers.interface import RecognizerConfig
lazy from noisetrack.report.ranking import format_ranking

_MARKER_INPUT = "outdated"


@contextmanager
def exit_on_input_error() -> Iterator[None]:
    """Snakemake would show the exception with a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        print(f"noisetrack: {error}", file=sys.stderr)
        _log_event("exit", "")
        sys.exit(2)


def open_study(workflow: Any, config: dict[str, Any], *, default_path: Path) -> Study:
    """Load the study that Snakemake was given. Its files are read again, as YAML 1.2 and with their own paths."""
    gc.set_threshold(100_000)  # Building the DAG creates many objects and frees few.
    load_digest_cache(_DIGEST_CACHE)
    overrides = restore_scalar_types(workflow.config_settings.config)
    if study_file := config.get("study_file"):  # A workflow that imports this one as a module.
        paths = [Path(study_file)]
        overrides = {key: value for key, value in config.items() if key != "study_file"}
    else:
        paths = [Path(path) for path in workflow.configfiles]
        paths.sort(key=lambda path: path in workflow.config_settings.configfiles)  # The command line's come last.
        overrides = overrides if paths else config | overrides
    with exit_on_input_error():
        study = load_study(paths or [default_path], overrides)
    config["extra"] = study.settings.extra
    return study


_DIGEST_CACHE = Path(".snakemake", "noisetrack", "digests.json")


class WorkflowRun:
    """One invocation of Snakemake on a study."""

    def __init__(self, workflow: Any, rules: Any, study: Study) -> None:
        self.paths = ResultPaths(study.name, study.settings.split)
        self._workflow = workflow
        self._rules = rules
        self._study = study
        self._store = RecordStore(self.paths, study.directory)
        self._directory = ResultsDirectory(self.paths, self._store)
        self._marker = str(self.paths.cache / "outdated")
        self._is_current: dict[str, bool] = {}
        """For each job in the DAG, by its record's name."""
        self._jobs: dict[str, PlannedJob] = {}
        self._unannounced_jobs: list[PlannedJob] = []
        """The jobs to run, until the notice of how much audio they decode has been given."""
        self._is_planning = False
        self._has_started = False
        self._start_lock = threading.Lock()
        # A cluster job has one core, on which the members of its group take turns.
        self._job_lock = threading.Lock() if workflow.remote_exec else nullcontext()

    @property
    def _is_executing(self) -> bool:
        """False for a dry run, and for --summary, --report and the like."""
        return self._workflow.executor_plugin is not None and not self._workflow.dryrun

    def get_marker(self, *, is_outdated: bool) -> str:
        """Return an input that makes Snakemake rerun a job and all that follows it, if `is_outdated`."""
        if not self._workflow.is_main_process:  # The main process has decided; a job must not outdate the others.
            return ancient(self._marker)
        if not self._is_planning:
            with exit_on_input_error():
                self._start_planning()
        return self._marker if is_outdated else ancient(self._marker)

    def check_record(self, rule_name: str) -> Callable[[Any], str]:
        """Return the input function that compares each of the rule's jobs with its record."""

        def get_input(wildcards: Any) -> str:
            current_marker = self.get_marker(is_outdated=False)
            if not self._workflow.is_main_process:
                return current_marker
            with exit_on_input_error():
                return current_marker if self._check_job(rule_name, wildcards) else self._marker

        return get_input

    def _start_planning(self) -> None:
        """Called as Snakemake builds the DAG: while it parses the Snakefile, a dry run is not yet known."""
        self._is_planning = True
        self._directory.check_owner(self._study.path)
        if self._is_executing:
            self._directory.acquire(self._study.path)
        self._store.load()
        if self._is_executing:
            self._store.finish_migration()
            self._directory.restore_modification_times()
            self._workflow.execution_settings.use_threads = True  # Also without the profile, as in a module.
            if self._workflow.local_exec:
                # With a rate limit, each finished job leaves a timer that wakes the scheduler every second.
                self._workflow.scheduling_settings.max_jobs_per_timespan = None
        elif self._workflow.dryrun:
            atexit.register(self._print_planned_workload)
        write_text(Path(self._marker), uuid.uuid4().hex)  # Snakemake ignores a newer file with the same checksum.
        atexit.register(save_digest_cache, _DIGEST_CACHE.absolute())

    def _check_job(self, rule_name: str, wildcards: Any) -> bool:
        rule = getattr(self._rules, rule_name)
        outputs = [_expand_value(pattern, wildcards) for pattern in rule.output]
        name = self._store.to_name(outputs[0])
        if name not in self._is_current:
            if self._is_executing:
                self._directory.restore_archived(name)
            self._directory.check_unclaimed(outputs)
            inputs = self._name_inputs({key: _expand_value(item, wildcards) for key, item in _list_inputs(rule.input)})
            params = {key: _expand_value(value, wildcards) for key, value in rule.params.items()}
            self._is_current[name] = self._store.is_current(name, digest_job(rule_name, inputs, params))
            self._jobs[name] = PlannedJob(rule_name, wildcards, inputs)
        return self._is_current[name]

    def _name_inputs(self, inputs: Mapping[str, Any]) -> dict[str, list[str]]:
        return {key: [self._store.to_name(path) for path in _to_list(paths)] for key, paths in inputs.items()}

    def start(self) -> None:
        """Prepare the results directory, once, before the first job."""
        with self._start_lock:
            if self._has_started or not self._workflow.is_main_process:
                return
            self._has_started = True
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, _interrupt)  # Snakemake's own handler waits for running jobs.
                signal.signal(signal.SIGINT, _interrupt)
            self._directory.withdraw_summaries(
                [name for name, is_current in self._is_current.items() if not is_current]
            )
            if self._has_planned("report.html"):
                self._directory.remove_unused(self._is_current.keys())
            if any(job.rule in CACHING_RULES for job in select_downstream(self._jobs, self._list_forced_jobs())):
                shutil.rmtree(self.paths.transcript_cache, ignore_errors=True)
            self._unannounced_jobs = self._list_pending_jobs()
            self._announce_workload()

    def limit_local_resources(self) -> None:
        """Unless --resources says otherwise, keep the models within the memory, and run one at a time on the GPU."""
        for name, limit in {"mem_mb": psutil.virtual_memory().total >> 20, "gpu": 1}.items():
            if self._workflow.local_exec and name not in self._workflow.global_resources:
                self._workflow.register_resource(name, limit)

    def _list_forced_jobs(self) -> set[str]:
        """Return the names of the jobs that --force, --forcerun or --forceall names, by their rule or an output."""
        settings = self._workflow.dag_settings
        targets = {*settings.forcerun, *(settings.targets if settings.forcetargets else ())}
        names = {self._store.to_name(os.path.relpath(target)) for target in targets}
        forced_names = set()
        for name, job in self._jobs.items() if targets or settings.forceall else ():
            outputs = self._store.records[name].outputs if name in self._store.records else [name]
            if settings.forceall or job.rule in targets or not names.isdisjoint(outputs):
                forced_names.add(name)
        return forced_names

    def _list_pending_jobs(self) -> list[PlannedJob]:
        outdated_names = {name for name, is_current in self._is_current.items() if not is_current}
        names = outdated_names | self._list_forced_jobs()
        return select_downstream(self._jobs, names) if names else []

    def _announce_workload(self) -> None:
        if notice := self._describe_workload(self._unannounced_jobs):
            self._unannounced_jobs = []
            _log_event("notice", notice)

    def _print_planned_workload(self) -> None:
        if notice := self._describe_workload(self._list_pending_jobs()):
            print(notice, file=sys.stderr)

    def _describe_workload(self, jobs: list[PlannedJob]) -> str | None:
        """Return None if nothing is decoded, or if the durations are unknown until the speech has been prepared."""
        durations = {}
        for part in list_decoded_parts(self._study, jobs):
            name = f"speech/{part}.npz"
            stored_path = Path(self._store.to_path(name)) if self._is_current.get(name) else None
            durations[part] = read_durations(self._study, part, stored_path)
        return describe_workload(self._study, jobs, durations) if durations and all(durations.values()) else None

    def _has_planned(self, file_name: str) -> bool:
        return self._store.to_name(self.paths.results / file_name) in self._is_current

    def run_step(
        self,
        step: str,
        input: Any,
        output: Any,
        params: Any,
        log: Any,
        *,
        recognizer: RecognizerConfig | None = None,
        **options: Any,
    ) -> None:
        """Call the function in `steps/STEP.py` with the job's named files and params, and write its record.

        Jobs with the same `recognizer` may share a process. `options` are arguments that cannot change the result.
        """
        self.start()
        inputs = dict(_list_inputs(input))
        name = self._store.to_name(output[0])
        job_digest = digest_job(step, self._name_inputs(inputs), dict(params.items()))
        input_digests = self._store.digest_files(path for paths in inputs.values() for path in _to_list(paths))
        self._store.save(name, Record(dict.fromkeys(map(self._store.to_name, output), "")))
        for path in map(Path, output):
            remove_temporary_files(path)

        files = {key: _to_paths(paths) for key, paths in [*inputs.items(), *output.items()]}
        with self._job_lock:
            result = run_in_worker(
                f"noisetrack.jobs.steps.{step}:{step}",
                files | dict(params.items()) | options,
                log_path=Path(log[0]),
                on_progress=lambda text: _log_event("detail", f"{name}: {text}"),
                reuse_key=digest_values(recognizer) if recognizer else None,
                memory_mb=recognizer.resources.memory_mb if recognizer else 0,
            )
        if result.error:
            _log_event("failure", f"{result.error}\nThe job's log is {log[0]}")
            raise WorkflowError(result.error)
        record = Record(
            outputs=self._store.digest_files(output),
            digest=job_digest,
            inputs=input_digests,
            opened=self._store.name_opened_files(result.dependencies),
            finish_time_ns=max(Path(path).stat().st_mtime_ns for path in output),
        )
        self._store.save(name, record)
        if step == "prepare_speech":
            with self._start_lock:
                self._is_current[name] = True
                self._announce_workload()

    def log_summary(self) -> None:
        """Show the notices, the ranking and the report's path, if the run included the tables."""
        if not self._has_planned("wer.csv"):
            return
        results = self.paths.results
        notices = (results / "notices.txt").read_text(encoding="utf-8").splitlines()
        has_report = (results / "report.html").exists()
        location = f"Report: {results / 'report.html'}" if has_report else f"Tables: {results / 'wer.md'}"
        lines = [*(f"Note: {notice}" for notice in notices), "", format_ranking(results), "", location]
        logger.info("\n".join(lines), extra={"noisetrack": "summary"})


def _log_event(kind: str, text: str) -> None:
    """For snakemake_logger_plugin_noisetrack. Snakemake's own handler shows the text as it is."""
    logger.info(text, extra={"noisetrack": kind})


def _interrupt(signal_number: int, frame: FrameType | None) -> None:
    kill_running_jobs()
    raise KeyboardInterrupt


def _list_inputs(inputs: Any) -> list[tuple[str, Any]]:
    return [(key, value) for key, value in inputs.items() if key != _MARKER_INPUT]


def _expand_value(value: Any, wildcards: Any) -> Any:
    """Evaluate one of a rule's inputs, outputs or params as Snakemake does."""
    if callable(value):
        return value(wildcards)
    if isinstance(value, str):
        return str.format(value, **wildcards)
    if isinstance(value, list):
        return [_expand_value(item, wildcards) for item in value]
    return value


def _to_list(paths: Any) -> list[str]:
    return [str(paths)] if isinstance(paths, str | os.PathLike) else [str(path) for path in paths]


def _to_paths(paths: Any) -> Path | list[Path]:
    """Absolute, because a user's code may change the working directory."""
    return Path(paths).absolute() if isinstance(paths, str) else [Path(path).absolute() for path in paths]
