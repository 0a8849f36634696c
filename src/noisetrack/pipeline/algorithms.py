"""The shipped algorithms of each stage. They are imported when a study names them."""

from pkgutil import resolve_name

from noisetrack.errors import InputError, suggest_name

ALGORITHMS = {
    "enhance": {
        "spectral-subtraction": "enhancement.spectral_subtraction:SpectralSubtraction",
        "mmse-stsa": "enhancement.mmse_stsa:MmseStsa",
    },
    "compensate": {
        "level": "compensation.level:Level",
        "vts-smoothed": "compensation.smoothed:SmoothedVts",
        "vts": "compensation.vts:Vts",
        "particle-filter": "compensation.particle:ParticleFilter",
    },
    "noise_estimator": {
        "stationary": "compensation.noise_estimators:Stationary",
        "particle-filter": "compensation.noise_estimators:ParticleFilterEstimator",
        "smoother": "compensation.noise_estimators:Smoother",
        "minimum-statistics": "compensation.noise_estimators:MinimumStatistics",
        "spp-mmse": "compensation.noise_estimators:SppMmse",
        "oracle": "compensation.noise_estimators:Oracle",
    },
    "features": {
        "mfcc": "features.mfcc:Mfcc",
        "rasta": "features.rasta:Rasta",
        "plp": "features.plp:Plp",
        "rasta-plp": "features.plp:RastaPlp",
        "j-rasta-plp": "features.plp:JRastaPlp",
    },
    "normalize": {
        "cmn": "features.cmn:Cmn",
        "e-cmn": "features.cmn:ExactCmn",
        "running-cmn": "features.cmn:RunningCmn",
    },
    "map": {"linear": "compensation.mapping:LinearMapping", "ann": "compensation.mapping:NeuralMapping"},
    "train": {"gmm-hmm": "recognizers.hmm.training:Training"},
    "adapt": {
        "pmc": "recognizers.hmm.adaptation.pmc:Pmc",
        "vts-model": "recognizers.hmm.adaptation.model_vts:ModelVts",
        "known-speakers": "recognizers.hmm.adaptation.known_speakers:KnownSpeakers",
        "tracked": "recognizers.hmm.adaptation.tracked:Tracked",
        "hybrid": "recognizers.hmm.adaptation.hybrid:Hybrid",
        "lda-mllr": "recognizers.hmm.adaptation.lda_mllr:LdaMllr",
        "mllr": "recognizers.hmm.adaptation.mllr:Mllr",
        "incremental-mllr": "recognizers.hmm.adaptation.mllr:IncrementalMllr",
        "sat": "recognizers.hmm.adaptation.adaptive_training:SpeakerAdaptive",
        "cmllr": "recognizers.hmm.adaptation.cmllr:Cmllr",
    },
    "search": {
        "decomposition": "recognizers.hmm.adaptation.decomposition:Decomposition",
        "multi-view": "recognizers.hmm.multi_view:MultiView",
    },
}


def find_algorithm(stage: str, name: str, config_key: str) -> type:
    """Return the class of the algorithm `name`."""
    if name in ALGORITHMS[stage]:
        return resolve_name(f"noisetrack.{ALGORITHMS[stage][name]}")
    other_stage = next((other for other, names in ALGORITHMS.items() if name in names), None)
    if other_stage == "noise_estimator":
        remedy = f"Write 'compensate: {{noise_estimator: {name}}}'."
    elif other_stage:
        remedy = f"Put it under '{other_stage}'."
    else:
        remedy = f"{suggest_name(name, ALGORITHMS[stage])} For your own, write FILE.py:NAME."
    raise InputError(f"{config_key}: '{name}' is not an algorithm of this stage. {remedy}")


def get_algorithm_name(stage: str, algorithm_class: type) -> str:
    """The inverse of `find_algorithm`."""
    location = f"{algorithm_class.__module__.removeprefix('noisetrack.')}:{algorithm_class.__name__}"
    return next(name for name, known_location in ALGORITHMS[stage].items() if known_location == location)
