"""Bring the settings that an earlier release stored in systems.json up to date."""

from typing import Any

_DELETED_TRACKED_SETTINGS = ("change_gain", "pooling", "correlation")


def migrate_stages(stages: dict[str, Any]) -> dict[str, Any]:
    """Return a GMM-HMM method's stages with the settings that `build_pipeline` takes."""
    return stages | {"adapt": [_migrate_adapter(adapter) for adapter in stages["adapt"]]}


def _migrate_adapter(adapter: dict[str, Any]) -> dict[str, Any]:
    if adapter["algorithm"] == "tracked":
        adapter = {key: value for key, value in adapter.items() if key not in _DELETED_TRACKED_SETTINGS}
        if adapter["tracker"] == "particle-filter":
            adapter["tracker"] = "smoother"
    if adapter["algorithm"] == "hybrid" and "prior_weight" not in adapter:
        # It stored one network for each tested noise, and divided by the whole prior.
        return adapter | {"train_noises": ["tested"], "prior_weight": 1.0}
    return adapter
