# docs/guides/cluster.md has the measurements behind these requests. A failed job is tried once more, with twice as much.
executor: slurm
jobs: 100
cores: 1 # For each Slurm job, so that the members of a group take turns.
latency-wait: 30
retries: 1
default-resources:
  mem_mb: 1000 * attempt
  runtime: 2 * attempt
set-resources:
  check_corpus: {mem_mb: 2000 * attempt, runtime: 30 * attempt}
  prepare_speech: {runtime: 15 * attempt}
  train_model: {mem_mb: 2000 * attempt, runtime: (5 + input.size_mb / 5) * attempt}
  tune_on_dev: {runtime: (3 + input.size_mb / 10) * attempt}
  compensate_and_decode: {runtime: (1 + input.size_mb / 40) * attempt}
  enhance_and_transcribe: {runtime: (10 + input.size_mb) * attempt}
  tune_input_weight: {runtime: 30 * attempt}
  score_enhancement: {runtime: (3 + input.size_mb / 10) * attempt}
  measure_noise_error: {runtime: (3 + input.size_mb / 10) * attempt}
groups:
  - prepare_noise=noise
  - mix_noise=mix
  - tune_on_dev=tune
  - compensate_and_decode=decode
  - measure_distortion=distortion
  - plot_wer=plot
group-components: [noise=10, mix=50, tune=5, decode=21, distortion=50, plot=10]
