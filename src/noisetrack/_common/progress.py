"""What a running job reports. A study's worker relays it; in Python, set the logger `noisetrack` to INFO."""

import logging

progress_logger = logging.getLogger("noisetrack")
"""Long steps log how far they are."""
activity_logger = logging.getLogger("noisetrack.activity")
dependency_logger = logging.getLogger("noisetrack.dependency")


def report_activity(description: str) -> None:
    """Name the custom code that is running, or "" for none. The run shows it if the process crashes."""
    activity_logger.debug("%s", description)


def report_dependency(path: str) -> None:
    """Name a file or a directory whose change makes the job's result outdated."""
    dependency_logger.debug("%s", path)
