"""GMM-HMMs on hmmlearn, their lexicon and their training."""
