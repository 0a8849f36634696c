from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from audio_files import decode_audio, encode_audio

from noisetrack.data import audio_file
from noisetrack.data.audio import list_audio_files, probe_duration, read_audio
from noisetrack.errors import InputError


def make_tone(rate):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(2 * rate) / rate)


@pytest.mark.parametrize(
    ("name", "rate", "subtype"),
    [
        ("a.wav", 8000, "ULAW"),
        ("a.wav", 48000, "PCM_24"),
        ("a b.flac", 44100, None),
        ("a.ogg", 22050, None),
        ("a.nist", 16000, None),
    ],
)
def test_formats_and_rates_give_the_same_signal(tmp_path, name, rate, subtype):
    soundfile.write(tmp_path / name, np.column_stack([make_tone(rate)] * 2), rate, subtype)
    np.testing.assert_allclose(read_audio(tmp_path / name, 8000)[400:-400], make_tone(8000)[400:-400], atol=0.03)


def test_anti_phase_stereo_is_not_silence(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.column_stack([make_tone(8000), -make_tone(8000)]), 8000)
    assert read_audio(tmp_path / "a.wav", 8000).std() == pytest.approx(make_tone(8000).std(), rel=0.01)


SOUNDFILE_NAMES = ["a.wav", "a.flac", "a.aiff", "a.mp3", "a.ogg", "a.nist", "a.au", "a.w64", "a.rf64", "a.caf"]
FFMPEG_CODECS = {
    "a.m4a": "aac",
    "a.mp4": "aac",
    "a.webm": "libopus",
    "a.opus": "libopus",
    "a.mka": "flac",
    "a.wv": "wavpack",
}
NAMES = [*SOUNDFILE_NAMES, *FFMPEG_CODECS]


def write_noise(path, rng, *, seconds=2, rate=48000):
    samples = 0.1 * rng.standard_normal((round(seconds * rate), 1))
    if path.name in FFMPEG_CODECS:
        is_video = path.suffix == ".mp4"
        options = {"movflags": "faststart"} if is_video else {}
        encode_audio(path, samples, rate, FFMPEG_CODECS[path.name], options=options, video=is_video)
    else:
        soundfile.write(path, samples, rate)
    return path


@pytest.mark.parametrize("name", NAMES)
def test_whole_file_and_spans_match_sequential_decoding(tmp_path, rng, name):
    path = write_noise(tmp_path / name, rng)
    expected = decode_audio(path)[:, 0]
    assert probe_duration(path) == pytest.approx(2, abs=0.001)
    np.testing.assert_array_equal(read_audio(path, 48000), expected)
    for start, stop in [(0, 777), (90_000, 200_000), (100_000, 100_001), *np.sort(rng.integers(0, 96_000, (5, 2)))]:
        np.testing.assert_array_equal(read_audio(path, 48000, span=(start / 48000, stop / 48000)), expected[start:stop])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("fraction", [0.4, 0.9])
def test_truncated_file_is_refused(tmp_path, rng, name, fraction):
    path = write_noise(tmp_path / name, rng)
    content = path.read_bytes()
    path.write_bytes(content[: round(fraction * len(content))])
    with pytest.raises(InputError, match=f"{name} is truncated"):
        probe_duration(path)
    with pytest.raises(InputError, match=f"{name} is truncated"):
        read_audio(path, 8000)


def test_spans_of_compressed_file_decode_it_once_until_it_changes(tmp_path, rng, monkeypatch):
    calls = []
    decode_stream = audio_file.decode_stream
    monkeypatch.setattr(
        audio_file, "decode_stream", lambda *args, **kwargs: calls.append(1) or decode_stream(*args, **kwargs)
    )
    path = write_noise(tmp_path / "a.mp3", rng)
    for start in rng.uniform(0.1, 1.9, 30):
        read_audio(path, 8000, span=(start, start + 0.1))
    assert len(calls) == 1
    write_noise(path, rng, seconds=3)
    np.testing.assert_array_equal(read_audio(path, 48000, span=(1, None)), decode_audio(path)[48000:, 0])


