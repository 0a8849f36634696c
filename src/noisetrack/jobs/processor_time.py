"""The processor time that a job has used."""

import resource
import time
from contextlib import suppress

import psutil


def measure_processor_seconds() -> float:
    """Include the child processes of a user's code, whether or not they have ended."""
    seconds = 0.0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            times = child.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    ended_children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return seconds + ended_children.ru_utime + ended_children.ru_stime + time.process_time()
