import os
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from noisetrack.jobs.worker import run_in_worker, stop_idle_processes


@pytest.fixture(autouse=True)
def restore_environment():
    saved_environment = dict(os.environ)
    yield
    os.environ.clear()
    os.environ.update(saved_environment)


def test_concurrent_jobs_keep_their_own_status(tmp_path):
    def run_job(index):
        result = run_in_worker("os:_exit", {"status": index}, log_path=tmp_path / f"{index}.log", on_progress=print)
        return result.error

    with ThreadPoolExecutor(8) as pool:
        errors = list(pool.map(run_job, range(40)))
    assert errors == [f"The job: the process exited with status {index}." for index in range(40)]


def test_input_error_is_returned_as_its_message(tmp_path):
    arguments = {"path": tmp_path / "missing.npz"}
    result = run_in_worker(
        "noisetrack._common.storage:load_arrays", arguments, log_path=tmp_path / "log", on_progress=print
    )
    assert result.error.startswith(f"{tmp_path}/missing.npz does not exist")


def test_process_is_reused_for_its_key_until_it_fails_or_is_stopped(tmp_path):
    def run_job(reuse_key):
        arguments = {"args": ["sh", "-c", "echo $PPID"]}
        log_path = tmp_path / "log"
        result = run_in_worker("subprocess:run", arguments, log_path=log_path, on_progress=print, reuse_key=reuse_key)
        assert result.error is None
        return int(log_path.read_text().split()[0])

    first_pid = run_job("a")
    assert first_pid not in (run_job("b"), run_job(None))
    assert run_job("a") == first_pid
    assert run_in_worker("os:_exit", {"status": 3}, log_path=tmp_path / "log", on_progress=print, reuse_key="a").error
    pids = [run_job(key) for key in "abcdef"]
    assert [psutil.pid_exists(pid) for pid in pids] == [False] * 2 + [True] * 4
    stop_idle_processes()
    assert not any(map(psutil.pid_exists, pids))
