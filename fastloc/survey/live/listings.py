"""The one place where live scans use the readers' parsers."""

from fastloc.survey.readers.formats.listings import listing_table
from fastloc.survey.readers.source import Notes, Source
from fastloc.survey.readers.tables import surveys_of


def parse_listing(program: str, text: str) -> dict[str, float]:
    """dBm by BSSID in one list printed by nmcli, iw or netsh. Empty if it lists no AP."""
    table = listing_table(program, text, Source(program, {}, Notes()))
    one_scan = table.with_roles(scan=table.constant("1"))
    return next((survey.scan(0) for survey in surveys_of([one_scan])), {})
