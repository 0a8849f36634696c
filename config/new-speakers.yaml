# The best methods against adapted and noise-trained baselines, on cross-validated AN4. docs/tracked.md has the table.
corpus: an4
folds: 4
front_end: {rate: 16000, band: [64, 7600], mel_bands: 32}
cepstra: 13
recognizer: {states: 5, gaussians: 12, lda: true}
snrs: [0, 10, 20]
noises: [traffic, subway, babble, music]
methods: [noisy-training+mllr, tracked, dnn-hmm, dnn-hmm-adapted, tracked-adaptive]
