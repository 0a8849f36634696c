"""List every problem in a user's corpus and noises at once."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from noisetrack._common.files import write_text
from noisetrack._common.formatting import format_count
from noisetrack.data.custom_corpus import find_audio_problems
from noisetrack.errors import InputError
from noisetrack.features.spectrum import FrontEnd
from noisetrack.jobs.sources import ManifestSpeech, NoiseSource


def check_corpus(
    *,
    receipt: Path,
    parts: Mapping[str, ManifestSpeech],
    manifest_problems: Sequence[str],
    noises: Sequence[NoiseSource],
    front_end: FrontEnd,
) -> None:
    entries = {part: source.entries for part, source in parts.items()}
    problems = [*manifest_problems, *find_audio_problems(entries, front_end.rate)]
    for noise in noises:
        try:
            noise.read_parts(front_end)
        except InputError as error:
            problems.append(str(error))
    if problems := list(dict.fromkeys(problems)):
        raise InputError("\n".join([f"The data has {format_count(len(problems), 'problem')}:", *problems]))
    write_text(receipt, "".join(f"{part}: {len(entries[part])} utterances\n" for part in entries))
