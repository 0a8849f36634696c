# Continuous speech from unseen speakers, with tied-state phone models.
corpus: an4
front_end: {rate: 16000, band: [64, 7600], mel_bands: 32}
cepstra: 13
recognizer: {states: 5, gaussians: 12, lda: true}
snrs: [0, 5, 10, 15, 20]
noises: [traffic, subway, babble, music]
methods:
  - mfcc
  - cmn
  - vts
  - pf-exact-ar0
  - pf-exact-ar1
  - pf-exact-ar2
  - pf-exact-ar3
  - pf-ar0
  - pf-ar1
  - pf-ar2
  - pf-ar3
  - pmc
  - mllr
  - sat
  - vts-model
  - noisy-training
  - tracked
