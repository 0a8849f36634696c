rule score_conditions:
    """Count the errors of every condition, with bootstrap intervals."""
    input:
        checks=get_check_paths,
        speech=get_speech_path(SPLIT),
        mixtures=[get_mixtures_path(condition) for condition in study.conditions],
        hypotheses=lambda wildcards: list_result_paths("hypotheses.tsv"),
        metrics=lambda wildcards: list_result_paths("run.json"),
        tuned_values=lambda wildcards: list_tuning_paths(),
        outdated=check_record("score_conditions"),
    output:
        wer=report(RESULTS / "wer.csv", category="Tables"),
        wer_markdown=RESULTS / "wer.md",
        utterances=RESULTS / "utterances.csv.gz",
        methods=RESULTS / "methods.csv",
        attributes=RESULTS / "attributes.csv",
        tuning=RESULTS / "tuning.csv",
        diagnostics=RESULTS / "diagnostics.csv",
        cost=report(RESULTS / "cost.csv", category="Tables"),
        notices=RESULTS / "notices.txt",
    log:
        SPLIT_LOGS / "wer.log",
    params:
        method_rows=tuple(MethodRow.from_method(method) for method in study.methods.values()),
        resampled_unit=get_resampled_unit(study),
        utterance_attributes=lambda wildcards: list_attributes(study),
        conditions=tuple(study.conditions),
        normalizer=study.normalizer,
        normalizer_description=study.normalizer.describe(),
        corpus_notices=tuple(study.corpus.notices if study.corpus else ()),
        caption=study.caption,
    run:
        run_step("score_conditions", input, output, params, log)


rule score_enhancement:
    """Measure each enhancer's gain in SI-SDR and STOI, with the input weight that each recognizer chose."""
    input:
        files=list_enhancement_files,
        outdated=check_record("score_enhancement"),
    output:
        enhancement=report(RESULTS / "enhancement.csv", category="Tables"),
    log:
        SPLIT_LOGS / "enhancement.log",
    params:
        methods=lambda wildcards: locate_enhanced_methods(),
        conditions=tuple(map(locate_condition, study.conditions[1:])),
    run:
        run_step("score_enhancement", input, output, params, log)


rule score_seeds:
    """Give each method's spread over the seeds."""
    input:
        speech=get_speech_path(SPLIT),
        hypotheses=lambda wildcards: list_replicate_paths(),
        outdated=check_record("score_seeds"),
    output:
        spread=RESULTS / "seeds.csv",
        wer_by_seed=RESULTS / "wer_by_seed.csv",
    log:
        SPLIT_LOGS / "seeds.log",
    params:
        replicates=tuple(
            (seed, method, condition.name, condition.snr_label) for seed, method, condition in list_replicates()
        ),
        normalizer=study.normalizer,
        normalizer_description=study.normalizer.describe(),
    run:
        run_step("score_seeds", input, output, params, log)


rule measure_prediction_error:
    """Measure the prediction error of AR models of order 0 to 5."""
    input:
        noises=get_noise_paths(study.tested_noises),
        outdated=check_record("measure_prediction_error"),
    output:
        errors=RESULTS / "prediction_error.csv",
        log_domain_errors=RESULTS / "prediction_error_in_log.csv",
    log:
        SPLIT_LOGS / "prediction_error.log",
    params:
        front_end=settings.front_end,
        split=SPLIT,
    run:
        run_step("measure_prediction_error", input, output, params, log)


rule measure_distortion:
    """Compare a method's spectra with the clean ones, for the claim that a cleaner spectrum need not lower WER."""
    input:
        speech=get_speech_path(SPLIT),
        noises=get_mixed_noise_paths,
        mixtures=lambda wildcards: list(map(get_mixtures_path, list_test_conditions(wildcards.noise))),
        noise_samples=get_noise_sample_paths,
        models=get_distortion_model_paths,
        outdated=check_record("measure_distortion"),
    output:
        distortion=RESULTS / "distortion/{method}/{noise}.json",
    log:
        SPLIT_LOGS / "distortion/{method}/{noise}.log",
    params:
        setup=lambda wildcards: get_setup(get_spectral_stages(wildcards), wildcards.noise),
        conditions=lambda wildcards: list_test_conditions(wildcards.noise),
    run:
        run_step("measure_distortion", input, output, params, log)


rule judge_claims:
    """Compute a verdict on each of the papers' claims."""
    input:
        utterances=rules.score_conditions.output.utterances,
        methods=rules.score_conditions.output.methods,
        prediction_errors=rules.measure_prediction_error.output.log_domain_errors,
        distortions=lambda wildcards: list_distortion_paths(),
        outdated=check_record("judge_claims"),
    output:
        claims=report(RESULTS / "claims.csv", category="Tables"),
    log:
        SPLIT_LOGS / "claims.log",
    params:
        clean_trained_methods=list_clean_trained_methods(),
    run:
        run_step("judge_claims", input, output, params, log)
