"""The functions that give the inputs and params of noise_estimation.smk."""

from noisetrack.pipeline.noise_estimates import find_noise_compensator


def list_noise_error_paths():
    """For each method that estimates the noise, whichever value dev chooses for it."""
    methods = [
        method
        for method in study.methods
        if (candidates := study.list_candidates(method))
        if all(find_noise_compensator(study.recognizers[name]) for name in candidates)
    ]
    pairs = product(methods, list_additive_noises())
    return [f"{RESULTS}/conditions/{method}/{noise}/noise_error.csv" for method, noise in pairs]


def list_additive_noises():
    return list(dict.fromkeys(condition.name for condition in study.conditions if condition.noise_names))


def get_estimator_candidates(wildcards):
    """The speech prior and the noise sample are the same at every SNR."""
    return locate_candidates(wildcards.method, list_test_conditions(wildcards.noise)[0], settings.seed)


def get_stored_conditions(wildcards):
    return tuple(map(locate_condition, list_test_conditions(wildcards.noise)))


def get_wander_settings():
    return {name: study.noises[name].wander for name in list_additive_noises() if study.noises[name].wander}


def has_tracking_map():
    return bool(get_wander_settings() and "vts" in study.methods and len(study.methods) > 1)
