"""What the tables say of each method."""

from dataclasses import dataclass

from noisetrack.config.method import Method, SweepPoint, TunedMethod


@dataclass(frozen=True)
class MethodRow:
    name: str
    requirements: tuple[str, ...]
    is_upper_bound: bool
    sweep_point: SweepPoint | None
    candidates: dict[str, str]
    """For a tuned method: each candidate's settings as text, by its name."""
    baseline: str = ""
    enhancer: str = ""

    @classmethod
    def from_method(cls, method: Method) -> MethodRow:
        members = method.members if isinstance(method, TunedMethod) else ()
        candidates = {member.name: member.summary for member in members}
        return cls(
            method.name,
            tuple(method.requirements),
            method.is_upper_bound,
            method.sweep_point,
            candidates,
            method.baseline,
            method.enhancer,
        )

    def to_cells(self) -> dict[str, object]:
        """Return its row of methods.csv."""
        cells = {"method": self.name, "requires": "; ".join(self.requirements), "is_upper_bound": self.is_upper_bound}
        return (
            cells
            | vars(self.sweep_point or SweepPoint("", "", ""))
            | {"baseline": self.baseline, "enhancer": self.enhancer}
        )
