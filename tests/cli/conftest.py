import csv
import io
from typing import NamedTuple

import pytest

from noisetrack.cli.main import main


class CommandOutput(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        """The CSV rows that a successful command printed."""
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))


@pytest.fixture
def noisetrack(capsys):
    def run_command(*arguments):
        status = main([str(argument) for argument in arguments])
        return CommandOutput(status, *capsys.readouterr())

    return run_command
