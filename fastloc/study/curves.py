"""Plot the validation curves from which a cascade chose its numbers of APs and clusters."""

import matplotlib
from matplotlib.figure import Figure

from fastloc.base.errors import InputError
from fastloc.model import Model
from fastloc.study.report.figures import STYLE

_COUNTS = {"aps": "APs kept, without clusters", "clusters": "clusters"}


def draw_curves(model: Model) -> Figure:
    """Plot a cascade's validation error against the number of APs and of clusters.

    Parameters
    ----------
    model : Model
        A "cascade" model that was trained with `aps`, `clusters` or both left unset.

    Returns
    -------
    matplotlib.figure.Figure
        A panel for each number that validation chose. A ring marks the chosen value.
    """
    curves = model.note.get("curves") if model.method == "cascade" else None
    if not curves:
        raise InputError("this model has no curves; train a cascade, with aps or clusters unset")
    in_metres = model.note["curve_unit"] == "metres"
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(3.8 * len(curves), 3.2))
        panels = figure.subplots(1, len(curves), sharey=True, squeeze=False)[0]
        for axes, (name, points) in zip(panels, curves.items(), strict=True):
            errors = {count: error if in_metres else 100 * error for count, error in points}
            chosen = min(errors, key=errors.__getitem__)
            axes.plot(list(errors), list(errors.values()), ".-")
            axes.plot(chosen, errors[chosen], "o", markersize=11, markerfacecolor="none")
            axes.set(xscale="log", xlabel=f"{_COUNTS[name]} (chosen: {chosen})")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.set_xticks(
                [count for count in errors if count < max(errors) / 1.3] + [max(errors)]
            )
            axes.minorticks_off()
        panels[0].set_ylabel(f"validation error ({'m' if in_metres else '% wrong'})")
        panels[0].set_ylim(bottom=0)
    return figure
