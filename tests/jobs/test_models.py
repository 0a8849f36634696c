import numpy as np
import soundfile

from noisetrack.config.loading import load_study
from noisetrack.jobs.models import list_models


def test_conditions_share_one_network_and_continue_it_only_in_a_new_noise(tmp_path, rng):
    for name in ("fan", "hum"):
        soundfile.write(tmp_path / f"{name}.wav", rng.normal(0, 0.1, 80 * 8000).astype(np.float32), 8000)
    own_noises = "{name: fan, files: [fan.wav]}, {name: hum, files: [hum.wav]}"
    noises = f"[babble, {{name: call, like: babble, codec: g711-ulaw}}, {own_noises}]"
    (tmp_path / "s.yaml").write_text(f"{{snrs: [5], noises: {noises}, methods: [dnn-hmm, tracked-adaptive]}}")
    study = load_study([tmp_path / "s.yaml"])
    networks = {
        model.name: model
        for config in study.recognizers.values()
        for condition in study.conditions
        for model in list_models(study, config, condition, "test")
        if model.trainable.kind == "network"
    }
    by_noises = {model.noise_names: model for model in networks.values()}
    shipped_noises = ("traffic", "subway", "babble", "music")
    assert len(networks) == 4
    assert by_noises.keys() == {shipped_noises, (), ("fan",), ("hum",)}
    assert by_noises[shipped_noises] in by_noises["fan",].prerequisites
