"""Write enhancement.csv: what each method's enhancer does to the signal, with the input weight that it uses."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from noisetrack._common.arrays import Array, Waveform
from noisetrack._common.progress import progress_logger
from noisetrack.enhancement.enhancer_config import EnhancerConfig, mix_with_input
from noisetrack.enhancement.metrics import compute_si_sdr, compute_stoi
from noisetrack.jobs.audio_selection import select_utterances
from noisetrack.jobs.condition_audio import StoredCondition
from noisetrack.jobs.method_setup import StoredMethod, read_tuned_values, select_best_candidate
from noisetrack.recognizers.enhanced import EnhancedConfig, enhance_recording
from noisetrack.report.csv_files import write_csv
from noisetrack.stages import Recording, StageContext

_MAX_SECONDS = 60
"""Of audio in each condition."""
_GAIN_COLUMNS = ["si_sdr_gain_db", "stoi_gain"]

type _Setting = tuple[EnhancerConfig, float]
"""An enhancer and an input weight."""


def score_enhancement(
    *,
    files: Sequence[Path],
    enhancement: Path,
    methods: Mapping[str, Mapping[str, Sequence[StoredMethod]]],
    conditions: Sequence[StoredCondition],
) -> None:
    """`methods` has the candidates by name and noise. `conditions` omits clean speech, whose SI-SDR is infinite."""
    rows = defaultdict[str, list[tuple[object, ...]]](list)
    for stored in conditions if methods else ():
        condition = stored.condition
        progress_logger.info("%s", condition.directory)
        chosen = {name: select_best_candidate(by_noise[condition.name])[0] for name, by_noise in methods.items()}
        settings = {name: _get_setting(method) for name, method in chosen.items()}
        gains = _measure_gains(stored, set(settings.values()), next(iter(chosen.values())).load_context())
        for name, setting in settings.items():
            rows[name].append((name, condition.name, condition.snr_cell, *gains[setting]))
    ordered_rows = [row for name in methods for row in rows[name]]
    write_csv(enhancement, pd.DataFrame(ordered_rows, columns=["method", "noise", "snr", *_GAIN_COLUMNS]), "%.4f")


def _get_setting(method: StoredMethod) -> _Setting:
    config = method.setup.config
    assert isinstance(config, EnhancedConfig)
    assert config.enhancer
    return config.enhancer, config.get_input_weight(read_tuned_values(method.tuning))


def _measure_gains(stored: StoredCondition, settings: set[_Setting], context: StageContext) -> dict[_Setting, Array]:
    """Return the (2,) mean gains over the utterances with speech. Each enhancer runs once on each."""
    audio = stored.open()
    speech = audio.speech
    rate = context.front_end.rate
    spoken = [index for index, words in enumerate(speech.transcripts) if words]
    indices = select_utterances([length / rate for length in speech.lengths], spoken, max_seconds=_MAX_SECONDS)
    active_settings = {(config, weight) for config, weight in settings if weight < 1}
    enhancers = {
        config: config.prepare(context, input_weight=0) for config in {config for config, _ in active_settings}
    }
    gains: dict[_Setting, list[Array]] = {setting: [] for setting in active_settings}
    for index in indices if active_settings else ():
        clean = speech.read_samples(index)[: _MAX_SECONDS * rate]
        recording = audio.read_recording(index)
        recording = Recording(recording.id, recording.samples[: len(clean)])
        input_quality = _measure_quality(recording.samples, clean, rate)
        outputs = {config: enhance_recording(enhance, recording).samples for config, enhance in enhancers.items()}
        for config, weight in active_settings:
            output = mix_with_input(outputs[config], recording.samples, weight)
            gains[config, weight].append(_measure_quality(output, clean, rate) - input_quality)
    means = {
        setting: pd.DataFrame(values, columns=_GAIN_COLUMNS).mean().to_numpy() for setting, values in gains.items()
    }
    return dict.fromkeys(settings, np.zeros(len(_GAIN_COLUMNS))) | means


def _measure_quality(samples: Waveform, clean: Waveform, rate: int) -> Array:
    return np.array([compute_si_sdr(samples, clean), compute_stoi(samples, clean, rate)])
