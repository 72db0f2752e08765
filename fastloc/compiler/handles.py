"""An image inside a Numba function: a pointer to its handle (fastloc_ext/calls.pxd).

The handle holds the addresses of the image's own CPU path, so a function that takes the image as
an argument can be cached, and works for every model.
"""

from enum import IntEnum
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, imputils

from fastloc.base.errors import InputError


class Slot(IntEnum):
    LOCATE_ROWS = 0
    PREDICT_ROW = 1
    WIDTH = 2
    OUTPUTS = 3


class ImageType(types.Type):  # type: ignore[misc]
    """`classes` is the type of the image's `_class_array`, which only a classifier has."""

    def __init__(self, kind: str, classes: Any = types.none) -> None:
        self.kind, self.classes = kind, classes
        super().__init__(f"fastloc.{kind}({classes})")


@extending.register_model(ImageType)
class _ImageLayout(extending.models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, image_type: ImageType) -> None:
        members = [
            ("owner", types.MemInfoPointer(types.voidptr)),
            ("handle", types.CPointer(types.intp)),
            ("classes", image_type.classes),
        ]
        super().__init__(manager, image_type, members)


extending.make_attribute_wrapper(ImageType, "handle", "_handle")
extending.make_attribute_wrapper(ImageType, "classes", "classes")


@extending.unbox(ImageType)  # type: ignore[untyped-decorator]
def _unbox(image_type: ImageType, image: Any, unboxer: Any) -> Any:
    python = unboxer.pyapi
    native = cgutils.create_struct_proxy(image_type)(unboxer.context, unboxer.builder)
    address = python.object_getattr_string(image, "_handle")
    pointer = python.long_as_voidptr(address)
    python.decref(address)
    native.handle = unboxer.builder.bitcast(pointer, native.handle.type)
    native.owner = python.nrt_meminfo_new_from_pyobject(pointer, image)
    if image_type.classes != types.none:
        classes = python.object_getattr_string(image, "_class_array")
        native.classes = unboxer.unbox(image_type.classes, classes).value
        python.decref(classes)
    return extending.NativeValue(native._getvalue())


_compiled_in: list[Any] = []  # Numba never frees compiled code, so these must stay too


@imputils.lower_constant(ImageType)  # type: ignore[untyped-decorator]
def _lower_global(context: Any, builder: Any, image_type: ImageType, image: Any) -> Any:
    _compiled_in.append(image)
    native = cgutils.create_struct_proxy(image_type)(context, builder)
    pointer = context.add_dynamic_addr(builder, image._handle, info="a fastloc model")
    native.handle = builder.bitcast(pointer, native.handle.type)
    if image_type.classes != types.none:
        native.classes = context.make_constant_array(
            builder, image_type.classes, image._class_array
        )
    return native._getvalue()


@extending.intrinsic  # type: ignore[untyped-decorator]
def call(_typing: Any, image: Any, slot: Any, arguments: Any, answer: Any) -> Any:
    """The status of `handle[slot](handle, *arguments, &out)`, and `out`, of `answer`'s type.

    An array, as an argument or as the answer, is passed as its cells.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def by_address(kind: Any, value: Any) -> Any:
            return context.make_array(kind)(context, builder, value).data

        handle = cgutils.create_struct_proxy(image)(context, builder, values[0]).handle
        given = zip(arguments, cgutils.unpack_tuple(builder, values[2]), strict=True)
        passed = [
            by_address(*each) if isinstance(each[0], types.Array) else each[1] for each in given
        ]
        out = cgutils.alloca_once_value(builder, values[3])
        target = by_address(answer, values[3]) if isinstance(answer, types.Array) else out
        passed = [handle, *passed, target]
        prototype = ir.FunctionType(ir.IntType(32), [value.type for value in passed])
        function = builder.load(builder.gep(handle, [values[1]]))
        status = builder.call(builder.inttoptr(function, prototype.as_pointer()), passed)
        result = context.make_tuple(builder, signature.return_type, [status, builder.load(out)])
        return imputils.impl_ret_borrowed(context, builder, signature.return_type, result)

    return types.Tuple([types.int32, answer])(image, types.intp, arguments, answer), generate


def as_cells(rows: Any) -> Any:
    """In compiled code: the rows as contiguous floats or doubles, and whether they are doubles."""
    raise NotImplementedError


@extending.overload(as_cells)  # type: ignore[untyped-decorator]
def _as_cells(rows: Any) -> Any:
    if not isinstance(rows, types.Array) or isinstance(rows.dtype, types.Complex):
        return None
    is_double = np.uint32(rows.dtype != types.float32)
    dtype = np.float64 if is_double else np.float32

    def in_place(rows: Any) -> Any:
        return rows, is_double

    def copied(rows: Any) -> Any:
        return np.ascontiguousarray(rows.astype(dtype)), is_double

    is_plain = rows.layout == "C" and rows.dtype in (types.float32, types.float64)
    return in_place if is_plain else copied


@extending.overload_method(ImageType, "predict_one")  # type: ignore[untyped-decorator]
def _predict_one(forest: Any, row: Any) -> Any:
    if forest.kind == "Model" or getattr(row, "ndim", None) != 1:
        return None

    def classify(forest: Any, row: Any) -> Any:
        return forest.classes[_predict(forest, row, np.uint32(0))]

    def regress(forest: Any, row: Any) -> Any:
        return _predict(forest, row, 0.0)

    def regress_several(forest: Any, row: Any) -> Any:
        return _predict(forest, row, np.empty(forest._handle[Slot.OUTPUTS.value]))

    return {"Classifier": classify, "Regressor": regress}.get(forest.kind, regress_several)


@extending.register_jitable  # type: ignore[untyped-decorator]
def _predict(forest: Any, row: Any, blank: Any) -> Any:
    if len(row) != forest._handle[Slot.WIDTH.value]:
        raise InputError("the row has the wrong length; give a value for each feature")
    status, answer = call(forest, Slot.PREDICT_ROW.value, as_cells(row), blank)
    if status:
        raise MemoryError
    return answer


def type_of_forest(forest: Any) -> ImageType:
    if forest.classes is None:
        return ImageType("Regressor" if forest.n_outputs == 1 else "MultiRegressor")
    return ImageType("Classifier", extending.typeof_impl(forest._class_array, None))
