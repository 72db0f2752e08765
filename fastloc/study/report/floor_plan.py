"""A picture of a floor, placed in a survey's coordinates."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Array
from fastloc.base.checks import check_positive
from fastloc.base.errors import InputError
from fastloc.base.files import PathLike
from fastloc.base.packages import explain_missing_packages

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_PIXELS = 1600  # on a side; a report embeds the picture once for each method
_WALK_IMAGE, _WALK_SIZE = "floor_image.png", "floor_info.json"


class FloorPlan(NamedTuple):
    """A picture to draw a survey's maps on. Make one with `FloorPlan.open`."""

    pixels: Array
    edges: tuple[float, ...]  # left, bottom, right, top
    floor: int | None = None

    @classmethod
    @explain_missing_packages()
    def open(
        cls,
        image: PathLike,
        *,
        width: float | None = None,
        edges: Sequence[float] | None = None,
        floor: int | None = None,
    ) -> Self:
        """Read a picture, with either its `width` or its `edges`.

        Parameters
        ----------
        image : str or path-like
            A PNG or JPEG file. A walk folder's `floor_image.png` needs no scale, since the
            `floor_info.json` beside it has one.
        width : float, optional
            The metres from its left edge to its right. Its bottom left corner is then 0, 0.
        edges : sequence of four floats, optional
            The survey's coordinates at its left, bottom, right and top edges, in metres. If y
            grows down the picture, the bottom is the larger.
        floor : int, optional
            The floor that it shows. The default is the one with the most scans.

        Returns
        -------
        FloorPlan
        """
        pixels, aspect = _read_picture(image := Path(image))
        if width is not None and edges is not None:
            raise InputError("give a plan's width or its edges, and not both")
        if width is not None:
            check_positive("the plan's width", width)
            edges = 0, 0, width, width * aspect
        elif edges is None:
            edges = _walk_edges(image)
        sides = np.subtract(edges[2:], edges[:2]) if len(edges) == 4 else np.zeros(1)
        if not (np.isfinite(sides).all() and sides.all()):
            raise InputError("a plan's edges are LEFT,BOTTOM,RIGHT,TOP, such as 0,0,40,25")
        return cls(pixels, tuple(map(float, edges)), floor)

    def draw(self, axes: "Axes", origin: ArrayLike = (0, 0)) -> None:
        """Draw the picture upright and faintly, behind a map whose 0, 0 is at `origin`."""
        (left, bottom), (right, top) = np.subtract(np.reshape(self.edges, (2, 2)), origin).tolist()
        xlim = sorted(axes.get_xlim(), reverse=left > right)
        ylim = sorted(axes.get_ylim(), reverse=bottom > top)
        axes.imshow(self.pixels, extent=(left, right, bottom, top), alpha=0.55, zorder=0)
        axes.set(xlim=xlim, ylim=ylim)
        axes.grid(visible=False)


def walk_plan_near(paths: Iterable[Path]) -> Path | None:
    """The picture in the walk folder that holds all these files, if there is one."""
    found = set()
    for path in paths:
        folders = (path, path.absolute().parent, path.absolute().parent.parent)
        images = (folder / _WALK_IMAGE for folder in folders if (folder / _WALK_SIZE).is_file())
        found.add(next((image.resolve() for image in images if image.is_file()), None))
    return found.pop() if len(found) == 1 else None


def _read_picture(path: Path) -> tuple[Array, float]:
    """The pixels, and the height over the width."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as file:
            picture = ImageOps.exif_transpose(file).convert("RGBA")
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is not a picture of a usable size"
        raise InputError(f"{path}: cannot be a plan ({cause}); give a PNG or JPEG") from error
    aspect = picture.height / picture.width
    picture.thumbnail((_MAX_PIXELS, _MAX_PIXELS))
    return np.asarray(picture), aspect


def _walk_edges(image: Path) -> tuple[float, ...]:
    try:
        size = json.loads(image.with_name(_WALK_SIZE).read_bytes())["map_info"]
        return 0.0, 0.0, float(size["width"]), float(size["height"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(
            f"{image}: has no scale; give --plan-width METRES (width=), or --plan-edges (edges=)"
        ) from error
