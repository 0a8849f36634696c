from noisetrack.jobs.worker import start_worker

start_worker()  # First, so that its imports run while the study is read.


include: "workflow/rules/common.smk"
include: "workflow/rules/method_inputs.smk"
include: "workflow/rules/table_inputs.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/decoding.smk"
include: "workflow/rules/scoring.smk"
include: "workflow/rules/noise_estimation.smk"
include: "workflow/rules/figures.smk"


rule all:
    default_target: True
    input:
        rules.write_report.output,
        rules.score_conditions.output,
        rules.list_systems.output,
        expand(rules.plot_wer.output, figure=WER_FIGURES),
        NOISE_TABLES,
        [RESULTS / f"figures/{figure}.png" for figure in NOISE_FIGURES],


onstart:
    workflow_run.start()


onsuccess:
    workflow_run.log_summary()


if workflow.remote_exec:
    # Within a cluster job, Slurm's plugin would otherwise start one more Snakemake for each member of a group.
    workflow.localrules(*(rule.name for rule in workflow.rules))
