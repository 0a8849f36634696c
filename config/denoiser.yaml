# Whisper behind the shipped denoiser, in loud noise. It requires: pip install '.[pretrained]'
corpus: librispeech
snrs: [0, 5]
noises: [traffic, babble]
pretrained: [openai/whisper-tiny]
enhancers: [denoise]
scoring: {normalizer: english}
