# WER against the number of particles. The paper uses 25.
corpus: fsdd
snrs: [0, 5, 10]
noises: [traffic, babble]
methods:
  - vts-order0
  - {name: pf-paper, like: pf-paper-ar1, compensate: {particles: {sweep: [5, 25, 100]}}}
  - {name: pf, like: pf-ar1, compensate: {particles: {sweep: [1, 5, 25, 100]}}}