@pytest.mark.parametrize("size", [0, 2000, 2 * 10**9, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
def test_wav_with_placeholder_size_is_read_whole(tmp_path, rng, size):
    path = write_noise(tmp_path / "a.wav", rng)
    expected = soundfile.read(path, dtype="float32")[0]
    content = bytearray(path.read_bytes())
    content[4:8] = min(size + 36, 0xFFFFFFFF).to_bytes(4, "little")
    content[40:44] = size.to_bytes(4, "little")
    path.write_bytes(content)
    assert probe_duration(path) == 2
    np.testing.assert_array_equal(read_audio(path, 48000), expected)


def test_flac_without_sample_count_is_read_whole(tmp_path, rng):
    path = write_noise(tmp_path / "a.flac", rng)
    expected = soundfile.read(path, dtype="float32")[0]
    content = path.read_bytes()
    path.write_bytes(content[:22] + bytes(20) + content[42:])
    assert probe_duration(path) == 2
    np.testing.assert_array_equal(read_audio(path, 48000), expected)


def test_variable_bit_rate_mp3_without_header_is_read_whole(tmp_path, rng):
    path = tmp_path / "a.mp3"
    soundfile.write(path, np.pad(0.1 * rng.standard_normal(24_000), (0, 120_000)), 48000)
    content = path.read_bytes()
    path.write_bytes(content[content.index(b"\xff\xfb", 4) :])
    assert 3 <= probe_duration(path) == len(read_audio(path, 48000)) / 48000 < 3.06


@pytest.mark.parametrize("subtype", ["GSM610", "G721_32", "IMA_ADPCM", "MS_ADPCM", "ALAW"])
def test_telephone_codecs_match_libsndfile(tmp_path, subtype):
    path = tmp_path / "a.wav"
    soundfile.write(path, make_tone(8000), 8000, subtype)
    with soundfile.SoundFile(path) as file:
        expected = file.read(16_000)
    np.testing.assert_allclose(read_audio(path, 8000, span=(1, 2)), expected[8000:], atol=0.01)


@pytest.mark.parametrize("name", ["a.ogg", "a.opus", "a.wav", "a.flac", "a.mp3"])
@pytest.mark.parametrize("second_rate", [48000, 16000])
def test_concatenated_streams_are_read_whole(tmp_path, rng, name, second_rate):
    path = tmp_path / name
    first_content = write_noise(path, rng).read_bytes()
    first = read_audio(path, 48000)
    second_content = write_noise(path, rng, seconds=1.5, rate=second_rate).read_bytes()
    second = read_audio(path, 48000)
    path.write_bytes(first_content + second_content)
    assert probe_duration(path) == pytest.approx(3.5, abs=0.001)
    np.testing.assert_allclose(read_audio(path, 48000), np.concatenate([first, second]), atol=1e-5)


@pytest.mark.parametrize("sample_count", [300, 5000])
def test_short_vorbis_file_has_no_padding(tmp_path, rng, sample_count):
    path = write_noise(tmp_path / "a.ogg", rng, seconds=sample_count / 48000)
    np.testing.assert_allclose(read_audio(path, 48000), soundfile.read(path)[0], atol=1e-5)


def test_channel_selects_one_channel(tmp_path, rng):
    samples = np.float32(0.1 * rng.standard_normal((800, 2)))
    soundfile.write(tmp_path / "a.wav", samples, 8000, "FLOAT")
    np.testing.assert_array_equal(read_audio(tmp_path / "a.wav", 8000, channel=1), samples[:, 1])
    for channel in (-1, 2):
        with pytest.raises(InputError, match=f"no channel {channel}"):
            read_audio(tmp_path / "a.wav", 8000, channel=channel)


@pytest.mark.parametrize("name", ["a:b.mp3", "concat:x", "a%d.mp3"])
def test_file_name_is_never_a_protocol(tmp_path, rng, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_noise(tmp_path / "a.mp3", rng).rename(name)
    assert len(read_audio(Path(name), 8000)) == 16_000


@pytest.mark.parametrize(
    ("name", "playlist"),
    [
        ("list.wav", "ffconcat version 1.0\nfile a.mp3\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na.mp3\n#EXT-X-ENDLIST\n"),
    ],
)
def test_playlist_does_not_open_other_files(tmp_path, rng, monkeypatch, name, playlist):
    monkeypatch.chdir(tmp_path)
    write_noise(tmp_path / "a.mp3", rng)
    Path(name).write_text(playlist)
    with pytest.raises(InputError, match="cannot be read"):
        read_audio(Path(name), 8000)


@pytest.mark.parametrize("name", NAMES)
def test_corrupted_bytes_raise_only_input_error(tmp_path, rng, name):
    content = np.fromfile(write_noise(tmp_path / name, rng, seconds=0.1), np.uint8)
    for index in range(12):
        corrupted = content.copy()
        corrupted[rng.integers(4, 120, 2)] = rng.integers(0, 256, 2)
        path = tmp_path / f"{index}{name}"
        corrupted[: rng.choice([len(content), rng.integers(1, 200)])].tofile(path)
        with suppress(InputError):
            assert probe_duration(path) > 0
            assert np.isfinite(read_audio(path, 8000, span=(0, 1))).all()


def test_unusable_files_are_named(tmp_path):
    soundfile.write(tmp_path / "nan.wav", [0.1, np.nan], 8000, "FLOAT")
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), 8000)
    (tmp_path / "text.wav").write_text("not audio")
    (tmp_path / "tree.wav").mkdir()
    messages = {
        "nan": "NaN",
        "empty": "no audio",
        "text": "cannot be read",
        "gone": "does not exist",
        "tree": "directory",
    }
    for name, message in messages.items():
        with pytest.raises(InputError, match=f"{name}.wav.*{message}"):
            read_audio(tmp_path / f"{name}.wav", 8000)


def test_listing_is_sorted_and_skips_hidden_files(tmp_path):
    for name in ["b/z.WAV", "a.m4a", "._a.m4a", ".cache/c.wav", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list_audio_files(tmp_path) == [tmp_path / "a.m4a", tmp_path / "b/z.WAV"]


@pytest.mark.parametrize(
    ("muxer", "codec", "options"),
    [
        ("wav", "pcm_s16le", {}),
        ("wav", "pcm_s16le", {"rf64": "always"}),
        ("w64", "pcm_s16le", {}),
        ("aiff", "pcm_s16be", {}),
        ("au", "pcm_mulaw", {}),
        ("caf", "pcm_s16le", {}),
        ("flac", "flac", {}),
        ("webm", "libopus", {}),
        ("adts", "aac", {}),
        ("mpegts", "mp2", {}),
        ("mp4", "aac", {"movflags": "frag_keyframe+empty_moov"}),
    ],
)
def test_output_of_a_pipe_is_read_whole(tmp_path, rng, muxer, codec, options):
    path = tmp_path / "recording"
    with path.open("wb") as file:
        pipe = SimpleNamespace(write=file.write)
        encode_audio(pipe, 0.1 * rng.standard_normal((96_000, 2)), 48000, codec, muxer=muxer, options=options)
    assert 2 <= probe_duration(path) < 2.05
    assert 2 <= len(read_audio(path, 8000)) / 8000 < 2.05
