from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import synthetic_data
from audio_files import decode_audio, encode_audio

import noisetrack
from noisetrack.cli.main import main

TAGS = {"title": "Entrevista número 1", "artist": "Ana"}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make_recording(rng, rate=8000, channel_count=1):
    """One second of bursts in white noise, as (samples, channels)."""
    bursts = synthetic_data.generate_bursts(rng, 1, rate)
    return 0.5 * bursts[:, None] / np.abs(bursts).max() + 0.01 * rng.standard_normal((rate, channel_count))


def read_tags(path):
    with av.open(path) as container:
        return {key.lower(): value for key, value in (container.streams.audio[0].metadata | container.metadata).items()}


def test_rate_length_channels_and_depth_are_preserved(tmp_path, rng):
    noisy = synthetic_data.generate_bursts(rng, 9, 44100)[:, None] + 0.01 * rng.standard_normal((9 * 44100, 2))
    soundfile.write("in.wav", noisy, 44100, "PCM_24")
    soundfile.write("sample.flac", 0.01 * rng.standard_normal(20_000), 8000)
    assert main(["enhance", "in.wav", "out/a.flac", "--noise", "sample.flac", "--plot", "track.png"]) == 0
    info = soundfile.info("out/a.flac")
    assert (info.samplerate, info.frames, info.channels, info.subtype) == (44100, len(noisy), 2, "PCM_24")
    assert (tmp_path / "track.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["in.wav", "./in.wav"], "would be lost"),
        (["in.wav", "-o", ".", "--force"], "would be lost"),
        (["gone.wav", "-o", "in.wav", "--force"], "in.wav is a file"),
        (["a.wav", "b.wav", "in.wav", "--force"], "add --output-directory"),
        (["in.wav", "other/in.wav", "-o", "out"], "would both become"),
        (["in.wav", "out.txt"], "End it with .wav"),
        (["gone.wav", "out.wav"], "gone.wav does not exist"),
        (["in.wav", "out.wav", "--noise", "in.wav"], "in.wav is silent or shorter"),
        (["in.wav", "out.wav", "--study", "nowhere"], "systems.json is missing"),
    ],
)
def test_invalid_arguments_write_nothing(tmp_path, capsys, arguments, message):
    soundfile.write("in.wav", np.full(4000, 0.25), 8000)
    assert main(["enhance", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in.wav"]
    assert (soundfile.read("in.wav")[0] == 0.25).all()


def test_existing_output_is_replaced_only_with_force(rng, capsys):
    soundfile.write("in.wav", make_recording(rng), 8000)
    Path("out.wav").write_text("a recording")
    assert main(["enhance", "in.wav", "out.wav"]) == 2
    assert "--force" in capsys.readouterr().err
    assert Path("out.wav").read_text() == "a recording"
    assert main(["enhance", "in.wav", "out.wav", "--force"]) == 0
    assert soundfile.info("out.wav").frames == 8000


def test_directory_is_mirrored_despite_an_unreadable_file(rng, capsys):
    Path("calls/monday").mkdir(parents=True)
    Path("calls/broken.wav").write_text("not audio")
    for name in ("calls/monday/a.flac", "calls/b:c.wav", "extra.wav"):
        soundfile.write(name, make_recording(rng), 8000)
    for _ in range(2):
        assert main(["enhance", "calls", "extra.wav", "-o", "calls/out", "--force"]) == 2
        assert "broken.wav cannot be read" in capsys.readouterr().err
    outputs = sorted(path.as_posix() for path in Path("calls/out").rglob("*.*"))
    assert outputs == ["calls/out/b:c.wav", "calls/out/extra.wav", "calls/out/monday/a.flac"]


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg", "m4a", "opus", "aiff", "mka"])
def test_tags_length_and_alignment_are_preserved(rng, suffix):
    encode_audio("in.flac", make_recording(rng, 48000, 2)[:47_001], 48000, "flac", tags=TAGS)
    assert main(["enhance", "in.flac", f"out.{suffix}"]) == 0
    assert read_tags(f"out.{suffix}").items() >= TAGS.items()
    expected = noisetrack.enhance(decode_audio("in.flac"), 48000)
    output = decode_audio(f"out.{suffix}")
    assert output.shape == expected.shape
    assert np.corrcoef(output.ravel(), expected.ravel())[0, 1] > 0.9


@pytest.mark.parametrize(("rate", "level", "bit_rate"), [(44100, 128 / 288, 192_000), (16000, 96 / 152, 64_000)])
def test_mp3_bit_rate_is_preserved(rng, rate, level, bit_rate):
    soundfile.write("in.mp3", make_recording(rng, rate, 2), rate, compression_level=level, bitrate_mode="CONSTANT")
    assert main(["enhance", "in.mp3", "out.mp3"]) == 0
    for name in ("in.mp3", "out.mp3"):
        with av.open(name) as container:
            assert container.streams.audio[0].cctx.bit_rate == bit_rate


def test_time_code_and_ixml_are_preserved(rng):
    tags = {"time_reference": "1728000000", "description": "scene 4", "origination_date": "2026-05-01"}
    encode_audio("in.wav", make_recording(rng), 8000, "pcm_s24le", tags=tags, options={"write_bext": "1"})
    chunk = b"iXML\x0a\0\0\0<BWFXML/>\n"
    content = Path("in.wav").read_bytes() + chunk
    Path("in.wav").write_bytes(b"RIFF" + (len(content) - 8).to_bytes(4, "little") + content[8:])
    assert main(["enhance", "in.wav", "out.wav"]) == 0
    assert read_tags("out.wav")["time_reference"] == "1728000000"
    output = Path("out.wav").read_bytes()
    assert output[output.index(b"bext") + 8 :].startswith(b"scene 4")
    assert chunk in output


def test_video_is_copied_or_reported(rng, capsys):
    encode_audio("in.mp4", make_recording(rng, 16000), 16000, "aac", video=True)
    assert main(["enhance", "in.mp4", "out.mp4"]) == 0
    with av.open("out.mp4") as container:
        assert len(list(container.decode(video=0))) == 3
    assert main(["enhance", "in.mp4", "out.wav"]) == 0
    assert "lacks the input's video track" in capsys.readouterr().err


def test_cover_art_is_copied(rng):
    with av.open("in.flac", "w") as output:
        cover = output.add_stream("png", width=8, height=8, pix_fmt="rgb24")
        cover.disposition = av.stream.Disposition.attached_pic
        audio = output.add_stream("flac", rate=8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.float32(make_recording(rng).T), format="flt", layout="mono")
        frame.sample_rate = 8000
        output.mux(cover.encode(av.VideoFrame.from_ndarray(np.full((8, 8, 3), 7, np.uint8))) + cover.encode(None))
        output.mux(audio.encode(frame) + audio.encode(None))
    for name in ("out.flac", "out.mp3", "out.m4a"):
        assert main(["enhance", "in.flac", name]) == 0
        with av.open(name) as container:
            assert (next(container.decode(video=0)).to_ndarray() == 7).all()


@pytest.mark.parametrize(("source", "target"), [("in.ogg", "out.wav"), ("in.wav", "out.ogg")])
def test_surround_channel_order_is_preserved(rng, source, target):
    soundfile.write(source, make_recording(rng, 16000) * np.geomspace(1, 0.1, 6), 16000)
    assert main(["enhance", source, target]) == 0
    input_order, output_order = (decode_audio(name).std(axis=0).argsort() for name in (source, target))
    np.testing.assert_array_equal(output_order, input_order)


def test_peak_over_full_scale_is_scaled_unless_output_is_float(rng, capsys):
    soundfile.write("in.wav", 60 * make_recording(rng), 8000, "FLOAT")
    assert main(["enhance", "in.wav", "out.wav"]) == 0
    assert "scaled" not in capsys.readouterr().err
    assert main(["enhance", "in.wav", "out.flac"]) == 0
    assert "scaled by -" in capsys.readouterr().err
    unscaled = soundfile.read("out.wav")[0]
    assert np.abs(unscaled).max() > 1
    np.testing.assert_allclose(soundfile.read("out.flac")[0], 0.99 * unscaled / np.abs(unscaled).max(), atol=1e-5)


def test_exit_while_writing_leaves_no_file(tmp_path, rng, monkeypatch):
    def exit_process(*_):
        raise SystemExit(143)

    soundfile.write("in.wav", make_recording(rng), 8000)
    monkeypatch.setattr("noisetrack.data.audio_writing.copy_wav_chunks", exit_process)
    with pytest.raises(SystemExit):
        main(["enhance", "in.wav", "out.wav"])
    assert [path.name for path in tmp_path.iterdir()] == ["in.wav"]


def test_tag_in_legacy_encoding_is_preserved(rng):
    encode_audio("in.wav", make_recording(rng), 8000, "pcm_s16le", tags={"title": "cafe"})
    Path("in.wav").write_bytes(Path("in.wav").read_bytes().replace(b"cafe", b"caf\xe9"))
    assert main(["enhance", "in.wav", "out.wav"]) == 0
    assert b"caf\xe9" in Path("out.wav").read_bytes()


@pytest.mark.parametrize(("channel_count", "target"), [(3, "out.flac"), (4, "out.ogg"), (10, "out.wav")])
def test_microphone_array_keeps_its_channels(rng, channel_count, target):
    soundfile.write("in.wav", make_recording(rng) * np.geomspace(1, 0.1, channel_count), 8000)
    assert main(["enhance", "in.wav", target]) == 0
    levels = soundfile.read(target)[0].std(axis=0)
    np.testing.assert_array_equal(np.argsort(-levels), range(channel_count))


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.opus", "libopus")])
def test_bit_rate_of_other_codecs_is_preserved(rng, name, codec):
    encode_audio(name, np.tile(make_recording(rng, 48000), (2, 1)), 48000, codec, bit_rate=48_000)
    assert main(["enhance", name, "-o", "out"]) == 0
    assert Path("out", name).stat().st_size == pytest.approx(Path(name).stat().st_size, rel=0.2)


def test_uncompressed_audio_of_a_camera_file_stays_uncompressed(rng):
    encode_audio("in.mov", make_recording(rng), 8000, "pcm_s24le", video=True)
    assert main(["enhance", "in.mov", "out.mov"]) == 0
    with av.open("out.mov") as container:
        assert container.streams.audio[0].cctx.name == "pcm_s24le"
