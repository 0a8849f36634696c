"""Which figures and tables a study's report has, and the files behind its examples."""

from functools import cache
from pathlib import Path

from noisetrack._common.digests import digest_path
from noisetrack.jobs.description import describe_private_settings, describe_study
from noisetrack.jobs.example_selection import ExampleSources, select_example_conditions, select_example_methods
from noisetrack.jobs.versions import describe_revision
from noisetrack.pipeline.pipeline_config import PipelineConfig
from noisetrack.report import TEMPLATE_DIRECTORY
from noisetrack.report.figure_plan import plan_curve_figures

CURVE_PLANS = tuple(plan_curve_figures(list(study.methods), plotted_methods=study.plotted_methods))
WER_FIGURES = ["ranking", "cost"]
if study.tested_noises and {"cmn", "noisy-training"} <= study.methods.keys():
    WER_FIGURES.append("survey-fig1")

HAS_SWEEPS = any(method.sweep_point for method in study.methods.values())
HAS_ENHANCERS = bool(settings.enhancers)
# The papers are about GMM-HMMs in added noise.
FOLLOWS_PAPERS = bool(study.tested_noises) and any(isinstance(config, PipelineConfig) for config in study.recognizers.values())


def list_report_tables():
    is_present = {
        "claims": FOLLOWS_PAPERS,
        "seeds": bool(settings.seeds),
        "sweeps": HAS_SWEEPS,
        "enhancement": HAS_ENHANCERS,
    }
    return ["tuning", "diagnostics", *(name for name in is_present if is_present[name])]


def list_report_figures():
    is_present = {
        "fig1": FOLLOWS_PAPERS,
        "fig2": FOLLOWS_PAPERS,
        **{plan.name: bool(study.tested_noises) for plan in CURVE_PLANS},
        "sweeps": HAS_SWEEPS,
        "enhancement": HAS_ENHANCERS and len(study.conditions) > 1,
    }
    return [*WER_FIGURES, *NOISE_FIGURES, *(name for name in is_present if is_present[name])]


@cache
def locate_example_sources():
    return tuple(
        ExampleSources(
            audio=locate_condition(condition),
            front_end=settings.front_end,
            hypotheses={method: Path(get_result_path(method, condition)) for method in study.methods},
            methods={name: locate_candidates(name, condition, settings.seed) for name in select_example_methods(study)},
        )
        for condition in select_example_conditions(study)
    )
