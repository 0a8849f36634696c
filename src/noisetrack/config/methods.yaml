# The shipped methods, in the form that a study uses for its own. Settings were chosen on dev.
mfcc:
  summary: Cepstra with nothing done
  source: Baseline
cmn:
  summary: Removes each utterance's cepstral mean; the paper's uncompensated baseline
  source: Furui 1981; Leiner 2.5
  normalize: cmn
vts:
  summary: Removes a stationary noise, estimated by EM, from the log-mel spectra
  source: Moreno 1996
  like: cmn
  compensate: vts
vts-order0:
  summary: VTS with the particle filters' speech estimate (Eq. 19)
  source: Moreno 1996
  like: vts
  compensate: {estimate_order: 0}
pf-paper-ar0:
  summary: Particle filter as printed (Eq. 6 to 21), AR order 0
  source: Raj, Singh and Stern 2004
  like: cmn
  compensate: {algorithm: particle-filter, likelihood: exact, plain_draws: true, noise_mean: sample, order: 0}
pf-paper-ar1:
  summary: Particle filter as printed (Eq. 6 to 21), AR order 1
  source: Raj, Singh and Stern 2004
  like: pf-paper-ar0
  compensate: {order: 1}
pf-paper-ar2:
  summary: Particle filter as printed (Eq. 6 to 21), AR order 2
  source: Raj, Singh and Stern 2004
  like: pf-paper-ar0
  compensate: {order: 2}
pf-paper-ar3:
  summary: Particle filter as printed (Eq. 6 to 21), AR order 3
  source: Raj, Singh and Stern 2004
  like: pf-paper-ar0
  compensate: {order: 3}
pf-exact-ar0:
  summary: Particle filter with the paper's likelihood (Eq. 12), AR order 0
  source: Raj, Singh and Stern 2004
  like: cmn
  compensate: {algorithm: particle-filter, likelihood: exact, order: 0}
pf-exact-ar1:
  summary: Particle filter with the paper's likelihood (Eq. 12), AR order 1
  source: Raj, Singh and Stern 2004
  like: pf-exact-ar0
  compensate: {order: 1}
pf-exact-ar2:
  summary: Particle filter with the paper's likelihood (Eq. 12), AR order 2
  source: Raj, Singh and Stern 2004
  like: pf-exact-ar0
  compensate: {order: 2}
pf-exact-ar3:
  summary: Particle filter with the paper's likelihood (Eq. 12), AR order 3
  source: Raj, Singh and Stern 2004
  like: pf-exact-ar0
  compensate: {order: 3}
pf-ar0:
  summary: Particle filter with the Taylor likelihood and a slow state, AR order 0
  source: Raj, Singh and Stern 2004
  like: cmn
  compensate: {algorithm: particle-filter, likelihood: taylor, order: 0, innovation_scale: 0.6, directions: 16}
pf-ar1:
  summary: Particle filter with the Taylor likelihood and a slow state, AR order 1
  source: Raj, Singh and Stern 2004
  like: pf-ar0
  compensate: {order: 1}
pf-ar2:
  summary: Particle filter with the Taylor likelihood and a slow state, AR order 2
  source: Raj, Singh and Stern 2004
  like: pf-ar0
  compensate: {order: 2}
pf-ar3:
  summary: Particle filter with the Taylor likelihood and a slow state, AR order 3
  source: Raj, Singh and Stern 2004
  like: pf-ar0
  compensate: {order: 3}

spectral-subtraction:
  summary: Subtracts a noise magnitude that adapts in pauses, with over-subtraction and a floor
  source: Boll 1979; Leiner 2.1
  like: cmn
  enhance: spectral-subtraction
spectral-subtraction-paper:
  summary: Spectral subtraction by the survey's Eq. 5 alone
  source: Leiner 2.1
  like: spectral-subtraction
  enhance: {over_subtraction: 1, floor: none, averaging: false}
mmse-stsa:
  summary: Estimates each bin's amplitude, with the decision-directed prior SNR
  source: Ephraim and Malah 1984; Leiner 2.2
  like: cmn
  enhance: mmse-stsa
linear-mapping:
  summary: Maps noisy features to clean ones by regression
  source: Mokbel and Chollet 1991; Leiner 2.3
  like: cmn
  map: linear
ann-mapping:
  summary: Maps a window of noisy features to clean ones by a feed-forward network
  source: Sorensen 1991; Leiner 2.3
  like: cmn
  map: ann
rasta:
  summary: Band-passes each log-mel trajectory along time
  source: Hermansky and Morgan 1994; Leiner 2.4
  features: rasta
plp:
  summary: Perceptual linear prediction, then CMN
  source: Hermansky 1990; Leiner 2.4
  like: cmn
  features: plp
rasta-plp:
  summary: PLP with RASTA on the log critical bands
  source: Hermansky and Morgan 1994; Leiner 2.4
  features: {algorithm: rasta-plp, compression: 0.15, pole: 0.995}
