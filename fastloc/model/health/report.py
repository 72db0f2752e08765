"""`Health`, the result of `Model.check`."""

from dataclasses import asdict, dataclass, field
from typing import Any

from fastloc.base.text import columns, first_few
from fastloc.model.health.changes import MIN_OFFSET_DB, MIN_SCANS

_NAMES_SHOWN = 4
_REFRESH_AT = 0.1  # of the signal


@dataclass(frozen=True, repr=False)
class Health:
    """What has changed since a model's survey. `Model.check` returns one; print it for a summary.

    Attributes
    ----------
    scans : int
        The number of recent scans.
    inside_share : float
        The fraction of them that are from the surveyed site. Only those count below.
    coverage : float
        The fraction of the site's areas that they came near. Nothing is known of the others.
    needed_coverage : float
        The coverage below which `fastloc.refresh` repairs nothing, since it could do harm.
    changed_share : float
        The fraction of the surveyed signal that came from APs which have vanished, moved or
        shifted.
    vanished_aps, new_aps, moved_aps : list of str
        The most important come first.
    shifted_aps : dict of str to float
        The APs that are louder or weaker everywhere, with the change in dB.
    offset_db : float or None
        How much higher than the survey the recent scans read, over all APs.
    device_offsets_db : dict
        The same for each device, if the scans name their devices.
    places_to_survey : list of dict
        The places that have lost most, worst first. Each has its `changed_share`, and those of
        `x`, `y`, `zone`, `floor` and `building` that the model predicts.
    """

    scans: int
    inside_share: float
    coverage: float = 0.0
    needed_coverage: float = 0.0
    changed_share: float = 0.0
    vanished_aps: list[str] = field(default_factory=list)
    new_aps: list[str] = field(default_factory=list)
    moved_aps: list[str] = field(default_factory=list)
    shifted_aps: dict[str, float] = field(default_factory=dict)
    offset_db: float | None = None
    device_offsets_db: dict[str | int, float] = field(default_factory=dict)
    places_to_survey: list[dict[str, Any]] = field(default_factory=list)

    @property
    def should_refresh(self) -> bool:
        """Whether enough has changed for `fastloc.refresh` to be worth running."""
        has_lost = self.changed_share >= _REFRESH_AT or bool(self.places_to_survey)
        return has_lost or abs(self.offset_db or 0) >= MIN_OFFSET_DB

    def as_dict(self) -> dict[str, Any]:
        """Return every field and `should_refresh`, as a dict that can be written as JSON."""
        return asdict(self) | {"should_refresh": self.should_refresh}

    def __repr__(self) -> str:
        rows = [("Recent scans", f"{self.scans:,}, {self.inside_share:.0%} from the surveyed site")]
        if self.inside_share:
            rows.append(("Visited", f"{self.coverage:.0%} of the site"))
            rows.append(("Changed", f"{self.changed_share:.0%} of the surveyed signal"))
        rows += describe_changes(self.as_dict())
        offsets = self.device_offsets_db.items()
        rows += [(f"Device {device}", f"{offset:+.1f} dB") for device, offset in offsets]
        for at, place in enumerate(self.places_to_survey):
            text = f"{_name_of(place)}: {place['changed_share']:.0%} changed"
            rows.append(("" if at else "Worth surveying again", text))
        return columns([*rows, ("Advice", self._advice())])

    def _advice(self) -> str:
        if self.should_refresh and self.coverage < self.needed_coverage:
            return f"collect scans from {self.needed_coverage:.0%} of the site, then refresh"
        if self.should_refresh:
            return "refresh the survey with these scans, and train again"
        if self.scans >= MIN_SCANS > self.scans * self.inside_share:
            return "the scans are from elsewhere, or nearly all APs changed; if so, survey again"
        if self.scans < MIN_SCANS:
            return "these are too few scans to tell; collect more"
        return "no refresh is needed"


def describe_changes(changes: dict[str, Any]) -> list[tuple[str, str]]:
    """Rows of title and text for the APs and the offset in a `Health`, given as a dict."""
    shifted = sorted(changes["shifted_aps"].items(), key=lambda pair: -abs(pair[1]))
    lists = {
        "Vanished APs": changes["vanished_aps"],
        "Moved APs": changes["moved_aps"],
        "Shifted APs": [f"{name} ({shift:+.0f} dB)" for name, shift in shifted],
        "New APs": changes["new_aps"],
    }
    rows = [(title, first_few(names, _NAMES_SHOWN)) for title, names in lists.items() if names]
    if abs(changes["offset_db"] or 0) >= MIN_OFFSET_DB:
        rows.append(("All levels", f"{changes['offset_db']:+.1f} dB since the survey"))
    return rows


def _name_of(place: dict[str, Any]) -> str:
    templates = {
        "zone": "{zone}",
        "x": "({x:.7g}, {y:.7g})",
        "floor": "on floor {floor}",
        "building": "of building {building}",
    }
    return " ".join(text.format(**place) for key, text in templates.items() if key in place)
