"""`noisetrack enhance`: reduce the noise in recordings."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

lazy import numpy as np
lazy from threadpoolctl import threadpool_limits
lazy from tqdm import tqdm

from noisetrack.cli.options import Subparsers, add_command
from noisetrack.errors import InputError
lazy from noisetrack._common.arrays import Array
lazy from noisetrack.api.audio import check_rate
lazy from noisetrack.api.denoising import MAX_SAMPLE_SECONDS, make_denoiser
lazy from noisetrack.data.audio import list_audio_files, read_audio
lazy from noisetrack.data.audio_file import AudioFile, inspect_audio, spool_blocks
lazy from noisetrack.data.audio_writing import WRITABLE_SUFFIXES, write_audio
lazy from noisetrack.enhancement.denoiser import Denoiser
lazy from noisetrack.features.spectrum import DECIBELS_PER_NAT
lazy from noisetrack.report.style import save_figure
lazy from noisetrack.report.track_figure import plot_noise_track

_PLOT_COLUMNS = 2000

type FilePair = tuple[Path, Path]
"""An input's path and its output's."""


def add_parser(commands: Subparsers) -> None:
    parser = add_command(
        commands,
        "enhance",
        "Reduce the noise in recordings of speech",
        "noisy.wav clean.wav",
        "noisy.flac clean.flac --noise cabin.wav --plot track.png",
        "calls/ interview.m4a --output-directory clean/",
    )
    parser.add_argument(
        "paths",
        metavar="PATH",
        type=Path,
        nargs="+",
        help="IN OUT, where OUT's suffix sets the format; with -o, inputs",
    )
    parser.add_argument(
        "-o",
        "--output-directory",
        metavar="DIR",
        type=Path,
        help="write here; every PATH is an input file or directory",
    )
    parser.add_argument("--suffix", help="the format of the files in DIR, such as flac (default: that of each input)")
    parser.add_argument("--force", action="store_true", help="replace existing outputs")
    parser.add_argument("--noise", metavar="SAMPLE", type=Path, help="1 s or more of the noise alone")
    parser.add_argument("--plot", metavar="TRACK.png", type=Path, help="plot the input, tracked noise and output")
    parser.add_argument("--study", metavar="RESULTS", type=Path, help="also use a finished study's speech prior")


def run_command(
    *,
    paths: list[Path],
    output_directory: Path | None,
    suffix: str | None,
    force: bool,
    noise: Path | None,
    plot: Path | None,
    study: Path | None,
) -> int:
    """Enhance each input. An unreadable one is reported, and the others are still written."""
    pairs = _pair_files(paths, output_directory, suffix)
    _check_outputs(pairs, noise=noise, plot=plot, force=force)
    denoisers: dict[int, Denoiser] = {}
    failure_count = 0
    for input_path, output_path in tqdm(pairs, unit="file", delay=1, disable=len(pairs) == 1 or None):
        try:
            audio = inspect_audio(input_path)
            check_rate(audio.rate, str(input_path))
        except InputError as error:
            failure_count += 1
            _print_message(str(error))
            continue
        if audio.rate not in denoisers:  # A bad --noise or --study would fail for every input, so it is not caught.
            sample = read_audio(noise, audio.rate, span=(0, MAX_SAMPLE_SECONDS)) if noise else None
            denoisers[audio.rate] = make_denoiser(audio.rate, noise_sample=sample, study=study, sample_name=str(noise))
        try:
            _enhance_file(audio, output_path, denoisers[audio.rate], plot=plot, force=force)
        except InputError as error:
            failure_count += 1
            _print_message(str(error))
    if len(pairs) > 1:
        _print_message(f"Enhanced {len(pairs) - failure_count} of {len(pairs)} files.")
    return 2 if failure_count else 0


def _print_message(message: str) -> None:
    tqdm.write(f"noisetrack: {message}", file=sys.stderr)


def _pair_files(paths: list[Path], output_directory: Path | None, suffix: str | None) -> list[FilePair]:
    if output_directory is None:
        if len(paths) != 2:
            raise InputError(f"Expected IN OUT, got {len(paths)} paths. For many inputs, add --output-directory DIR.")
        if not paths[0].is_dir():
            if suffix:
                raise InputError(f"--suffix requires --output-directory. The suffix of {paths[1]} sets its format.")
            return [(paths[0], paths[1])]
        output_directory = paths[1]
        paths = paths[:1]
    if output_directory.exists() and not output_directory.is_dir():
        raise InputError(f"{output_directory} is a file. Give a directory for the outputs.")

    pairs = []
    for path in paths:
        for input_path, relative_path in _list_inputs(path, output_directory):
            default_suffix = input_path.suffix if input_path.suffix.lower() in WRITABLE_SUFFIXES else ".wav"
            output_suffix = f".{suffix.lstrip('.')}" if suffix else default_suffix
            pairs.append((input_path, output_directory / relative_path.parent / f"{input_path.stem}{output_suffix}"))
    return list(dict.fromkeys(pairs))


def _list_inputs(path: Path, output_directory: Path) -> list[tuple[Path, Path]]:
    """Return each input that `path` names, with its path relative to the output directory."""
    if not path.is_dir():
        return [(path, Path(path.name))]
    files = list_audio_files(path)
    resolved_output = output_directory.resolve()
    if path.resolve() in resolved_output.parents:  # An earlier run's outputs are not inputs.
        files = [file for file in files if resolved_output not in file.resolve().parents]
    if not files:
        raise InputError(f"{path} contains no audio files. Check the path, or name the files.")
    return [(file, file.relative_to(path)) for file in files]


def _get_file_id(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _check_outputs(pairs: list[FilePair], *, noise: Path | None, plot: Path | None, force: bool) -> None:
    if plot and len(pairs) > 1:
        raise InputError(f"--plot requires one input, got {len(pairs)}.")
    if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"{plot} is not an image name. End it with .png, .pdf or .svg.")
    inputs_by_output: dict[Path, Path] = {}
    for input_path, output_path in pairs:
        if output_path.is_dir() or output_path.suffix.lower() not in WRITABLE_SUFFIXES:
            raise InputError(
                f"{output_path} is not an audio file name. End it with .wav, .flac, .mp3, .m4a, .ogg or .opus, "
                "or use --output-directory."
            )
        if (other_input := inputs_by_output.setdefault(output_path, input_path)) != input_path:
            raise InputError(
                f"{other_input} and {input_path} would both become {output_path}. Enhance them separately."
            )
    input_ids = {_get_file_id(path) for path in (*inputs_by_output.values(), noise) if path and path.exists()}
    for output_path in filter(None, (*inputs_by_output, plot)):
        if output_path.exists() and _get_file_id(output_path) in input_ids:
            raise InputError(f"{output_path} is also an input, and would be lost. Give the output another name.")
        _check_overwrite(output_path, force=force)


def _check_overwrite(path: Path, *, force: bool) -> None:
    if os.path.lexists(path) and not force:
        raise InputError(
            f"{path} exists. If it is an input, add --output-directory DIR. To replace it with the output, add --force."
        )


def _enhance_file(audio: AudioFile, output_path: Path, denoiser: Denoiser, *, plot: Path | None, force: bool) -> None:
    duration = audio.duration
    plot_stride = 1 + round(duration * audio.rate) // denoiser.hop // _PLOT_COLUMNS
    plot_columns = []

    def denoise_blocks() -> Iterator[Array]:
        hop_count = 0
        with tqdm(
            total=round(duration), unit="s", desc=audio.path.name, delay=1, leave=False, disable=None
        ) as progress:
            for samples, compute_spectra in denoiser.denoise_stream(audio.read_blocks()):
                if plot:
                    plot_columns.append(compute_spectra()[:, -hop_count % plot_stride :: plot_stride].copy())
                hop_count += len(samples) // denoiser.hop
                progress.update(hop_count * denoiser.hop // audio.rate - progress.n)
                yield samples

    # The peak must be known before the first sample is encoded.
    with threadpool_limits(1):
        enhanced = spool_blocks(denoise_blocks(), audio.channel_count)
    _check_overwrite(output_path, force=force)  # The file may have appeared since the first check.
    for notice in write_audio(output_path, enhanced, source=audio):
        _print_message(f"{output_path}: {notice}.")
    if plot:
        decibels = DECIBELS_PER_NAT * np.concatenate(plot_columns, axis=1)
        save_figure(plot_noise_track(decibels, denoiser.centres, duration), plot)