j-rasta-plp:
  summary: RASTA-PLP on log(1 + J x), with J set from the noise level
  source: Hermansky and Morgan 1994; Leiner 2.4
  features: {algorithm: j-rasta-plp, compression: 0.15, pole: 0.995}
e-cmn:
  summary: Removes one mean from speech and another from pauses
  source: Shozakai, Nakamura and Shikano 1997; Leiner 2.5
  normalize: e-cmn
e-cmn-paper:
  summary: E-CMN as the survey states it, with a hard decision and no contrast term
  source: Shozakai, Nakamura and Shikano 1997; Leiner 2.5
  like: e-cmn
  normalize: {contrast: 0, softness: 0.001}
running-cmn:
  summary: Removes a causal running mean
  source: Leiner 2.5
  normalize: running-cmn

level:
  summary: Cepstra of speech brought to one level; the clean model that the next methods compensate
  source: Baseline
  compensate: level
  features: {cepstra: 13}
  train: {processed: true, variance_floor: 0.05, lda: false}
pmc:
  summary: Adds the noise to the recognizer's means and variances, static and dynamic
  source: Gales and Young 1996; Leiner 3.1
  like: level
  adapt: pmc
decomposition:
  summary: Searches the states of the speech and of a noise HMM together
  source: Varga and Moore 1990; Leiner 3.1
  like: level
  search: decomposition
mllr:
  summary: Transforms means and variances for each speaker, unsupervised
  source: Gales 1998; Leiner 3.2
  like: cmn
  adapt: mllr
cmllr:
  summary: One transform for means and variances, applied to the features
  source: Gales 1998; Leiner 3.2
  like: cmn
  adapt: {algorithm: cmllr, classes: 1, prior_frames: 3}
incremental-mllr:
  summary: MLLR that updates as the speaker's utterances arrive
  source: Gales 1998; Leiner 3.2
  like: cmn
  adapt: {algorithm: incremental-mllr, prior_frames: 60}
sat:
  summary: Speaker-adaptive training, with a constrained transform for each speaker in training and in test
  source: Anastasakos and others 1996; Gales 1998
  like: cmn
  adapt: sat
noisy-training:
  summary: Trained in the tested noise at mixed SNRs
  source: Leiner 3.3
  like: cmn
  train: {train_noises: [tested], variance_floor: 0.05, copies: 2}
multi-condition:
  summary: Trained in all four shipped noises at mixed SNRs
  source: Leiner 3.3
  like: noisy-training
  train: {train_noises: [traffic, subway, babble, music]}
matched:
  summary: Trained in the tested noise at the tested SNR; an upper bound, since it is told the SNR
  source: Leiner 3.3
  like: noisy-training
  train: {train_snrs: [tested], copies: 1}
multi-view:
  summary: A forward and a time-reversed recognizer, combined by confidence
  source: Khan and Levinson 1999; Leiner 3.4
  like: cmn
  train: {lda: false}
  search: multi-view

vts-smoothed:
  summary: Removes a noise track that is smoothed over the whole utterance
  source: noisetrack
  like: cmn
  compensate: vts-smoothed
vts-per-frame:
  summary: Removes the smoother's noise track, plus each frame's posterior deviation from it
  source: noisetrack
  like: vts
  compensate: {noise_estimator: smoother}
vts-minimum-statistics:
  summary: Removes the noise track of minimum statistics
  source: Martin 2001; Moreno 1996
  like: vts
  compensate: {noise_estimator: minimum-statistics}
vts-spp-mmse:
  summary: Removes the noise track of the speech presence probability estimator
  source: Gerkmann and Hendriks 2012; Moreno 1996
  like: vts
  compensate: {noise_estimator: spp-mmse}
vts-oracle:
  summary: Removes the true noise, smoothed over 110 ms; an upper bound
  source: noisetrack
  like: vts
  compensate: {noise_estimator: oracle}
vts-model:
  summary: VTS of the recognizer, with noise and channel re-estimated from its posteriors
  source: Moreno 1996; Li, Deng and others
  like: level
  adapt: vts-model
tracked:
  summary: Model compensation that follows the noise over time, joined with an LDA model under MLLR; clean training only
  source: noisetrack
  like: level
  adapt: [known-speakers, tracked, lda-mllr]
dnn-hmm:
  summary: A DNN-HMM that is trained on noisy speech
  source: Bourlard and Morgan 1994; Seltzer, Yu and Wang 2013
  like: level
  adapt: {algorithm: hybrid, gaussian_weight: 0, prior_weight: 0}
dnn-hmm-adapted:
  summary: A DNN-HMM that is trained on noisy speech, joined with an LDA model under MLLR
  source: noisetrack
  like: dnn-hmm
  adapt: [hybrid, {algorithm: lda-mllr, preceding_weight: 1, lda_weight: 0.7}]
tracked-adaptive:
  summary: Model compensation that follows the noise over time, joined with a noise-trained DNN-HMM and an LDA model under MLLR
  source: noisetrack
  like: level
  adapt: [known-speakers, tracked, hybrid, lda-mllr]
