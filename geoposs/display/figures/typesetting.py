"""Text that fits its room, in fonts that have its letters."""

import re
from functools import cache

import matplotlib as mpl
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path


def families_for(text: str) -> list[str]:
    """The usual font families, and then those of the system that have the letters they lack."""
    families = list(mpl.rcParams["font.family"])
    lacking = {ord(letter) for letter in text if letter.isprintable()}
    lacking -= _letters(findfont(FontProperties()))
    upright = (font for font in fontManager.ttflist if font.style == "normal")
    for font in sorted(upright, key=lambda font: ("Sans" not in font.name, "Mono" in font.name)):
        if not lacking:
            break
        # Matplotlib's last resort has a box for every letter.
        if "Last Resort" not in font.name and (found := lacking & _letters(font.fname)):
            families.append(font.name)
            lacking -= found
    return families


def lines_of(text: str, width: float, most: int, size: float, weight: str = "normal") -> list[str]:
    """Break text into lines of `width` points. What goes beyond the `most` ends in an ellipsis."""
    font = FontProperties(size=size, weight=weight)

    def fits(line: str) -> bool:
        return text_to_path.get_text_width_height_descent(line.strip(), font, False)[0] <= width

    text = re.sub(r"\s+", " ", text, flags=re.ASCII).strip()  # a number keeps its own spaces
    if not text or fits(text):
        return [text]
    lines = [""]
    for word in re.findall(r"[^ ]+ ?", text):
        for piece in [word] if fits(word) else word:
            if fits(lines[-1] + piece):
                lines[-1] += piece
            elif len(lines) < most:
                lines.append(piece)
            else:
                while not fits(f"{lines[-1]}…"):
                    lines[-1] = lines[-1][:-1]
                return [*map(str.strip, lines[:-1]), f"{lines[-1].strip()}…"]
    return [line.strip() for line in lines]


@cache
def _letters(path: str) -> frozenset[int]:
    try:
        return frozenset(get_font(path).get_charmap())
    except (OSError, RuntimeError):  # Matplotlib's list may name a font that is gone
        return frozenset()
