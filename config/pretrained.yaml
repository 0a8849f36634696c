# Does a denoiser help a pretrained recognizer? It requires: pip install '.[pretrained]'
study: pretrained
corpus: librispeech
snrs: [5]
noises:
  - traffic
  - babble
  - {name: room, room: rooms}
pretrained:
  - openai/whisper-tiny
  - facebook/wav2vec2-base-960h
enhancers:
  - denoise
  - spectral-subtraction
scoring: {normalizer: english}
