"""`noisetrack run`: the workflow from an installed package, in any directory."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

lazy from snakemake import cli as snakemake_cli

from noisetrack.cli.options import Subparsers, add_command
from noisetrack.conditions.labels import NO_SNR, normalize_snr
from noisetrack.errors import InputError, resolve_name_case
lazy from noisetrack.config.loading import load_study
lazy from noisetrack.config.study import Study
lazy from noisetrack.config.yaml_files import read_study_file, restore_scalar_types
lazy from noisetrack.jobs.paths import WORKFLOW_DIRECTORY, ResultPaths
lazy from noisetrack.jobs.worker import start_worker


def add_parser(commands: Subparsers) -> None:
    parser = add_command(
        commands,
        "run",
        "Run a study; results go to results/STUDY/",
        "",
        "cabin.yaml --config split=dev",
        "paper --redo pf-ar1/traffic/5 --cores 1",
        "cabin.yaml --verbose",
    )
    parser.usage = "noisetrack run [STUDY] [--redo METHOD/NOISE/SNR] [snakemake options]"
    parser.add_argument("study", nargs="?", help="a YAML file, or a shipped study's name (default: the built-in study)")
    parser.add_argument(
        "--redo", action="append", default=[], metavar="METHOD/NOISE/SNR", help="recompute one condition and the tables"
    )


def run_command(*, study: str, redo: Sequence[str], snakemake_options: Sequence[str]) -> None:
    path = _find_study(study)
    read_study_file(path)  # Snakemake parses the file too, with no limits and with tracebacks.
    start_worker()
    options = _resolve_slurm_profile(snakemake_options)
    parsed_options = snakemake_cli.get_argument_parser().parse_args(options)
    has_yaml_target = any(target.lower().endswith((".yaml", ".yml")) for target in parsed_options.targets or ())
    if parsed_options.configfile or has_yaml_target:
        raise InputError("Put the study's file first: noisetrack run STUDY.yaml [options].")
    try:
        overrides = snakemake_cli.parse_config(parsed_options.config)
    except ValueError as error:
        raise InputError(f"--config: {error}") from None

    options += ["--configfile", str(path.absolute())]
    if not parsed_options.snakefile:
        options += ["--snakefile", str(WORKFLOW_DIRECTORY / "Snakefile")]
    if not parsed_options.workflow_profile:  # Snakemake would prefer a `default` profile in the working directory.
        options += ["--workflow-profile", str(WORKFLOW_DIRECTORY / "profiles/default")]
    if not (parsed_options.cores or parsed_options.jobs or parsed_options.profile):
        options += ["--cores", "all"]
    if redo:
        loaded_study = load_study([path], restore_scalar_types(overrides))
        options += ["--forcerun", *(_get_hypotheses_path(loaded_study, condition) for condition in redo)]
    snakemake_cli.main(options)


def _find_study(name: str) -> Path:
    shipped_path = WORKFLOW_DIRECTORY / "config" / f"{name or 'config'}.yaml"
    return shipped_path if not Path(name).is_file() and shipped_path.is_file() else Path(name)


def _resolve_slurm_profile(options: Sequence[str]) -> list[str]:
    """`--profile slurm` is the bundled profile, unless the working directory has one of that name."""
    if any(Path("slurm").glob("*.yaml")):
        return list(options)
    profile = str(WORKFLOW_DIRECTORY / "profiles/slurm")
    resolved_options = []
    for previous, option in pairwise(["", *options]):
        if option == "--profile=slurm":
            resolved_options.append(f"--profile={profile}")
        else:
            resolved_options.append(profile if (previous, option) == ("--profile", "slurm") else option)
    return resolved_options


def _get_hypotheses_path(study: Study, condition: str) -> str:
    parts = condition.strip("/").split("/")
    if len(parts) not in (2, 3):
        raise InputError(f"--redo {condition}: write METHOD/NOISE/SNR, such as pf-ar1/traffic/5, or METHOD/clean.")
    problem = f"--redo {condition}: the study has no"
    method = resolve_name_case(study.methods, parts[0], f"{problem} method")
    noise = resolve_name_case(study.condition_names, parts[1], f"{problem} noise")
    snr_labels = [candidate.snr_label for candidate in study.conditions if candidate.name == noise]
    typed_snr = parts[2] if len(parts) == 3 else NO_SNR
    snr = resolve_name_case(snr_labels, normalize_snr(typed_snr) or typed_snr, f"{problem} SNR")
    results = ResultPaths(study.name, study.settings.split).results
    return f"{results}/conditions/{method}/{noise}/{snr}/hypotheses.tsv"
