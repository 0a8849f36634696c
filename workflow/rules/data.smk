rule download_dataset:
    """Fetch what data_dir lacks from its pinned source, and verify it."""
    input:
        outdated=lambda wildcards: workflow_run.get_marker(is_outdated=not is_downloaded(study, wildcards.dataset)),
    output:
        receipt=SHARED / "downloads/{dataset}",
    log:
        LOGS / "downloads/{dataset}.log",
    localrule: True
    params:
        dataset="{dataset}",
        data_directory=settings.data_dir.absolute(),
    run:
        run_step("download_dataset", input, output, params, log)


rule check_corpus:
    """List every problem in a user's corpus. It takes all cores, so that it ends before any other job starts."""
    input:
        outdated=check_record("check_corpus"),
    output:
        receipt=SHARED / "checks/corpus.txt",
    log:
        LOGS / "checks/corpus.log",
    priority: 100
    threads: get_all_cores
    params:
        parts=lambda wildcards: {part: get_listed_source(study, part) for part in study.corpus.parts},
        manifest_problems=lambda wildcards: study.corpus.problems,
        noises=tuple(get_noise_source(study, noise.name) for noise in settings.noises if noise.files),
        front_end=settings.front_end,
    run:
        run_step("check_corpus", input, output, params, log)


rule prepare_speech:
    """Store one part of the corpus at the study's rate, band and levels."""
    input:
        downloads=get_corpus_downloads,
        outdated=check_record("prepare_speech"),
    output:
        speech=SHARED / "speech/{part}.npz",
    log:
        LOGS / "speech/{part}.log",
    wildcard_constraints:
        part="train|dev|test",
    priority: 3
    params:
        source=lambda wildcards: get_speech_source(study, wildcards.part),
        channel=get_channel,
        front_end=settings.front_end,
        seed=settings.seed,
        is_calibrated=lambda wildcards: wildcards.part == "train" or bool(settings.noises),
    run:
        run_step("prepare_speech", input, output, params, log)


rule prepare_noise:
    """Band-pass a noise, and cut it into a training part and a test part."""
    input:
        downloads=get_noise_downloads,
        outdated=check_record("prepare_noise"),
    output:
        samples=SHARED / "noise/{noise}.npz",
    log:
        LOGS / "noise/{noise}.log",
    wildcard_constraints:
        noise=match_any(study.noises),
    priority: 4
    params:
        source=lambda wildcards: get_noise_source(study, wildcards.noise),
        front_end=settings.front_end,
    run:
        run_step("prepare_noise", input, output, params, log)


rule check_noise:
    """Refuse a tested noise that shares audio with one that a method learns from."""
    input:
        mixed_noises=get_mixed_noise_paths,
        learned_noises=get_learned_noise_paths,
        outdated=check_record("check_noise"),
    output:
        receipt=SHARED / "checks/{split}/{noise}.txt",
    log:
        LOGS / "checks/{split}/{noise}.log",
    priority: 4
    params:
        split="{split}",
        rate=settings.front_end.rate,
    run:
        run_step("check_noise", input, output, params, log)


rule mix_noise:
    """Draw the room and the noise of each dev or test utterance, at one SNR, and apply any codec."""
    input:
        speech=SHARED / "speech/{split}.npz",
        noises=get_mixed_noise_paths,
        downloads=get_room_downloads,
        outdated=check_record("mix_noise"),
    output:
        mixtures=SHARED / "{replicate}mixtures/{split}/{noise}/{snr}.npz",
    log:
        LOGS / "{replicate}mixtures/{split}/{noise}/{snr}.log",
    wildcard_constraints:
        split="dev|test",
    params:
        condition=get_condition,
        split="{split}",
        seed=get_seed,
        rate=settings.front_end.rate,
    run:
        run_step("mix_noise", input, output, params, log)
