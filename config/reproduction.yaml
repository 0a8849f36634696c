# The experiment of Raj, Singh and Stern on cross-validated AN4. docs/paper.md has the findings.
corpus: an4
folds: 4
front_end: {rate: 16000, band: [64, 7600], mel_bands: 32}
cepstra: 13
recognizer: {states: 5, gaussians: 12, lda: true}
snrs: [0, 10, 20]
noises: [traffic, subway, babble, music]
methods:
  - cmn
  - vts
  - vts-order0 # With the filter's speech estimate.
  # The filter as printed.
  - pf-paper-ar0
  - pf-paper-ar1
  - pf-paper-ar2
  - pf-paper-ar3
  # Eq. 12, with guided draws around the estimate of VTS.
  - pf-exact-ar0
  - pf-exact-ar1
  - pf-exact-ar2
  - pf-exact-ar3
  # The Taylor likelihood, with a slow state.
  - pf-ar0
  - pf-ar1
  - pf-ar2
  - pf-ar3
  # Changes to the recognizer.
  - pmc
  - mllr
  - noisy-training
  - noisy-training+mllr
  - tracked
