"""The `noisetrack` command. Each command's module imports lazily, so that --help is instant."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from types import FrameType

from noisetrack._common.cache import ensure_writable_cache
from noisetrack.cli import compare, enhance, export, methods, run, score
from noisetrack.errors import InputError

_COMMANDS = {"run": run, "methods": methods, "compare": compare, "score": score, "export": export, "enhance": enhance}


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="noisetrack",
        description="Find which noise handling gives the lowest word error rate.",
        epilog="Start with 'noisetrack run', the built-in study. 'noisetrack COMMAND --help' has examples.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for module in _COMMANDS.values():
        module.add_parser(commands)
    return parser


def _parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = _build_parser()
    if arguments[:1] != ["run"]:
        return parser.parse_args(arguments)
    if len(arguments) == 1 or arguments[1].startswith("-"):  # An option's value must not be parsed as the study.
        arguments.insert(1, "")
    options, snakemake_options = parser.parse_known_args(arguments)
    options.snakemake_options = snakemake_options
    return options


def _exit_on_signal(signal_number: int, frame: FrameType | None) -> None:
    """Unwind the stack, so that temporary files are removed."""
    sys.exit(128 + signal_number)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    options = vars(_parse_arguments(list(sys.argv[1:] if argv is None else argv)))
    ensure_writable_cache()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The locale may not encode users' names.
    previous_handler = signal.signal(signal.SIGTERM, _exit_on_signal)
    try:
        status = _COMMANDS[options.pop("command")].run_command(**options) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # The reader, such as `head`, has exited. Python's final flush must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (InputError, OSError) as error:
        print(f"noisetrack: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
