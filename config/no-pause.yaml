# Speech that starts at the first frame.
corpus: fsdd
test_strings: {before: [0, 0]}
snrs: [0, 10, 20]
methods: [cmn, vts, tracked, tracked-adaptive]
