"""The abilities of some compensations, apart from their code, so that editing one reruns no other method."""

from abc import abstractmethod
from collections.abc import Callable

from noisetrack._common.arrays import Frames
from noisetrack._common.stage import Stage
from noisetrack.stages import Compensator, StageContext


class EstimatorCompensator(Compensator):
    """Removes the noise that a stage of its own estimates."""

    noise_estimator: Stage


class OracleCompensator(EstimatorCompensator):
    """Removes the true noise: an upper bound."""

    @abstractmethod
    def prepare_with_true_noise(self, context: StageContext) -> Callable[[Frames, Frames], Frames]:
        """Return the function that compensates (frames, bands) log-mel spectra, given those of their noise."""
