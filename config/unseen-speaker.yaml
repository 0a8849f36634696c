# Test speakers whom neither training nor tuning has heard.
corpus: fsdd
unseen_speakers: [jackson, theo]
snrs: [0, 10, 20]
methods:
  - cmn
  - vts
  - noisy-training
  - vts-model
  - tracked
  - tracked-adaptive
  - {name: tracked-no-voice, like: tracked, adapt: {voice_passes: 0}}
