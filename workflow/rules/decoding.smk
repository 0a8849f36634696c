rule compensate_and_decode:
    """Run one method in one condition. A replicate has other mixtures and particles, but the same models."""
    input:
        speech=get_speech_path(SPLIT),
        noises=get_mixed_noise_paths,
        mixtures=SHARED / "{replicate}mixtures" / SPLIT / "{noise}/{snr}.npz",
        noise_samples=get_noise_sample_paths,
        models=get_decoding_model_paths,
        tuned_values=get_decoding_tuning_paths,
        outdated=check_record("compensate_and_decode"),
    output:
        hypotheses=RESULTS / "{replicate}conditions/{method}/{noise}/{snr}/hypotheses.tsv",
        metrics=RESULTS / "{replicate}conditions/{method}/{noise}/{snr}/run.json",
    log:
        SPLIT_LOGS / "{replicate}conditions/{method}/{noise}/{snr}.log",
    wildcard_constraints:
        method=match_methods(RecognizerMethod | TunedMethod),
    params:
        candidates=get_candidates,
        condition=get_condition,
    run:
        run_step("compensate_and_decode", input, output, params, log)


rule enhance_and_transcribe:
    """Run a pretrained recognizer, bare or behind an enhancer, in one condition."""
    input:
        speech=get_speech_path(SPLIT),
        noises=get_mixed_noise_paths,
        mixtures=SHARED / "{replicate}mixtures" / SPLIT / "{noise}/{snr}.npz",
        noise_samples=get_noise_sample_paths,
        tuned_values=get_decoding_tuning_paths,
        outdated=check_record("enhance_and_transcribe"),
    output:
        hypotheses=RESULTS / "{replicate}conditions/{method}/{noise}/{snr}/hypotheses.tsv",
        metrics=RESULTS / "{replicate}conditions/{method}/{noise}/{snr}/run.json",
    log:
        SPLIT_LOGS / "{replicate}conditions/{method}/{noise}/{snr}.log",
    wildcard_constraints:
        method=match_methods(RecognizerMethod | TunedMethod, pretrained=True),
    threads: get_recognizer_threads
    resources:
        mem_mb=get_recognizer_memory,
        gpu=get_recognizer_gpus,
    params:
        candidates=get_candidates,
        condition=get_condition,
    run:
        run_pretrained_step("enhance_and_transcribe", input, output, params, log, wildcards, threads)


rule combine_hypotheses:
    """Vote among several methods in one condition."""
    input:
        speech=get_speech_path(SPLIT),
        member_hypotheses=get_member_paths("hypotheses.tsv"),
        member_metrics=get_member_paths("run.json"),
        outdated=check_record("combine_hypotheses"),
    output:
        hypotheses=RESULTS / "{replicate}conditions/{method}/{noise}/{snr}/hypotheses.tsv",
        metrics=RESULTS / "{replicate}conditions/{method}/{noise}/{snr}/run.json",
    log:
        SPLIT_LOGS / "{replicate}conditions/{method}/{noise}/{snr}.log",
    wildcard_constraints:
        method=match_methods(VotingMethod),
    params:
        normalizer=study.normalizer,
    run:
        run_step("combine_hypotheses", input, output, params, log)


rule import_transcripts:
    """Take an outside recognizer's transcripts of one condition, unless the audio has changed since."""
    input:
        speech=get_speech_path(SPLIT),
        mixtures=SHARED / "mixtures" / SPLIT / "{noise}/{snr}.npz",
        outdated=check_record("import_transcripts"),
    output:
        hypotheses=RESULTS / "conditions/{method}/{noise}/{snr}/hypotheses.tsv",
        metrics=RESULTS / "conditions/{method}/{noise}/{snr}/run.json",
    log:
        SPLIT_LOGS / "conditions/{method}/{noise}/{snr}.log",
    wildcard_constraints:
        method=match_methods(ImportedMethod),
    params:
        transcripts=get_transcripts,
        signature_directory=lambda wildcards: Path(
            workflow_run.paths.records, "transcripts", SPLIT, wildcards.noise, wildcards.snr
        ),
    run:
        run_step("import_transcripts", input, output, params, log)
