include: "figure_inputs.smk"


rule plot_spectrograms:
    """Draw Fig. 1: each noise's spectrogram."""
    input:
        noises=get_noise_paths(study.tested_noises),
        outdated=check_record("plot_spectrograms"),
    output:
        png=report(RESULTS / "figures/fig1.png", category="Figures"),
        pdf=RESULTS / "figures/fig1.pdf",
    log:
        SPLIT_LOGS / "figures/fig1.log",
    params:
        rate=settings.front_end.rate,
        caption=study.caption,
    run:
        run_step("plot_spectrograms", input, output, params, log)


rule plot_prediction_error:
    """Draw Fig. 2: prediction error against AR order."""
    input:
        errors=rules.measure_prediction_error.output.errors,
        outdated=check_record("plot_prediction_error"),
    output:
        png=report(RESULTS / "figures/fig2.png", category="Figures"),
        pdf=RESULTS / "figures/fig2.pdf",
    log:
        SPLIT_LOGS / "figures/fig2.log",
    params:
        caption=study.caption,
    run:
        run_step("plot_prediction_error", input, output, params, log)


rule plot_wer:
    """Draw the ranking, WER against cost, or the survey's Fig. 1."""
    input:
        utterances=rules.score_conditions.output.utterances,
        cost=rules.score_conditions.output.cost,
        outdated=check_record("plot_wer"),
    output:
        png=report(RESULTS / "figures/{figure}.png", category="Figures"),
        pdf=RESULTS / "figures/{figure}.pdf",
    log:
        SPLIT_LOGS / "figures/{figure}.log",
    wildcard_constraints:
        figure=match_any(WER_FIGURES),
    params:
        upper_bounds=UPPER_BOUNDS,
        caption=study.caption,
    run:
        run_step("plot_wer", input, output, params, log)


rule plot_snr_curves:
    """Draw Fig. 3, WER against SNR, and its variants for the other filters and methods."""
    input:
        utterances=rules.score_conditions.output.utterances,
        methods=rules.score_conditions.output.methods,
        outdated=check_record("plot_snr_curves"),
    output:
        pngs=[report(RESULTS / f"figures/{plan.name}.png", category="Figures") for plan in CURVE_PLANS],
        pdfs=[RESULTS / f"figures/{plan.name}.pdf" for plan in CURVE_PLANS],
    log:
        SPLIT_LOGS / "figures/fig3.log",
    params:
        plans=CURVE_PLANS,
        upper_bounds=UPPER_BOUNDS,
        caption=study.caption,
    run:
        run_step("plot_snr_curves", input, output, params, log)


rule plot_sweeps:
    """Tabulate and draw WER against the value of each swept setting."""
    input:
        utterances=rules.score_conditions.output.utterances,
        methods=rules.score_conditions.output.methods,
        outdated=check_record("plot_sweeps"),
    output:
        sweeps=report(RESULTS / "sweeps.csv", category="Tables"),
        png=report(RESULTS / "figures/sweeps.png", category="Figures"),
        pdf=RESULTS / "figures/sweeps.pdf",
    log:
        SPLIT_LOGS / "figures/sweeps.log",
    params:
        caption=study.caption,
    run:
        run_step("plot_sweeps", input, output, params, log)


rule plot_enhancement:
    """Draw each enhancer's change in WER against its gain in SI-SDR and STOI."""
    input:
        utterances=rules.score_conditions.output.utterances,
        methods=rules.score_conditions.output.methods,
        enhancement=rules.score_enhancement.output.enhancement,
        outdated=check_record("plot_enhancement"),
    output:
        png=report(RESULTS / "figures/enhancement.png", category="Figures"),
        pdf=RESULTS / "figures/enhancement.pdf",
    log:
        SPLIT_LOGS / "figures/enhancement.log",
    params:
        caption=study.caption,
    run:
        run_step("plot_enhancement", input, output, params, log)


rule write_report:
    """Put the results on a page that is safe to send, and the audio and transcripts on another."""
    input:
        utterances=rules.score_conditions.output.utterances,
        methods=rules.score_conditions.output.methods,
        cost=rules.score_conditions.output.cost,
        notices=rules.score_conditions.output.notices,
        tables=[RESULTS / f"{name}.csv" for name in list_report_tables()],
        figures=[RESULTS / f"figures/{name}.png" for name in list_report_figures()],
        speech=get_speech_path(SPLIT),
        hypotheses=lambda wildcards: list_result_paths("hypotheses.tsv"),
        example_files=lambda wildcards: list_unique_paths(locate_example_sources()),
        outdated=check_record("write_report"),
    output:
        report=RESULTS / "report.html",
        examples=RESULTS / "examples.html",
    log:
        SPLIT_LOGS / "report.log",
    params:
        description=describe_study(study),
        private_settings=describe_private_settings(study),
        example_sources=lambda wildcards: locate_example_sources(),
        normalizer=study.normalizer,
        revision=describe_revision(),
        templates_digest=digest_path(TEMPLATE_DIRECTORY),
    run:
        run_step("write_report", input, output, params, log)
