"""Parse a scanner's output with the same code that reads it from a file."""

from fastloc.survey.readers.formats.listings import listing_table
from fastloc.survey.readers.source import Notes, Source
from fastloc.survey.readers.tables import surveys_of


def parse_listing(program: str, text: str) -> dict[str, float]:
    """Return the level in dBm of each BSSID in a list that nmcli, iw or netsh printed."""
    table = listing_table(program, text, Source(program, {}, Notes()))
    one_scan = table.with_roles(scan=table.constant("1"))
    return next((survey.scan(0) for survey in surveys_of([one_scan])), {})
