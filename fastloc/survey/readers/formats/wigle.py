"""WiGLE's CSV export."""

from collections.abc import Iterator

from fastloc.survey.readers.file import File
from fastloc.survey.readers.formats.delimited import whole_table
from fastloc.survey.readers.tables.table import Table, as_text


def read_wigle(file: File) -> Iterator[Table]:
    file.notes.say(
        "WiGLE keeps only part of each scan, and the phone's own fix; expect poor accuracy."
    )
    table = whole_table(file)
    if "Type" in table.columns:
        others = as_text(table["Type"]).map("WIFI".__ne__, True, bool)
        table = table.drop(others, "rows that are not Wi-Fi")
    yield table
