# The built-in study: synthetic speech in synthetic noise, so it needs no download.
study: builtin
corpus: synthetic
snrs: [0, 5, 10, 15, 20]
noises: [traffic, subway, babble, music]
methods:
  - cmn
  - vts
  - pf-ar0
  - pf-ar1
  - pf-ar2
  - pf-ar3
  - pf-exact-ar1
  - spectral-subtraction
  - pmc
  - mllr
  - noisy-training
  - tracked
