"""Enhancers that are a user's function, class or program."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from noisetrack._common.arrays import Waveform
from noisetrack.custom_code.command import CustomCommand
from noisetrack.custom_code.function import CustomFunction
from noisetrack.data.audio import read_audio
from noisetrack.data.audio_decoding import normalize_samples
from noisetrack.data.pcm_file import write_pcm_file
from noisetrack.enhancement.alignment import align_output
from noisetrack.errors import InputError
from noisetrack.stages import Enhancer, StageContext

INPUT_PLACEHOLDER = "{input}"
OUTPUT_PLACEHOLDER = "{output}"


@dataclass(frozen=True)
class FunctionEnhancer(Enhancer):
    """Maps (samples, rate) to samples at the same rate."""

    function: CustomFunction

    def prepare(self, context: StageContext) -> Callable[[Waveform], Waveform]:
        self.function.check_signature(argument_count=2, optional_names=("knowledge",))
        uses_context = self.function.has_parameter("knowledge")
        call = self.function.bind(knowledge=context) if uses_context else self.function.bind_once()
        rate = context.front_end.rate

        def enhance(samples: Waveform) -> Waveform:
            result = call(samples.copy(), rate)  # Some libraries work in place.
            if isinstance(result, np.ndarray):
                result = np.atleast_1d(result.squeeze())
                if result.dtype.kind in "iu" and result.dtype.itemsize <= 4:
                    result = normalize_samples(result)
            output = self.function.validate_array(result, (None,))
            if problem := _check_duration(output, samples, rate):
                raise self.function.create_error(problem)
            return align_output(output, samples, rate)

        return enhance


@dataclass(frozen=True)
class CommandEnhancer(Enhancer):
    """Reads the WAV file {input}, and writes an audio file {output} at any rate."""

    command: CustomCommand

    def prepare(self, context: StageContext) -> Callable[[Waveform], Waveform]:
        rate = context.front_end.rate

        def enhance(samples: Waveform) -> Waveform:
            with TemporaryDirectory(prefix="noisetrack-") as directory:
                input_path = Path(directory, "input.wav")
                output_path = Path(directory, "output.wav")
                gain = write_pcm_file(input_path, samples, rate)
                self.command.run({INPUT_PLACEHOLDER: input_path, OUTPUT_PLACEHOLDER: output_path})
                try:
                    output = read_audio(output_path, rate) / np.float32(gain)
                except InputError as error:
                    raise self.command.create_error(f"wrote no usable audio to {OUTPUT_PLACEHOLDER}: {error}") from None
            if problem := _check_duration(output, samples, rate):
                raise self.command.create_error(problem)
            return align_output(output, samples, rate)

        return enhance


def _check_duration(output: Waveform, samples: Waveform, rate: int) -> str | None:
    """Padding and a delay change the duration a little. Another sample rate changes it in proportion."""
    if abs(len(output) - len(samples)) <= 0.5 * rate + 0.02 * len(samples):
        return None
    return f"returned {len(output)} samples for {len(samples)}. Keep the duration, and the rate of {rate} Hz"
