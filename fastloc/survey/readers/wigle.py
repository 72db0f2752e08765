"""WiGLE's CSV export."""

from collections.abc import Iterator

from fastloc.survey.readers.delimited import whole_table
from fastloc.survey.readers.file import File
from fastloc.survey.readers.tabular import surveys_of
from fastloc.survey.survey import Survey


def read_wigle(file: File) -> Iterator[Survey]:
    file.notes.say(
        "WiGLE keeps only part of each scan, and the phone's own fix; expect poor accuracy."
    )
    table = whole_table(file)
    if "Type" in table.frame.columns:
        other = table.frame["Type"].cast(str).ne_missing("WIFI")
        table = table.drop(other.to_numpy(), "rows that are not Wi-Fi")
    return surveys_of([table])
