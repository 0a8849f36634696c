rule train_model:
    """Fit GMM-HMMs, a speech prior or another stage's parameters. Methods with equal training share the file."""
    input:
        speech=lambda wildcards: get_speech_path(get_model(wildcards).speech_part),
        test_speech=[get_speech_path("test")] if settings.folds else [],
        noise_samples=lambda wildcards: get_noise_paths(get_model(wildcards).noise_names),
        prerequisites=lambda wildcards: get_model_paths(get_model(wildcards).prerequisites),
        outdated=check_record("train_model"),
    output:
        model=SHARED / "models/{kind}/{key}.npz",
    log:
        LOGS / "models/{kind}/{key}.log",
    priority: 2
    params:
        trainable=lambda wildcards: get_model(wildcards).trainable,
        setup=lambda wildcards: get_model(wildcards).setup,
        snrs=lambda wildcards: get_model(wildcards).snrs,
        fold=lambda wildcards: get_model(wildcards).fold,
    run:
        run_step("train_model", input, output, params, log)


rule tune_on_dev:
    """Choose a method's decoder weights for one noise."""
    input:
        speech=get_speech_path("dev"),
        noises=get_mixed_noise_paths,
        mixtures=get_tuning_mixture_paths,
        noise_samples=get_noise_sample_paths,
        models=get_tuning_model_paths,
        outdated=check_record("tune_on_dev"),
    output:
        tuned_values=SHARED / "tuning/{method}/{noise}.json",
    log:
        LOGS / "tuning/{method}/{noise}.log",
    wildcard_constraints:
        method=match_methods(RecognizerMethod),
    priority: 1
    params:
        setup=lambda wildcards: get_setup(study.recognizers[wildcards.method], wildcards.noise, "dev"),
        conditions=lambda wildcards: study.list_tuning_conditions(wildcards.noise),
        # Not the study's normalizer, so that changing that decodes nothing again.
        normalizer=TextNormalizer(unit=study.normalizer.unit),
    run:
        run_step("tune_on_dev", input, output, params, log)


rule tune_input_weight:
    """Choose how much of the input is mixed back into an enhancer's output, for one recognizer and one noise."""
    input:
        speech=get_speech_path("dev"),
        noises=get_mixed_noise_paths,
        mixtures=get_tuning_mixture_paths,
        noise_samples=get_noise_sample_paths,
        outdated=check_record("tune_input_weight"),
    output:
        tuned_values=SHARED / "tuning/{method}/{noise}.json",
    log:
        LOGS / "tuning/{method}/{noise}.log",
    wildcard_constraints:
        method=match_methods(RecognizerMethod, pretrained=True),
    priority: 1
    threads: get_recognizer_threads
    resources:
        mem_mb=get_recognizer_memory,
        gpu=get_recognizer_gpus,
    params:
        setup=lambda wildcards: get_setup(study.recognizers[wildcards.method], wildcards.noise, "dev"),
        conditions=lambda wildcards: study.list_tuning_conditions(wildcards.noise),
        normalizer=TextNormalizer(unit=study.normalizer.unit),
    run:
        run_pretrained_step("tune_input_weight", input, output, params, log, wildcards, threads)


rule list_systems:
    """Record each method's settings and files, for `noisetrack.load` and `noisetrack export`."""
    input:
        files=list_system_files,
        training_speech=[get_speech_path("train")] if study.trains_models and not settings.folds else [],
        outdated=check_record("list_systems"),
    output:
        systems=RESULTS / "systems.json",
    log:
        SPLIT_LOGS / "systems.log",
    params:
        methods=lambda wildcards: locate_loadable_methods(),
        conditions=tuple(map(locate_condition, study.conditions)),
        study_directory=lambda wildcards: locate_relative_to_results(study.directory),
        code_directories={key: locate_relative_to_results(path) for key, path in study.code_directories.items()},
        enhancers={name: method.enhancer for name, method in study.methods.items() if method.enhancer},
        model_directories=lambda wildcards: locate_model_directories(),
        front_end=settings.front_end,
        seed=settings.seed,
        split=SPLIT,
    run:
        run_step("list_systems", input, output, params, log)
