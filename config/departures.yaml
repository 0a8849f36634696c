# What each departure from the papers is worth, on dev. docs/paper.md and docs/methods.md quote it.
corpus: fsdd
split: dev
snrs: [0, 5, 10, 15]
noises: [traffic, babble]
methods:
  - cmn
  # From the printed filter to pf-ar1. Each step adds one departure to the one before.
  - pf-paper-ar1
  - {name: step1-vts-mean, like: pf-paper-ar1, compensate: {noise_mean: vts}}
  - {name: step2-truncated-draws, like: step1-vts-mean, compensate: {plain_draws: false, guided: false}}
  - pf-exact-ar1 # Step 3: guided draws.
  - {name: step4-taylor-likelihood, like: pf-exact-ar1, compensate: {likelihood: taylor}}
  - {name: step5-narrow-innovation, like: step4-taylor-likelihood, compensate: {innovation_scale: 0.6}}
  - pf-ar1 # Step 6: the slow state.
  # The speech estimate of VTS.
  - vts-order0
  - vts
  # The survey's methods.
  - spectral-subtraction-paper
  - spectral-subtraction
  - e-cmn-paper
  - e-cmn
