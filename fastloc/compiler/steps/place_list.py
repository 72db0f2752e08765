"""The list that `Model.places` shows."""

from dataclasses import dataclass

from fastloc.compiler.writer import Writer
from fastloc.survey.places import Places


@dataclass(frozen=True)
class PlaceList:
    """Set `Model.places`, which is otherwise the longest list of places in any one step.

    Use it when no single step has all the places. It must come last, and adds no runtime step.

    Parameters
    ----------
    places : Places
        All the places that the model can predict.
    """

    places: Places

    def write(self, writer: Writer) -> None:
        writer.listed_places = writer.places(self.places)
