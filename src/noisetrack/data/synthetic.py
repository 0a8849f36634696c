"""Synthetic Spanish digits, spoken by eSpeak NG with separate voices for train, dev and test."""

from noisetrack._common.seeding import create_rng
from noisetrack.data.espeak import Synthesizer
from noisetrack.data.speech import Part, Utterance

DIGITS = ("cero", "uno", "dos", "tres", "cuatro", "cinco", "seis", "siete", "ocho", "nueve")
VOICES = {
    "train": "m1 m2 m3 m4 m5 f1 f2 f3 Alex Andy Annie Denis Gene Lee Mario aunty belinda linda paul steph",
    "dev": "m6 f4 Hugo Michael anika",
    "test": "m7 m8 f5 Andrea Diogo antonio miguel shelby",
}
TAKES = {"train": 6, "dev": 4, "test": 5}
"""The number of takes of each digit by each voice."""


def synthesize_takes(part: Part, rate: int, seed: int) -> list[Utterance]:
    """Return the single-digit utterances of `part` at `rate` Hz."""
    synthesizer = Synthesizer()
    takes = []
    for voice in VOICES[part].split():
        rng = create_rng(seed, "voice", voice)
        for word in DIGITS:
            for take_number in range(TAKES[part]):
                text = word + str(rng.choice(list(".,?!")))  # Punctuation varies the intonation.
                samples = synthesizer.speak(text, voice, rate, rng)
                takes.append(Utterance(f"{word}_{voice}_{take_number}", voice, (word,), samples))
    return takes
