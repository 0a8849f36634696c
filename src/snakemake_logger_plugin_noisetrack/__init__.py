"""A Snakemake logger that shows one progress display, and then the result or the cause of the failure.

With --verbose, and in a dry run, it shows Snakemake's own log.
"""

import logging
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from snakemake_logger_plugin_noisetrack.progress_display import ProgressDisplay

_FINAL_MESSAGES = ("Exiting because a job execution failed", "At least one job did not complete")
_LOG_TAIL_LINES = 5


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = False
    has_filter = False
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        self._display: ProgressDisplay | None = None
        self._pending_messages: list[str] = []
        """Shown only if no job runs, as with --report or an idle rerun."""
        self._causes: list[str] = []
        self._errors: list[str] = []
        self._failed_job_logs: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = vars(record)
        kind = fields.get("noisetrack")
        if kind == "summary":
            self._close_display()
            print(record.getMessage(), flush=True)
        elif kind == "notice":
            print(record.getMessage(), file=sys.stderr)
        elif kind == "exit":  # The cause has been printed, and must stay last.
            self._pending_messages.clear()
        elif kind == "failure":
            self._causes.append(record.getMessage())
        elif self.common_settings.verbose or self.common_settings.dryrun:
            print(self.format(record), file=sys.stdout if self.common_settings.stdout else sys.stderr)
        elif record.levelno >= logging.ERROR:
            self._collect_error(record)
        elif record.levelno >= logging.WARNING:
            print(self.format(record), file=sys.stderr)
        elif fields.get("event") == LogEvent.RUN_INFO:
            self._pending_messages.clear()
            self._display = self._display or ProgressDisplay(fields["stats"])
        elif self._display:
            self._update_display(self._display, record)
        elif not fields.get("event"):
            self._pending_messages.append(self.format(record))

    def _update_display(self, display: ProgressDisplay, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = vars(record)
        if fields.get("noisetrack") == "detail":
            display.show_detail(record.getMessage())
        elif fields.get("event") == LogEvent.JOB_INFO:
            display.start_job(fields["jobid"], fields["rule_name"])
        elif fields.get("event") == LogEvent.JOB_FINISHED:
            display.finish_job(fields["job_id"])

    def _collect_error(self, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = vars(record)
        if fields.get("event") == LogEvent.JOB_ERROR:
            self._failed_job_logs += [path.partition(" (")[0] for path in fields.get("log") or ()]
        if not any(message in record.getMessage() for message in _FINAL_MESSAGES):
            self._errors.append(self.format(record))

    def _close_display(self) -> None:
        if self._display:
            self._display.close()

    def close(self) -> None:
        """Snakemake calls this last, so the cause of a failure ends the output."""
        self._close_display()
        if self._causes:
            lines = [f"noisetrack: {cause}" for cause in dict.fromkeys(self._causes)]
        elif self._errors:  # A user's rule, a job on a cluster, or Snakemake itself.
            lines = [*self._errors, *map(_read_log_tail, self._failed_job_logs)]
        else:
            lines = self._pending_messages
        for line in filter(None, lines):
            print(line, file=sys.stderr)
        self._causes, self._errors, self._pending_messages = [], [], []
        super().close()


def _read_log_tail(path: str) -> str:
    with suppress(OSError):
        if lines := Path(path).read_text(errors="replace").splitlines():
            return "\n".join([f"The end of {path}:", *lines[-_LOG_TAIL_LINES:]])
    return ""
