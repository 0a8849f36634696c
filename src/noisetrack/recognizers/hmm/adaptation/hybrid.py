"""Add the acoustic network's scores to those of the preceding stage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from noisetrack._common.arrays import to_float32
from noisetrack._common.constraints import Count, Fraction, Layers, NonNegative, TrainNoises, TrainSnrs
from noisetrack._kernels.numerics import softmax_rows
from noisetrack.recognizers.hmm.adaptation.state_network import StateNetwork, compute_frame_logits
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Adaptation, Adapter, Trial
from noisetrack.stages import StageContext
lazy from noisetrack.recognizers.hmm.adaptation.version_1_network import compute_perceptron_logits


@dataclass(frozen=True)
class Hybrid(Adapter):
    """Scores each frame by a weighted sum of the preceding stage's log-likelihoods and the network's."""

    hidden: Layers = (384, 384, 384, 384)
    """The width of each residual block's hidden layer."""
    copies: Count | None = None
    """Times that the training speech is mixed anew. By default enough for 13 hours, from 4 to 100."""
    varied: Fraction = 0.6
    """The fraction of the training mixtures whose noise is changed in speed and colour."""
    train_noises: TrainNoises = ("traffic", "subway", "babble", "music", "tested")
    """Noises to train in. After the named ones, training continues briefly in `tested`, the condition's own."""
    train_snrs: TrainSnrs = ("clean", 30.0, 20.0, 15.0, 10.0, 7.0, 5.0, 2.0, 0.0, -3.0)
    """Training utterances take these in turn. `clean` is allowed, and `tested` reveals the SNR."""
    gaussian_weight: NonNegative = 1.0
    """The weight of the preceding stage's log-likelihoods."""
    network_weight: NonNegative = 3.0
    """The weight of the network's log-likelihoods."""
    prior_weight: NonNegative = 0.3
    """The exponent of the densities' prior probabilities, by which the network's posteriors are divided."""

    produces_emissions = True
    accepts_emissions: ClassVar[bool] = True

    @property
    def trainables(self) -> tuple[StateNetwork, ...]:
        """All conditions share the network of the named noises. It trains on briefly in the tested noise."""
        named_noises = tuple(noise for noise in self.train_noises if noise != "tested")
        network = StateNetwork(
            self.hidden, self.copies, named_noises or self.train_noises, self.train_snrs, self.varied
        )
        if network.train_noises == self.train_noises:
            return (network,)
        return network, replace(network, train_noises=("tested",), base=network)

    def prepare(self, context: StageContext) -> Adaptation:
        arrays = context.parameters[self.trainables[-1]] or context.parameters[self.trainables[0]]
        if not arrays:
            return lambda trials, *_: list(trials)

        def rescore_trial(trial: Trial, speaker: str) -> Trial:
            if "speakers" in arrays:
                logits = compute_perceptron_logits(arrays, trial.heard.log_mel, speaker)
            else:
                logits = compute_frame_logits(arrays, trial.heard.log_mel)
            log_posteriors = logits - to_float32(softmax_rows(logits.copy()))[:, None]
            emissions = self.network_weight * (log_posteriors - self.prior_weight * arrays["log_priors"])
            if self.gaussian_weight:
                emissions += self.gaussian_weight * trial.log_likelihoods()
            return replace(trial, emissions=emissions)

        def adapt_trials(trials: Sequence[Trial], speaker: str, weights: DecoderWeights) -> list[Trial]:
            return [rescore_trial(trial, speaker) for trial in trials]

        return adapt_trials
