"""Choose which of the changes that a comparison found to repair, and repair them."""

from typing import NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Array, Bools, Floats, SparseRows
from fastloc.base.limits import STRONGEST_DBM, WEAKEST_DBM
from fastloc.base.text import first_few
from fastloc.methods.refresh.comparison import Comparison
from fastloc.methods.refresh.regression import predict_levels
from fastloc.model.health.changes import MIN_OFFSET_DB
from fastloc.survey.areas import strength
from fastloc.survey.names import ap_key
from fastloc.survey.survey import Survey

# Of a scan's signal. A few faint APs seem to change on any site, and repairing them gains nothing.
_MIN_SHARE = 0.01


class Repairs(NamedTuple):
    """The arrays are by the comparison's AP, except for `new`, which is by its new AP."""

    found: Comparison
    renamed: Bools
    vanished: Bools
    moved: Bools
    shift: Floats
    new: Bools
    offset: float

    @classmethod
    def of(cls, found: Comparison) -> Self:
        """Repair each kind of change only if its APs together carry enough of the signal."""
        changes, signal = found.changes, found.areas.strengths.mean(axis=0)
        least = _MIN_SHARE * signal.sum()
        kinds = np.array(found.names) != found.old_names, changes.vanished, changes.moved
        renamed, vanished, moved = (aps & (signal[aps].sum() >= least) for aps in kinds)
        shift = changes.shift.round() * (signal[changes.shift != 0].sum() >= least)
        new_signal = strength(found.new_levels, found.areas.noise_floor).mean(axis=0)
        new = np.full(len(new_signal), new_signal.sum() >= least)
        offset = float(np.median(changes.offset[changes.inside]).round())
        offset *= abs(offset) >= MIN_OFFSET_DB
        return cls(found, renamed, vanished, moved, shift, new, offset)

    @property
    def names(self) -> Array:
        """What the survey's APs will be called."""
        return np.where(self.renamed, self.found.names, self.found.old_names).astype(object)

    @property
    def new_names(self) -> list[str]:
        return self.found.new_names if self.new.any() else []

    def applied_to(self, survey: Survey) -> Survey:
        found, old = self.found, np.array(self.found.old_names, object)
        learned = [*self.new_names, *self.names[self.moved]]
        predicted = predict_levels(
            (found.levels - found.changes.shift)[:, found.stable],
            np.hstack([found.new_levels[:, self.new], found.levels[:, self.moved]]),
            survey.with_aps(old[found.stable]).readings,
            found.areas.noise_floor,
        )

        # A column that the survey never heard may have the name of an AP that is new.
        taken = [*learned, *self.names[self.renamed]]
        dropped = set(map(ap_key, [*old[self.vanished | self.moved], *taken]))
        kept = survey.with_aps(name for name in survey.aps if ap_key(name) not in dropped)
        shift = dict(zip(old, self.shift, strict=True))
        shifts = np.array([shift.get(name, 0) for name in kept.aps])
        ours, width = kept.readings, len(kept.aps)
        levels = np.append(ours.values + shifts[ours.columns], predicted.values) + self.offset
        readings = SparseRows.from_cells(
            np.append(ours.rows, predicted.rows),
            np.append(ours.columns, predicted.columns + width),
            levels.clip(WEAKEST_DBM, STRONGEST_DBM),
            (len(survey), width + len(learned)),
        )
        name_now = dict(zip(old, self.names, strict=True))
        aps = [*(name_now.get(name, name) for name in kept.aps), *learned]
        return survey.replace(rss=readings, aps=aps)

    def notes(self) -> list[str]:
        names = self.names
        pairs = zip(self.found.old_names, names, strict=True)
        shifts = zip(names, self.shift, strict=True)
        lists = {
            "Renamed APs": [f"{old} to {new}" for old, new in pairs if old != new],
            "Dropped APs that have vanished": names[self.vanished].tolist(),
            "Learned new APs": self.new_names,
            "Learned moved APs again": names[self.moved].tolist(),
            "Shifted APs": [f"{name} by {shift:+.0f} dB" for name, shift in shifts if shift],
        }
        notes = [f"{what}: {first_few(items, 3)}." for what, items in lists.items() if items]
        notes += [f"Shifted all levels by {self.offset:+.0f} dB."] if self.offset else []
        return notes or ["Nothing has changed enough to need a repair."]
