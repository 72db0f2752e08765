"""The one place where live scans use the readers' parsers."""

from fastloc.survey.readers.listings import PARSERS
from fastloc.survey.readers.scans import averaged
from fastloc.survey.readers.source import Notes, Source


def parse_listing(program: str, text: str) -> dict[str, float]:
    """dBm by BSSID in one list printed by nmcli, iw or netsh. Empty if it lists no AP."""
    return averaged(PARSERS[program](text, Source(program, {}, Notes())))
