"""Find the file and channel that a decoding command names, as in Kaldi's wav.scp. No command is ever run."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from pathlib import PurePosixPath

from noisetrack.errors import InputError

_FLAC_OPTION = re.compile(r"-[cdsf]+|--(decode|stdout|silent|totally-silent|force)")
_SOX_GLOBAL_OPTION = re.compile(r"-[qRD]|-V\d?|--no-dither|--no-show-progress")
_SOX_FORMAT_OPTION = re.compile(r"(-[trbce])(.*)|(--(?:type|rate|bits|channels|encoding))(?:=(.*))?")
_SOX_HEADERLESS_TYPE = re.compile(r"raw|[suf]\d+|[su][bwl]|[ua]l")


@dataclass(frozen=True)
class AudioSource:
    listed_path: str
    channel: int | None = None
    """Counted from 0."""


def parse_audio_command(command: str) -> AudioSource:
    """Return what a pipeline of flac, sph2pipe and sox reads, if it only converts the format or selects a channel."""
    try:
        lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        lexer.commenters = ""
        stages = [list(tokens) for is_pipe, tokens in groupby(lexer, "|".__eq__) if not is_pipe]
        source, *filters = map(_parse_stage, stages or [[""]])
        for stage in filters:
            if stage.listed_path != "-" or (stage.channel and source.channel is not None):
                raise ValueError("a pipeline of several inputs")
            if stage.channel is not None and source.channel is None:
                source = AudioSource(source.listed_path, stage.channel)
    except ValueError as error:
        raise InputError(
            f"this command is not supported ({error}), and none is ever run. Only flac, sph2pipe and sox lines that "
            "decode one file or channel are read. Convert the audio to WAV or FLAC files, and list their paths."
        ) from None
    return source


def _parse_stage(tokens: list[str]) -> AudioSource:
    program = PurePosixPath(tokens[0]).name
    if program not in _PARSERS:
        raise ValueError(f"the program '{program}'")
    return _PARSERS[program](tokens[1:])


def _get_only_path(operands: list[str]) -> str:
    if len(operands) != 1 or (operands[0].startswith("-") and operands[0] != "-"):
        raise ValueError(f"the arguments '{' '.join(operands)}'")
    return operands[0]


def _parse_flac(arguments: list[str]) -> AudioSource:
    return AudioSource(_get_only_path([argument for argument in arguments if not _FLAC_OPTION.fullmatch(argument)]))


def _parse_sph2pipe(arguments: list[str]) -> AudioSource:
    channel = None
    operands = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument.startswith("-f"):
            if argument == "-f":
                next(remaining, "")
        elif argument.startswith("-c"):
            channel = _parse_channel_number(argument[2:] or next(remaining, ""))
        elif argument != "-p":
            operands.append(argument)
    return AudioSource(_get_only_path(operands), channel)


def _parse_sox(arguments: list[str]) -> AudioSource:
    operands: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        if len(operands) < 2 and (option := _SOX_FORMAT_OPTION.fullmatch(argument)):
            name = (option[1] or option[3]).lstrip("-")
            value = option[2] or option[4] or next(remaining, "")
            # Before the input, these options override its header, which changes what is heard.
            if not operands and (not name.startswith("t") or _SOX_HEADERLESS_TYPE.fullmatch(value)):
                raise ValueError(f"the input option '{argument}'")
        elif not _SOX_GLOBAL_OPTION.fullmatch(argument):
            operands.append(argument)
    match operands:
        case [path, "-"]:
            return AudioSource(_get_only_path([path]))
        case [path, "-", "remix", number]:
            return AudioSource(_get_only_path([path]), _parse_channel_number(number))
        case [_, "-", *effects]:
            raise ValueError(f"the effect '{' '.join(effects)}'")
        case _:
            raise ValueError(f"the arguments '{' '.join(operands)}'")


def _parse_channel_number(text: str) -> int:
    """These programs count channels from 1."""
    if not re.fullmatch(r"[1-9][0-9]?", text):
        raise ValueError(f"the channel '{text}'")
    return int(text) - 1


_PARSERS: dict[str, Callable[[list[str]], AudioSource]] = {
    "flac": _parse_flac,
    "sph2pipe": _parse_sph2pipe,
    "sox": _parse_sox,
}
