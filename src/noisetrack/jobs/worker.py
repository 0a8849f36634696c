"""Run each job in a fork of one warm process, so that no job pays for imports, nor for loading a model again."""

import atexit
import faulthandler
import logging
import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing import connection, forkserver
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

lazy import psutil

from noisetrack._common.cache import ensure_writable_cache
from noisetrack._common.progress import activity_logger, dependency_logger, progress_logger
from noisetrack.errors import InputError
from noisetrack.jobs.records import digest_dependency
lazy from noisetrack.custom_code.dependencies import reset_reported_files

_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"),
    # glibc would return each large temporary to the system, and page-fault it in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
}
_FINISHED = "finished"
_MAX_IDLE_PROCESSES = 4
_process_lock = threading.Lock()
"""Starting a process polls all the others, and an exit status that two threads read at once is lost."""
_running_pids: set[int] = set()


class _Job(NamedTuple):
    function_name: str
    arguments: dict[str, Any]
    log_path: Path


@dataclass
class JobResult:
    error: str | None = None
    """Why the job failed, for the user."""
    dependencies: dict[str, str] = field(default_factory=dict)
    """The digest of each path that the user's code read."""


def start_worker() -> None:
    """Start the process that jobs fork from. It does its imports in the background."""
    ensure_writable_cache()
    os.environ.update(_ENVIRONMENT)
    multiprocessing.set_forkserver_preload(["noisetrack.jobs.preload"])
    forkserver.ensure_running()


class _JobProcess:
    """A fork of the warm process. It runs one job or, with a `reuse_key`, any number in turn."""

    def __init__(self, reuse_key: str | None) -> None:
        self.reuse_key = reuse_key
        self._first_digests: dict[str, str] = {}
        """A later job uses what the process read then, even if the file has changed since."""
        context = multiprocessing.get_context("forkserver")
        self._connection, child_connection = context.Pipe()
        self._process = context.Process(target=_serve_jobs, args=(child_connection, bool(reuse_key)))
        with _process_lock, child_connection:
            self._process.start()
        assert self._process.pid
        self._pid = self._process.pid
        _running_pids.add(self._pid)

    @property
    def is_alive(self) -> bool:
        return not connection.wait([self._process.sentinel], timeout=0)

    def run_job(self, job: _Job, on_progress: Callable[[str], None]) -> JobResult:
        """The process has ended afterwards, unless it has a `reuse_key` and the job succeeded."""
        result = JobResult()
        messages: dict[str, str] = {}
        with suppress(EOFError, ConnectionError):
            self._connection.send(job)
            while _FINISHED not in messages and self._wait_for_message():
                kind, text = self._connection.recv()
                messages[kind] = text
                if kind == progress_logger.name:
                    on_progress(text)
                elif kind == dependency_logger.name:
                    result.dependencies[text] = self._first_digests.setdefault(text, digest_dependency(text))
        if messages.get(_FINISHED) != "" or not self.reuse_key:
            self.close()

        if _FINISHED in messages:
            result.error = messages[_FINISHED] or None
        else:
            subject = messages.get(activity_logger.name) or "The job"
            result.error = f"{subject}: the process {_describe_exit(self._process.exitcode or 0)}."
        for path in result.dependencies:
            if not Path(path).exists():  # A temporary file of the job's own.
                result.dependencies[path] = digest_dependency(path)
        return result

    def _wait_for_message(self) -> bool:
        """Return False if the process has ended. A child of a user's code may keep the pipe open."""
        return self._connection in connection.wait([self._connection, self._process.sentinel])

    def close(self) -> None:
        """Wait for the process to end, which it does once its connection is closed."""
        self._connection.close()
        connection.wait([self._process.sentinel])
        with _process_lock:
            self._process.join()
        _running_pids.discard(self._pid)


_idle_processes: list[_JobProcess] = []
"""From the least recently used."""
_idle_lock = threading.Lock()


