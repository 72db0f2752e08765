"""Find fonts for the characters that matplotlib's own font lacks, such as Chinese ones."""

from contextlib import suppress
from functools import cache

from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from fastloc.base.progress import log

_DEFAULT = "DejaVu Sans"


def add_fallback_fonts(figure: Figure) -> bool:
    """Give each text the installed fonts that it needs. Return whether any text needed one."""
    texts = figure.findobj(Text)
    wanted = {ord(char) for text in texts for char in text.get_text() if not char.isspace()}
    missing = frozenset(wanted - _characters(findfont(_DEFAULT)))
    for text in texts if missing else ():
        text.set_fontfamily([_DEFAULT, *_families_for(missing)])
    return bool(missing)


@cache
def _families_for(missing: frozenset[int]) -> list[str]:
    # Search the files, because matplotlib's cached list lacks fonts that were installed later.
    covered = {file: missing & _characters(file) for file in findSystemFonts()}
    families = []
    for file in sorted(covered, key=lambda f: (-len(covered[f]), "regular" not in f.lower(), f)):
        if missing & covered[file]:
            with suppress(RuntimeError):  # matplotlib cannot use bitmap fonts
                fontManager.addfont(file)
                families.append(FT2Font(file).family_name)
                missing -= covered[file]
    if missing:
        examples = "".join(map(chr, sorted(missing)[:8]))
        log.warning(
            f"No installed font has {examples}, so PDF and PNG figures show boxes; "
            "install one, such as Noto Sans CJK, or use SVG."
        )
    return families


def _characters(file: str) -> set[int]:
    try:
        return set(FT2Font(file).get_charmap())
    except (OSError, RuntimeError):
        return set()
