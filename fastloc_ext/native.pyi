from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, ClassVar, final

from numpy import datetime64
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Buffer

_Scan = Mapping[str, float | None] | Sequence[Mapping[str, Any]] | ArrayLike
_Label = str | int

PATHS: tuple[str, ...]
STATUS_MESSAGES: dict[int, str]

def ap_key(name: str) -> int: ...
def scan_intervals(times: NDArray[Any]) -> list[float]: ...
def is_record_list(scan: object) -> bool: ...
def split_records(
    records: Iterable[Any], error: type[Exception]
) -> tuple[list[str], list[Any]]: ...
def scratch_needs(draft: Buffer) -> bytes | None: ...

class Image:
    _input_error: ClassVar[type[Exception]]
    _model_error: ClassVar[type[Exception]]
    @property
    def cpu_path(self) -> str: ...
    @property
    def size(self) -> int: ...
    @property
    def _handle(self) -> int: ...
    def to_bytes(self) -> bytes: ...

@final
class Fix:
    def __init__(
        self,
        x: float | None = None,
        y: float | None = None,
        z: float | None = None,
        floor: int | None = None,
        building: _Label | None = None,
        zone: _Label | None = None,
        known: bool = False,
        confidence: float | None = None,
        radius: float | None = None,
        matched_aps: int = 0,
        unknown_aps: int = 0,
    ) -> None: ...
    @property
    def x(self) -> float | None: ...
    @property
    def y(self) -> float | None: ...
    @property
    def z(self) -> float | None: ...
    @property
    def floor(self) -> int | None: ...
    @property
    def building(self) -> _Label | None: ...
    @property
    def zone(self) -> _Label | None: ...
    @property
    def known(self) -> bool: ...
    @property
    def confidence(self) -> float | None: ...
    @property
    def radius(self) -> float | None: ...
    @property
    def matched_aps(self) -> int: ...
    @property
    def unknown_aps(self) -> int: ...
    def as_dict(self) -> dict[str, Any]: ...
    def replace(self, **changes: Any) -> Fix: ...

class Batch: ...

@final
class DenseBatch(Batch):
    def __init__(self, headings: NDArray[Any] | None, levels: NDArray[Any]) -> None: ...

@final
class SparseBatch(Batch):
    def __init__(
        self,
        headings: NDArray[Any] | None,
        starts: NDArray[Any],
        columns: NDArray[Any],
        levels: NDArray[Any],
        aps: NDArray[Any],
        firsts: NDArray[Any],
        ends: NDArray[Any],
    ) -> None: ...

@final
class Trace:
    def __init__(
        self,
        starts: NDArray[Any],
        columns: NDArray[Any],
        values: NDArray[Any],
        evidence: NDArray[Any],
    ) -> None: ...

class NativeModel(Image):
    def locate(
        self, scan: _Scan | Sequence[_Scan], heading: float | None = None, out: Fix | None = None
    ) -> Fix: ...
    def _scratch_size(self, readings: int) -> int: ...
    def _set_names(self, aps: Iterable[str], labels: Iterable[_Label]) -> None: ...
    def _ap_number(self, name: str) -> int: ...
    def _gather_each(self, scans: Iterable[_Scan]) -> tuple[bytes, list[int]]: ...
    def _max_features(self) -> tuple[int, int]: ...
    def _locate_with_details(
        self, scan: _Scan | Sequence[_Scan], heading: float | None
    ) -> tuple[Fix, dict[int, float], list[tuple[Fix, float]]]: ...
    def _locate_range(
        self, batch: Batch, out: NDArray[Any], trace: Trace | None, start: int, stop: int
    ) -> None: ...

class NativeTracker:
    _input_error: ClassVar[type[Exception]]
    _model: NativeModel | None
    state: bytes
    speed: float
    dwell: float
    def reset(self) -> None: ...
    def update(
        self,
        scan: _Scan | Sequence[_Scan],
        time: float | datetime | datetime64 | None = None,
        heading: float | None = None,
    ) -> Fix: ...

class NativeForest(Image):
    n_features: int
    n_outputs: int
    _is_sum: bool
    _has_probabilities: bool
    def predict_one(self, row: ArrayLike) -> Any: ...
    def predict_proba_one(self, row: ArrayLike) -> NDArray[Any]: ...
    def _scratch_size(self, rows: int) -> int: ...
    def _set_classes(self, classes: Iterable[Any]) -> None: ...
    def _predict_range(
        self, table: NDArray[Any], probabilities: bool, out: NDArray[Any], start: int, stop: int
    ) -> None: ...
