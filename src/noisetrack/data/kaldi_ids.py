"""Encode utterance ids for Kaldi's tables and for external recognizers."""

from urllib.parse import quote


def encode_kaldi_id(utterance_id: str) -> str:
    """Return the id as one token that is no path, with white space, slashes and unprintables percent-encoded.

    The percent sign is encoded too, so that `urllib.parse.unquote` is the inverse and no two ids collide.
    """
    return "".join(
        quote(character, safe="") if character in " /\\%" or not character.isprintable() else character
        for character in utterance_id
    )
