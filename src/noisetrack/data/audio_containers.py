"""The byte structure of audio containers: where concatenated streams begin, and whether one is truncated.

FFmpeg and libsndfile both decode what is left of a truncated file without an error, so sizes are checked here.
"""

import mmap
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

type Buffer = bytes | mmap.mmap

_FLAC_SIGNATURE = re.compile(rb"fLaC[\x00\x80]\x00\x00\x22")
_TRAILER_SIGNATURE = re.compile(rb"TAG|ID3|APETAGEX|\x00{64}")
_CHUNK_ID = re.compile(rb"[\x20-\x7e]{4}")
_XING_HEADER = re.compile(rb"\xff.{12,37}(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})", re.DOTALL)
_ID3V1_SIZE = 128
_OGG_FIRST_PAGE = 2
_OGG_LAST_PAGE = 4


class ByteRange(NamedTuple):
    """The bytes of one self-contained stream. A file made by `cat` has several."""

    start: int
    stop: int
    is_truncated: bool = False
    is_seekable: bool = False
    """The container is one in which libsndfile seeks exactly, if the encoding is PCM or FLAC."""
    ignore_length: bool = False
    """The header of this WAV declares less audio than follows it."""


class Chunk(NamedTuple):
    id: bytes
    offset: int
    """Of the payload, in bytes from the start of the file."""
    size: int


def find_streams(data: Buffer) -> list[ByteRange]:
    """Return the consecutive streams in a file's bytes. An unknown container is one stream."""
    streams: list[ByteRange] = []
    start = 0
    while start < len(data):
        streams.append(_measure_stream(data, start))
        start = streams[-1].stop
    return streams


def iterate_chunks(data: Buffer, offset: int, *, byte_order: Literal["little", "big"] = "little") -> Iterator[Chunk]:
    """Yield the RIFF or IFF chunks from `offset` onwards."""
    while offset + 8 <= len(data):
        size = int.from_bytes(data[offset + 4 : offset + 8], byte_order)
        yield Chunk(data[offset : offset + 4], offset + 8, size)
        offset += 8 + size + size % 2


def _measure_stream(data: Buffer, start: int) -> ByteRange:
    signature = data[start : start + 4]
    match signature:
        case b"RIFF" | b"RIFX" | b"RF64" | b"BW64" if data[start + 8 : start + 12] == b"WAVE":
            return _measure_wave(data, start)
        case b"OggS":
            return _measure_ogg(data, start)
        case b"fLaC":
            next_stream = _FLAC_SIGNATURE.search(data, start + 4)
            return ByteRange(start, next_stream.start() if next_stream else len(data), is_seekable=True)
    if signature.startswith((b"ID3", b"\xff")):
        return _measure_mp3(data, start)
    declared_size = _read_declared_size(data, start)
    is_truncated = start + declared_size > len(data) and not _is_placeholder(declared_size)
    is_seekable = signature in (b"riff", b".snd", b"FORM", b"NIST", b"caff")
    return ByteRange(start, len(data), is_truncated, is_seekable)


def _is_placeholder(size: int) -> bool:
    """Whether `size` is what a writer to a pipe declares: near a large power of 2, or a multiple of 10^8."""
    is_near_power_of_two = any(abs(size - 2**exponent) <= 2**17 for exponent in (30, 31, 32))
    is_sox_aiff_size = abs(size - 0x7F000000) < 2**12
    return is_near_power_of_two or is_sox_aiff_size or size >= 2**48 or (size >= 10**8 and size % 10**8 < 100)


def _read_declared_size(data: Buffer, start: int) -> int:
    """Return the stream's size in bytes according to its header, or 0 if it declares none."""
    header = data[start : start + 1024]
    match header[:4]:
        case b"RIFF":
            return 8 + int.from_bytes(header[4:8], "little")
        case b"riff":
            return int.from_bytes(header[16:24], "little") - 7  # Wave64 may omit its final padding.
        case b".snd":
            return int.from_bytes(header[4:8]) + int.from_bytes(header[8:12])
        case b"FORM":
            chunks = iterate_chunks(data, start + 12, byte_order="big")
            return next((chunk.offset + chunk.size - start for chunk in chunks if chunk.id == b"SSND"), 0)
        case b"NIST":
            return _read_sphere_size(header)
        case b"caff":
            return _read_caf_size(data, start)
        case b"\x1a\x45\xdf\xa3":
            return _read_matroska_size(header)
    return _read_mp4_size(data, start) if header[4:8] == b"ftyp" else 0


def _read_sphere_size(header: bytes) -> int:
    fields = dict(re.findall(rb"(\w+) -(?:i|s\d+) (\d+)", header))
    if b"embedded-" in header:  # Compressed: the decoder's sample count is checked instead.
        return 0
    frame_size = int(fields.get(b"channel_count", 1)) * int(fields.get(b"sample_n_bytes", 1))
    return 1024 + int(fields.get(b"sample_count", 0)) * frame_size


