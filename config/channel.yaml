# Test speech passes a microphone that training never heard. Compare with the same rows of paper.yaml.
corpus: fsdd
channel:
  gains: {300: -15, 700: -6, 1200: 9, 1800: -9, 2500: 9, 3400: 0} # Hz: dB
snrs: [10, 20]
noises: [traffic]
methods: [mfcc, cmn, running-cmn, rasta, plp, rasta-plp, vts-model, tracked]
