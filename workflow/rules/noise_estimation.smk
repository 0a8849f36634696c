include: "noise_estimation_inputs.smk"


# The names of this file's figures that the study has, and its tables.
NOISE_FIGURES = []
NOISE_TABLES = []
if list_noise_error_paths():
    NOISE_FIGURES.append("noise-error")
    NOISE_TABLES.append(RESULTS / "noise_error.csv")
if has_tracking_map():
    NOISE_FIGURES.append("tracking-map")
    NOISE_TABLES.append(RESULTS / "tracking_map.csv")


rule measure_noise_error:
    """Compare a method's noise estimate with the true noise, at each SNR of one noise."""
    input:
        audio_files=lambda wildcards: list_unique_paths(get_stored_conditions(wildcards)),
        method_files=lambda wildcards: list_unique_paths(get_estimator_candidates(wildcards)),
        outdated=check_record("measure_noise_error"),
    output:
        errors=RESULTS / "conditions/{method}/{noise}/noise_error.csv",
    log:
        SPLIT_LOGS / "noise_error/{method}/{noise}.log",
    wildcard_constraints:
        method=match_any(study.methods),
    params:
        method=lambda wildcards: wildcards.method,
        candidates=get_estimator_candidates,
        conditions=get_stored_conditions,
    run:
        run_step("measure_noise_error", input, output, params, log)


rule collect_noise_errors:
    """Join the noise errors of all methods and noises."""
    input:
        parts=lambda wildcards: list_noise_error_paths(),
        outdated=check_record("collect_noise_errors"),
    output:
        errors=report(RESULTS / "noise_error.csv", category="Tables"),
    log:
        SPLIT_LOGS / "noise_error.log",
    run:
        run_step("collect_noise_errors", input, output, params, log)


rule plot_noise_error:
    """Draw WER against the error of the noise estimate."""
    input:
        errors=rules.collect_noise_errors.output.errors,
        utterances=rules.score_conditions.output.utterances,
        outdated=check_record("plot_noise_error"),
    output:
        png=report(RESULTS / "figures/noise-error.png", category="Figures"),
        pdf=RESULTS / "figures/noise-error.pdf",
    log:
        SPLIT_LOGS / "figures/noise-error.log",
    params:
        upper_bounds=UPPER_BOUNDS,
        caption=study.caption,
    run:
        run_step("plot_noise_error", input, output, params, log)


rule measure_tracking_gain:
    """Give each method's gain over VTS, with each noise's time constant and depth."""
    input:
        noises=get_noise_paths(list_additive_noises()),
        utterances=rules.score_conditions.output.utterances,
        outdated=check_record("measure_tracking_gain"),
    output:
        gains=report(RESULTS / "tracking_map.csv", category="Tables"),
    log:
        SPLIT_LOGS / "tracking_map.log",
    params:
        wander_settings=get_wander_settings(),
        front_end=settings.front_end,
        split=SPLIT,
    run:
        run_step("measure_tracking_gain", input, output, params, log)


rule plot_tracking_map:
    """Draw the gain over VTS against the noise's time constant and depth."""
    input:
        gains=rules.measure_tracking_gain.output.gains,
        outdated=check_record("plot_tracking_map"),
    output:
        png=report(RESULTS / "figures/tracking-map.png", category="Figures"),
        pdf=RESULTS / "figures/tracking-map.pdf",
    log:
        SPLIT_LOGS / "figures/tracking-map.log",
    params:
        upper_bounds=UPPER_BOUNDS,
        caption=study.caption,
    run:
        run_step("plot_tracking_map", input, output, params, log)
