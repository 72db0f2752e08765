"""Each dtype in `records` has the layout of its C struct. The C compiler checks that."""

from pathlib import Path

import numpy as np
import pytest

import fastloc_ext
from fastloc.compiler import records
from tests.export.tools import require, run

NOT_READ_BY_C = ("AP_PROFILE", "AREA_LEVEL")
RUNTIME = Path(fastloc_ext.__file__).parent / "runtime"
RECORDS = {
    name: dtype
    for name, dtype in vars(records).items()
    if isinstance(dtype, np.dtype) and dtype.names and name not in NOT_READ_BY_C
}
STRUCTS = {name: f"floc_{name.lower()}" for name in RECORDS} | {"HEADER": "floc_model"}
C_TYPES = {"float32": "float", "float64": "double"}


def members(dtype):
    """Yield the C name, the type and the offset of each field, and of each item of an array."""
    for name, (field, offset) in dtype.fields.items():
        for item in range(field.shape[0] if field.shape else 1):
            member = f"{name}[{item}]" if field.shape else name
            member = "xyz"[item] if name == "position" else member
            yield member, field.base, offset + item * field.base.itemsize


def c_type(dtype):
    if dtype.names:
        return next(STRUCTS[name] for name, record in RECORDS.items() if record is dtype)
    return C_TYPES.get(dtype.name, f"{dtype.name}_t")


def assertions(struct, dtype):
    yield f"sizeof({struct}) == {dtype.itemsize}"
    for member, field, offset in members(dtype):
        yield f"offsetof({struct}, {member}) == {offset}"
        yield f"_Generic((({struct} *)0)->{member}, {c_type(field)}: 1, default: 0)"


def check(conditions, folder):
    require("cc")
    lines = ["#include <stddef.h>", *(f'#include "{h.name}"' for h in sorted(RUNTIME.glob("*.h")))]
    lines += [f'_Static_assert({condition}, "{condition}");' for condition in conditions]
    (folder / "layout.c").write_text("\n".join(lines))
    run("cc -std=c11 -fsyntax-only", f"-I{RUNTIME}", folder / "layout.c")


def test_every_record_has_the_layout_of_its_struct(tmp_path):
    assert {*records.STEP_RECORDS.values(), records.HEADER, records.FIX} <= {*RECORDS.values()}
    check([line for name in RECORDS for line in assertions(STRUCTS[name], RECORDS[name])], tmp_path)


@pytest.mark.parametrize(
    "fields",
    [
        [("count", "<u4"), ("offset", "<u4")],
        [("offset", "<u4"), ("count", "<f4")],
        [("offset", "<u4")],
    ],
    ids=["swapped", "another type", "one missing"],
)
def test_a_record_that_differs_is_noticed(fields, tmp_path):
    with pytest.raises(RuntimeError, match=r"static.assert"):
        check(assertions("floc_span", np.dtype(fields)), tmp_path)
