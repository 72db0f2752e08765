"""What a caller can say about a file when its content does not settle the matter."""

from collections.abc import Mapping, Sequence
from typing import Protocol, TypedDict

ColumnKey = str | int


class HasAps(Protocol):
    """A `Survey` or a `Model`."""

    @property
    def aps(self) -> Sequence[str]: ...

    @property
    def unheard(self) -> Sequence[float]: ...


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of `read`, which describes them."""

    format: str | None
    columns: Mapping[str, ColumnKey | Sequence[ColumnKey] | None] | None
    file_labels: str | None
    unheard: float | str | Sequence[float | str] | None
    scale: str | None
    position_unit: str | float | None
    heading_unit: str | None
    date_order: str | None
    decimal: str | None
    encoding: str | None
    sheet: str | None
    split: str | None
    max_age: float | None
    as_is: bool | None
    like: HasAps | None
