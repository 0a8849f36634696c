"""Files of room impulse responses, and their division between dev and test."""

from pathlib import Path

import numpy as np

from noisetrack._common.arrays import Waveform
from noisetrack.conditions.rooms import prepare_room_response
from noisetrack.data.audio import list_audio_files
from noisetrack.data.audio_file import inspect_audio
from noisetrack.data.speech import Part
from noisetrack.errors import InputError

MAX_RESPONSE_SECONDS = 60
_ROOMS_PER_DEV_ROOM = 3


def list_room_files(path: Path, part: Part) -> list[Path]:
    """Return the responses that `part` uses from `path`, a file or a directory. Index them by `choose_room_index`.

    Every third room belongs to dev and train, and the others to test. With fewer than 3 rooms, all parts use all.
    A room is a subdirectory if the responses are in at least 3 of them, and otherwise a file.
    """
    if not path.is_dir():
        return [path]
    files = list_audio_files(path)
    if not files:
        raise InputError(f"{path} has no audio files. Set room to an impulse response, or to a directory of them.")
    has_room_directories = len({file.parent for file in files}) >= _ROOMS_PER_DEV_ROOM
    file_rooms = {file: file.parent if has_room_directories else file.with_suffix("") for file in files}
    rooms = sorted(set(file_rooms.values()))
    if len(rooms) < _ROOMS_PER_DEV_ROOM:
        return files
    dev_rooms = set(rooms[1::_ROOMS_PER_DEV_ROOM])
    return [file for file, room in file_rooms.items() if (room in dev_rooms) == (part != "test")]


def read_room_response(path: Path, rate: int) -> Waveform:
    """Return the (samples,) response at `rate` Hz, for `apply_room`. Raise `InputError` if it is unusable."""
    audio = inspect_audio(path)
    if audio.duration > MAX_RESPONSE_SECONDS:
        raise InputError(
            f"{path} lasts {audio.duration:.0f} s, and an impulse response at most {MAX_RESPONSE_SECONDS} s. "
            "Set room to the response itself, not to a recording made in the room."
        )
    channels = np.concatenate(list(audio.read_blocks(0, None)))
    try:
        return prepare_room_response(channels, source_rate=audio.rate, rate=rate)
    except ValueError as error:
        raise InputError(f"{path}: {error}. Remove the file, or replace it with a measured response.") from None