def _read_caf_size(data: Buffer, start: int) -> int:
    offset = start + 8
    while offset + 12 <= len(data):
        offset += 12 + int.from_bytes(data[offset + 4 : offset + 12])
    return offset - start


def _read_mp4_size(data: Buffer, start: int) -> int:
    offset = start
    while _CHUNK_ID.fullmatch(data[offset + 4 : offset + 8]):
        box_type = data[offset + 4 : offset + 8]
        size = int.from_bytes(data[offset : offset + 4])
        if size == 1:
            size = int.from_bytes(data[offset + 8 : offset + 16])
        # Phones append trailers that are not boxes.
        if size < 8 or (offset + size > len(data) and box_type not in (b"mdat", b"moov", b"moof")):
            break
        offset += size
    return offset - start


def _read_matroska_size(header: bytes) -> int:
    segment = re.search(rb"\x18\x53\x80\x67([^\x00])", header)
    if not segment:
        return 0
    width = 9 - segment[1][0].bit_length()
    unknown_size = (1 << 7 * width) - 1
    size = int.from_bytes(header[segment.start(1) : segment.start(1) + width]) & unknown_size
    return 0 if size == unknown_size else segment.start(1) + width + size


def _measure_wave(data: Buffer, start: int) -> ByteRange:
    byte_order: Literal["little", "big"] = "big" if data[start : start + 4] == b"RIFX" else "little"
    size_64_bit = None
    for chunk in iterate_chunks(data, start + 12, byte_order=byte_order):
        if chunk.id == b"ds64":
            size_64_bit = int.from_bytes(data[chunk.offset + 8 : chunk.offset + 16], "little")
        elif chunk.id == b"data":
            break
    else:
        return ByteRange(start, len(data), is_truncated=True)
    size = chunk.size if size_64_bit is None else size_64_bit
    stop = chunk.offset + size
    if stop > len(data):
        return ByteRange(start, len(data), is_truncated=not _is_placeholder(size), is_seekable=True)

    if size % 2 and data[stop : stop + 1] == b"\0":
        stop += 1
    for trailer in iterate_chunks(data, stop, byte_order=byte_order):
        if trailer.id in (b"RIFF", b"RF64"):
            return ByteRange(start, trailer.offset - 8, is_seekable=True)
        if not _CHUNK_ID.fullmatch(trailer.id) or trailer.offset + trailer.size > len(data):
            break
        stop = trailer.offset + trailer.size
    # A recorder that could not update its header leaves samples where the next chunk would be.
    riff_stop = start + 8 + int.from_bytes(data[start + 4 : start + 8], byte_order)
    has_more_samples = stop <= chunk.offset + size + 1 and len(data) > stop
    if size:
        has_more_samples &= len(data) > max(riff_stop, stop + 256) and not _TRAILER_SIGNATURE.match(data, stop)
    return ByteRange(start, len(data), is_seekable=not has_more_samples, ignore_length=has_more_samples)


def _measure_mp3(data: Buffer, start: int) -> ByteRange:
    """End the stream where another with a Xing header begins, so that the padding of each is removed."""
    stop = _find_mp3_stop(data, start)
    if stop and data[stop : stop + 3] == b"TAG":
        stop += _ID3V1_SIZE
    return ByteRange(start, stop if stop and _find_mp3_stop(data, stop) else len(data))


def _find_mp3_stop(data: Buffer, offset: int) -> int | None:
    """Return the offset at which the MP3 stream at `offset` ends according to its Xing header, if it has one."""
    if data[offset : offset + 3] == b"ID3":
        size_digits = data[offset + 6 : offset + 10]
        offset += 10 + sum(digit << 7 * index for index, digit in enumerate(reversed(size_digits)))
    header = _XING_HEADER.match(data[offset : offset + 64])
    return offset + int.from_bytes(header[1]) if header and any(header[1]) else None


def _measure_ogg(data: Buffer, start: int) -> ByteRange:
    offset = start
    previous_flags = _OGG_FIRST_PAGE
    while len(header := data[offset : offset + 27]) == 27 and header.startswith(b"OggS"):
        if header[5] & _OGG_FIRST_PAGE and not previous_flags & _OGG_FIRST_PAGE:
            return ByteRange(start, offset)
        previous_flags = header[5]
        offset += 27 + header[26] + sum(data[offset + 27 : offset + 27 + header[26]])
    if previous_flags & _OGG_LAST_PAGE and offset <= len(data):
        next_stream = data.find(b"OggS\x00\x02", offset)  # A tag may lie between two streams.
        return ByteRange(start, next_stream if next_stream > 0 else len(data))
    return ByteRange(start, len(data), is_truncated=True)