def run_in_worker(
    function_name: str,
    arguments: Mapping[str, Any],
    *,
    log_path: Path,
    on_progress: Callable[[str], None],
    reuse_key: str | None = None,
    memory_mb: int = 0,
) -> JobResult:
    """Call "MODULE:FUNCTION" with keyword `arguments` in another process, whose output goes to `log_path`.

    The process is new, unless an earlier job with the same `reuse_key` left one, with whatever model it loaded.
    Idle processes end as required to leave a new one `memory_mb`.
    """
    start_worker()
    process = _take_idle_process(reuse_key, memory_mb) or _JobProcess(reuse_key)
    result = process.run_job(_Job(function_name, dict(arguments), log_path), on_progress)
    if reuse_key and not result.error:
        with _idle_lock:
            _idle_processes.append(process)
            while len(_idle_processes) > _MAX_IDLE_PROCESSES:
                _idle_processes.pop(0).close()
    return result


def _take_idle_process(reuse_key: str | None, memory_mb: int) -> _JobProcess | None:
    with _idle_lock:
        for process in [process for process in reversed(_idle_processes) if process.reuse_key == reuse_key]:
            _idle_processes.remove(process)
            if process.is_alive:
                return process
            process.close()
        while _idle_processes and psutil.virtual_memory().available >> 20 < memory_mb:
            _idle_processes.pop(0).close()
    return None


@atexit.register
def stop_idle_processes() -> None:
    with _idle_lock:
        while _idle_processes:
            _idle_processes.pop().close()


def _describe_exit(exit_code: int) -> str:
    if exit_code == -signal.SIGKILL:
        return "was killed, possibly for lack of memory"
    return f"crashed ({signal.strsignal(-exit_code)})" if exit_code < 0 else f"exited with status {exit_code}"


def kill_running_jobs() -> None:
    for pid in list(_running_pids):
        _kill_descendants(pid)
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def _kill_descendants(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()


# The rest runs in the job's process.


class _RelayHandler(logging.Handler):
    def __init__(self, sender: connection.Connection) -> None:
        super().__init__()
        self._sender = sender

    def emit(self, record: logging.LogRecord) -> None:
        self._sender.send((record.name, record.getMessage()))


def _exit_with_parent() -> None:
    """A job that outlived a killed run could write over a later run's result."""
    if parent := multiprocessing.parent_process():
        parent.join()
        try:
            _kill_descendants(os.getpid())
        finally:
            os._exit(1)


def _serve_jobs(parent: connection.Connection, is_reused: bool) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # A pool in the user's code then starts at once, and its processor time counts as the job's.
    multiprocessing.set_start_method("fork", force=True)
    progress_logger.setLevel(logging.DEBUG)
    progress_logger.propagate = False
    progress_logger.addHandler(_RelayHandler(parent))
    with suppress(EOFError, ConnectionError):
        while True:
            error_message = _call_logged(*parent.recv())
            with suppress(OSError):
                sys.stdout.flush()
                sys.stderr.flush()
            parent.send((_FINISHED, error_message))
            if error_message or not is_reused:
                break
            reset_reported_files()
    _kill_descendants(os.getpid())
    os._exit(0)  # Threads that the user's code left must not keep the job alive.


def _call_logged(function_name: str, arguments: dict[str, Any], log_path: Path) -> str:
    """Return the error message, or "" on success."""
    try:
        with log_path.open("w") as log_file:
            os.dup2(log_file.fileno(), sys.stdout.fileno())
            os.dup2(log_file.fileno(), sys.stderr.fileno())
        faulthandler.enable()
        start_seconds = time.process_time()  # A process that keeps a model runs several jobs.
        resolve_name(function_name)(**arguments)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
        print(f"Took {time.process_time() - start_seconds:.2f} s and {megabytes} MB.")
    except Exception as error:
        if isinstance(error, InputError):
            message = str(error)
            cause = error.__cause__
        elif isinstance(error, OSError):
            message = f"{error}. Correct that, and run again."
            cause = None
        else:
            message = f"Internal error: {error!r}."
            cause = error
        with suppress(OSError):
            print(*traceback.format_exception(cause) if cause else (), message, sep="")
        return message
    return ""
