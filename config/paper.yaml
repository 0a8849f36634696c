# Both papers' methods and our own, on recorded speech in recorded noise.
corpus: fsdd
snrs: [0, 5, 10, 15, 20]
noises: [traffic, subway, babble, music]
methods:
  # Raj, Singh and Stern
  - mfcc
  - cmn
  - vts
  - vts-order0
  - pf-paper-ar0
  - pf-paper-ar1
  - pf-paper-ar2
  - pf-paper-ar3
  - pf-exact-ar0
  - pf-exact-ar1
  - pf-exact-ar2
  - pf-exact-ar3
  - pf-ar0
  - pf-ar1
  - pf-ar2
  - pf-ar3
  # Leiner's survey
  - spectral-subtraction
  - spectral-subtraction-paper
  - mmse-stsa
  - linear-mapping
  - ann-mapping
  - rasta
  - plp
  - rasta-plp
  - j-rasta-plp
  - e-cmn
  - e-cmn-paper
  - running-cmn
  - level
  - pmc
  - decomposition
  - mllr
  - cmllr
  - incremental-mllr
  - sat
  - noisy-training
  - multi-condition
  - matched
  - multi-view
  - pf-ar1+mllr
  - mmse-stsa+cmllr
  - pmc+mllr
  # Beyond the papers
  - vts-minimum-statistics
  - vts-spp-mmse
  - vts-smoothed
  - vts-per-frame
  - vts-oracle
  - vts-model
  - tracked
  - dnn-hmm
  - dnn-hmm-adapted
  - tracked-adaptive
