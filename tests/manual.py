"""Read the files and commands that the manual's guides show."""

import re
import shlex
from pathlib import Path

GUIDES = Path(__file__).parents[1] / "docs/guides"


def read_blocks(guide, language=r"\w+"):
    return re.findall(rf"```{language}\n(.*?)```", (GUIDES / f"{guide}.md").read_text("utf-8"), re.DOTALL)


def read_files(guide):
    """Return the text of each block whose first line is `# FILE`, by that name."""
    return {match[1]: block for block in read_blocks(guide) if (match := re.match(r"# (\S+\.\w+)\n", block))}


def read_transcripts(guide):
    """Return the arguments of each `$ noisetrack` command, with its lines of output. `...` stands for omitted lines."""
    commands = [block.removeprefix("$ noisetrack").splitlines() for block in read_blocks(guide, "console")]
    return [(shlex.split(command), [line for line in lines if line != "..."]) for command, *lines in commands]


def read_commands(guide):
    """Return the arguments of each `noisetrack` command that is shown without output."""
    lines = "".join(read_blocks(guide, "sh")).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("noisetrack ")]
