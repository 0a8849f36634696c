"""Copying what accompanies a file's audio: video, subtitles, cover art, markers and broadcast metadata."""

import io
import mmap
from pathlib import Path
from typing import Any

import av

from noisetrack.data.audio_containers import iterate_chunks

BEXT_FIELDS = {
    "comment": "description",
    "encoded_by": "originator",
    "date": "origination_date",
    "creation_time": "origination_time",
}
"""FFmpeg reads these fields of a Broadcast WAV under one name, and writes them under another."""
_COPIED_WAV_CHUNKS = (b"iXML", b"axml", b"cart", b"cue ", b"smpl", b"id3 ", b"ID3 ", b"_PMX")
_VIDEO_SUFFIXES = (".mkv", ".mov", ".mp4", ".webm")
_COVER_ART_SUFFIXES = (".flac", ".m4a", ".m4b", ".mp3", ".mp4")


class TrackCopier:
    """Copies the video, subtitles and cover art that the output's format supports, without decoding them."""

    def __init__(self, template: Any, output: Any) -> None:
        """`template` and `output` are PyAV containers. Nothing has been muxed into `output`."""
        audio = template.streams.audio[0]
        self.audio_start_time = 0.0
        """In seconds. It keeps the audio synchronized with the video."""
        self.omitted_tracks = [f"audio track {index}" for index in range(2, len(template.streams.audio) + 1)]
        self._output = output
        self._copies: dict[int, Any] = {}
        self._copied_time = -float("inf")
        for stream in (*template.streams.video, *template.streams.subtitles):
            is_cover_art = bool(stream.disposition & av.stream.Disposition.attached_pic)
            suffixes = _COVER_ART_SUFFIXES if is_cover_art else _VIDEO_SUFFIXES
            if Path(output.name).suffix.lower() not in suffixes or not self._add_stream(stream):
                self.omitted_tracks.append("cover art" if is_cover_art else f"{stream.type} track")
            elif not is_cover_art:
                self.audio_start_time = float((audio.start_time or 0) * audio.time_base)
        packets = template.demux() if self._copies else ()
        self._packets = (packet for packet in packets if packet.size and packet.stream_index in self._copies)

    def _add_stream(self, stream: Any) -> bool:
        """Return whether the output's format supports the codec of `stream`."""
        try:
            copy = self._output.add_stream_from_template(stream, opaque=True)
        except ValueError:
            return False
        copy.metadata.update(stream.metadata)
        copy.disposition = stream.disposition
        self._copies[stream.index] = copy
        return True

    def copy_until(self, seconds: float) -> None:
        """Mux the packets up to `seconds`, so that they interleave with the audio."""
        while self._copied_time <= seconds and (packet := next(self._packets, None)) is not None:
            self._copied_time = (packet.dts or 0) * packet.time_base
            packet.stream = self._copies[packet.stream_index]
            self._output.mux(packet)


def copy_wav_chunks(source_path: Path, path: Path) -> None:
    """Append the metadata chunks that FFmpeg does not write, such as markers and iXML, if both files are WAV."""
    with source_path.open("rb") as source, path.open("r+b") as output:
        if source.read(4) != b"RIFF" or source.read(8)[4:] != b"WAVE" or output.read(4) != b"RIFF":
            return
        output.seek(0, io.SEEK_END)
        with mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_READ) as data:
            for chunk in iterate_chunks(data, 12):
                if chunk.id == b"data" and not chunk.size:  # Samples follow, not chunks.
                    break
                has_labels = chunk.id == b"LIST" and data[chunk.offset : chunk.offset + 4] == b"adtl"
                if (chunk.id in _COPIED_WAV_CHUNKS or has_labels) and chunk.offset + chunk.size <= len(data):
                    output.write(data[chunk.offset - 8 : chunk.offset + chunk.size] + bytes(chunk.size % 2))
        riff_size = output.tell() - 8
        output.seek(4)
        output.write(riff_size.to_bytes(4, "little"))
