# What each part of `tracked` is worth on new speakers: each variant takes one part away. docs/tracked.md has the table.
corpus: an4
front_end: {rate: 16000, band: [64, 7600], mel_bands: 32}
cepstra: 13
recognizer: {states: 5, gaussians: 12, lda: true}
snrs: [0, 5, 10]
noises:
  - traffic
  - babble
  - {name: wandering, wander: {time_constant: 1, depth: 6}}
methods:
  - tracked
  - {name: no-track, like: tracked, adapt: {tracker: none}}
  - {name: gaussian-tails, like: tracked, adapt: {freedom: 1000}}
  - {name: no-voice, like: tracked, adapt: {voice_passes: 0}}
  - {name: no-lda-model, like: tracked, adapt: [known-speakers, tracked]}
