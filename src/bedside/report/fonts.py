"""The computer's own fonts, for Chinese, Japanese and whatever else the bundled one lacks."""

from contextlib import suppress
from functools import cache

from bedside.errors import listing


class MissingFontWarning(UserWarning):
    @classmethod
    def about(cls, characters: set[str]) -> "MissingFontWarning":
        return cls(
            f"No font on this computer has {listing(sorted(characters), 3)}, so the figures' files "
            "and any report.docx show boxes there. Install one that does, such as Noto Sans CJK "
            "for Chinese, Japanese and Korean. The page and --figures svg use their reader's fonts."
        )


def lacking(text: str, families: list[str]) -> frozenset[str]:
    from matplotlib.font_manager import FontProperties, findfont, get_font

    left = {each for each in set(text) if not each.isascii() and each.isprintable()}
    for family in families if left else ():
        font = get_font(findfont(FontProperties(family=[family])))
        left = {each for each in left if not font.get_char_index(ord(each))}
    return frozenset(left)


@cache
def families_for(characters: frozenset[str]) -> list[str]:
    """As few as will do, so that one word is not set in several."""
    from matplotlib import font_manager, ft2font

    known = {font.fname for font in font_manager.fontManager.ttflist}
    offers = {}
    # Matplotlib's own list is made once, and misses any font installed since.
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(OSError, RuntimeError, ValueError):  # As a font of bitmaps raises.
            font = ft2font.FT2Font(path)
            has = {each for each in characters if font.get_char_index(ord(each))}
            name = font_manager.ttfFontProperty(font).name
            if has and "lastresort" not in name.lower().replace(" ", ""):
                offers[name] = has
                if path not in known:
                    font_manager.fontManager.addfont(path)
    chosen, left = [], set(characters)
    while useful := [name for name, has in offers.items() if has & left]:
        chosen.append(max(useful, key=lambda name: (len(offers[name] & left), _is_plain(name))))
        left -= offers[chosen[-1]]
    return chosen


def _is_plain(family: str) -> bool:
    """Without serifs, as the rest of the figure is."""
    return any(word in family.lower() for word in ("sans", "gothic", "hei", "meiryo", "pingfang"))
