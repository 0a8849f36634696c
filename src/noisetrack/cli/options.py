"""Command-line options that several commands share."""

import argparse
from typing import Any

type Subparsers = Any
"""The result of `ArgumentParser.add_subparsers`, whose class is private."""


def add_command(commands: Subparsers, name: str, summary: str, *examples: str) -> argparse.ArgumentParser:
    """Add a subcommand whose help ends with `examples` of its arguments."""
    example_lines = [f"  noisetrack {name} {example}".rstrip() for example in examples]
    return commands.add_parser(
        name,
        help=summary,
        description=summary,
        epilog="\n".join(["examples:", *example_lines]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )


class _ExtendCommaSeparated(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option_string: Any = None) -> None:
        items = [item.strip() for value in values for item in value.split(",") if item.strip()]
        setattr(namespace, self.dest, [*vars(namespace)[self.dest], *items])


def add_list_option(parser: argparse.ArgumentParser, flag: str, metavar: str, summary: str) -> None:
    """Add an option that can be repeated, and whose values are separated by spaces or commas."""
    parser.add_argument(flag, action=_ExtendCommaSeparated, nargs="+", default=[], metavar=metavar, help=summary)


def add_format_option(parser: argparse.ArgumentParser) -> None:
    choices = ["text", "csv", "markdown", "latex"]
    parser.add_argument("--format", dest="style", choices=choices, default="text", help="default: text")
