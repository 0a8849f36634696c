"""Fallback fonts for names in scripts that Matplotlib's bundled font lacks."""

from collections.abc import Iterable
from pathlib import Path

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

_DEFAULT_FAMILY = "DejaVu Sans"


def find_missing_glyphs(names: Iterable[str]) -> list[str]:
    """Return the `names` with a character that no installed font has, which a figure would draw as a box."""
    names = list(dict.fromkeys(names))
    _, missing_characters = _search_fonts("".join(names))
    return [name for name in names if missing_characters.intersection(name)]


def select_font_families(text: str) -> list[str]:
    """Return the default font family, followed by installed families that have the other characters of `text`."""
    families, _ = _search_fonts(text)
    return families


def apply_fallback_fonts(figure: Figure) -> None:
    """Give all text in `figure` the font families that its characters require."""
    texts = figure.findobj(Text)
    families = select_font_families("".join(text.get_text() for text in texts))
    if len(families) > 1:
        for text in texts:
            text.set_fontfamily(families)


def _search_fonts(text: str) -> tuple[list[str], set[str]]:
    """Return the font families for `text`, registered with Matplotlib, and the characters that none of them has."""
    default_font = font_manager.get_font(font_manager.findfont(_DEFAULT_FAMILY))
    families = [_DEFAULT_FAMILY]
    missing_characters = {
        character for character in text if character.isprintable() and not default_font.get_char_index(ord(character))
    }
    if not missing_characters:
        return families, missing_characters
    # Matplotlib's cached font list would omit a font that was installed since its first run.
    for path in sorted(font_manager.findSystemFonts(), key=_get_font_priority):
        try:
            font = font_manager.get_font(path)
            characters = {character for character in missing_characters if font.get_char_index(ord(character))}
            # A last-resort font maps every character to a placeholder.
            if not characters or "lastresort" in font.family_name.lower().replace(" ", ""):
                continue
            font_manager.fontManager.addfont(path)
        except OSError, RuntimeError:  # The file is unreadable, or a bitmap font.
            continue
        families.append(font.family_name)
        missing_characters -= characters
        if not missing_characters:
            break
    return families, missing_characters


def _get_font_priority(path: str) -> tuple[bool, bool, str]:
    """Sort regular sans-serif fonts first, since they match the default font."""
    name = Path(path).name.lower()
    return "sans" not in name, "regular" not in name, path
