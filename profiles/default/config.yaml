# Snakemake reads this by itself, because the directory is beside the Snakefile.
logger: noisetrack # One progress display. --verbose shows Snakemake's log.
force-use-threads: true # A rule only passes its job to a forked worker.
scheduler: greedy # The solver would take longer than most jobs.
scheduler-greedy-omit-prioritize-by-temp-and-input: true
rerun-triggers: [mtime, params, input, code]
rerun-incomplete: true
nolock: true # The workflow takes a lock of its own, which does not outlive a killed run.
