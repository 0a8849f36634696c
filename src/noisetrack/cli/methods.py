"""`noisetrack methods`: what each shipped method does, and its source."""

from noisetrack.cli.options import Subparsers, add_command
lazy from noisetrack.config.catalogue import load_shipped_methods
lazy from noisetrack.config.pretrained import SHIPPED_ENHANCERS


def add_parser(commands: Subparsers) -> None:
    add_command(commands, "methods", "List the shipped methods", "")


def run_command() -> None:
    methods = load_shipped_methods()
    width = max(map(len, methods))
    for name, entry in methods.items():
        print(f"{name:{width}}  {entry.summary} ({entry.source})")
    print(f"\nEnhancers, for the recognizers under 'pretrained': {', '.join(SHIPPED_ENHANCERS)}")
