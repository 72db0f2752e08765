"""What `Model.places` lists, for a model in which no one step has all the answers."""

from dataclasses import dataclass

from fastloc.compiler.writer import Writer
from fastloc.survey.places import Places


@dataclass(frozen=True)
class PlaceList:
    """It comes after the other steps, and adds nothing for the runtime to do."""

    places: Places

    def write(self, writer: Writer) -> None:
        writer.most_places = writer.places(self.places)
