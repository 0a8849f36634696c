# When tracking pays: the gain over VTS against the time constant and the depth of the noise's level.
corpus: fsdd
snrs: [0, 5, 10]
noises:
  - {name: wander-0.1s-3db, wander: {time_constant: 0.1, depth: 3}}
  - {name: wander-1s-3db, wander: {time_constant: 1, depth: 3}}
  - {name: wander-10s-3db, wander: {time_constant: 10, depth: 3}}
  - {name: wander-0.1s-6db, wander: {time_constant: 0.1, depth: 6}}
  - {name: wander-1s-6db, wander: {time_constant: 1, depth: 6}}
  - {name: wander-10s-6db, wander: {time_constant: 10, depth: 6}}
  - {name: wander-1s-12db, wander: {time_constant: 1, depth: 12}}
  - traffic
  - subway
  - babble
  - music
methods: [vts, vts-order0, pf-ar0, pf-ar1, vts-per-frame]
