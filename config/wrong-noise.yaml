# The methods when their noise sample misleads, or the noise changes.
corpus: fsdd
snrs: [0, 10, 20]
noises:
  - subway
  - {name: subway-from-music, like: subway, learn_from: music}
  - {name: subway-from-none, like: subway, learn_from: none}
  - {name: subway-from-5s, like: subway, learn_seconds: 5}
  - {name: subway-then-music, like: subway, then: music}
  - babble
  - {name: babble-from-traffic, like: babble, learn_from: traffic}
  - {name: babble-from-none, like: babble, learn_from: none}
  - {name: babble-from-5s, like: babble, learn_seconds: 5}
  - {name: babble-then-traffic, like: babble, then: traffic}
methods:
  - cmn
  - vts
  - tracked
  # tracked-adaptive also trains in all shipped noises, which would give it the right one. This does not.
  - name: tracked-adaptive-own-noise
    like: tracked-adaptive
    adapt: [known-speakers, tracked, {train_noises: [tested], hidden: [256, 256], copies: 10}, lda-mllr]
