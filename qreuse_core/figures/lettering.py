"""Text in figures: its fonts, its width, and wrapping it."""

import textwrap
from functools import cache

from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path

from qreuse_core.analysis.wording import printable

SMALL, NORMAL, LARGE = 7, 8, 9
"""Font sizes, in points."""
TICK = "{x:,.10g}"
"""A number on an axis is written out, with no offset or factor elsewhere."""

# Those with TrueType outlines come first, since a PDF embeds them best.
_CJK_FONTS = (
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Droid Sans Fallback",
    "Microsoft YaHei",
    "Arial Unicode MS",
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Source Han Sans",
    "Hiragino Sans",
    "IPAexGothic",
    "Malgun Gothic",
    "NanumGothic",
)
_LONGEST_TEXT = 500


@cache
def font_families() -> list[str]:
    """Each letter is taken from the first of them that has it."""
    installed = fontManager.get_font_names()
    return ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed)]


def inches(line: str, size: float) -> float:
    font = FontProperties(family=font_families(), size=size)
    return text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] / 72


def wrapped(text: str, width: float, size: float) -> str:
    """To a width in inches."""
    text = printable(text[:_LONGEST_TEXT]).strip()
    if not text or (whole := inches(text, size)) <= width:
        return text
    # Some lines have wider letters than the text has on average.
    letters = max(4, int(0.92 * len(text) * width / whole))
    return textwrap.fill(text, letters, max_lines=6, placeholder="…")
