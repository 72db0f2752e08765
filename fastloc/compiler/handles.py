"""The Numba type of a model or a compiled forest: a pointer to its handle (fastloc_ext/calls.pxd).

The handle holds pointers to the runtime's functions. So a Numba function that takes a model as an
argument contains no address, can be cached, and works for every model. Users' Numba caches refer to
`ImageType` by its module and name, so neither may change.

The methods are inlined, which avoids reference counting in a loop. They raise errors only through
separate functions, because `prange` does not parallelise a loop that contains a `raise`.
"""

from enum import IntEnum
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, imputils

from fastloc.base.errors import InputError

WRONG_WIDTH = -1
_NOT_A_MODEL = 1  # the runtime's status for a call that the image does not support


class HandleSlot(IntEnum):
    """The position of a field in the handle, counted in machine words."""

    LOCATE_ROWS = 0
    PREDICT_ROW = 1
    WIDTH = 2
    OUTPUTS = 3
    PREDICT_PROBA_ROW = 7


class ImageType(types.Type):  # type: ignore[misc]
    """The Numba type of an image. For a classifier, `classes` is the type of its class labels."""

    def __init__(self, kind: str, classes: Any = types.none) -> None:
        self.kind, self.classes = kind, classes
        super().__init__(f"fastloc.{kind}({classes})")


@extending.register_model(ImageType)
class _ImageDataModel(extending.models.StructModel):  # type: ignore[misc]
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


_captured_images: list[Any] = []  # kept alive, since compiled code holds their addresses


@imputils.lower_constant(ImageType)  # type: ignore[untyped-decorator]
def _lower_global(context: Any, builder: Any, image_type: ImageType, image: Any) -> Any:
    _captured_images.append(image)
    native = cgutils.create_struct_proxy(image_type)(context, builder)
    pointer = context.add_dynamic_addr(builder, image._handle, info="a fastloc model")
    native.handle = builder.bitcast(pointer, native.handle.type)
    if image_type.classes != types.none:
        native.classes = context.make_constant_array(
            builder, image_type.classes, image._class_array
        )
    return native._getvalue()


@extending.intrinsic  # type: ignore[untyped-decorator]
def call(_typing: Any, image: Any, slot: Any, width: Any, arguments: Any, initial: Any) -> Any:
    """Call `handle[slot](handle, *arguments, &result)`, and return the status and the result.

    The result starts as `initial`. An array is passed as a pointer to its data. If `width` is not
    the handle's row width, there is no call, and the status is WRONG_WIDTH.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def cells_or(other: Any, kind: Any, value: Any) -> Any:
            is_array = isinstance(kind, types.Array)
            return context.make_array(kind)(context, builder, value).data if is_array else other

        def word(at: Any) -> Any:
            return builder.load(cgutils.gep(builder, handle, at))

        native, at, given_width, given, start = values
        handle = cgutils.create_struct_proxy(image)(context, builder, native).handle
        result = cgutils.alloca_once_value(builder, start)
        pairs = zip(arguments, cgutils.unpack_tuple(builder, given), strict=True)
        middle = [cells_or(value, kind, value) for kind, value in pairs]
        passed = [handle, *middle, cells_or(result, initial, start)]
        status = cgutils.alloca_once_value(builder, cgutils.int32_t(WRONG_WIDTH))
        prototype = ir.FunctionType(cgutils.int32_t, [value.type for value in passed])
        with builder.if_then(builder.icmp_signed("==", given_width, word(HandleSlot.WIDTH.value))):
            function = builder.inttoptr(word(at), prototype.as_pointer())
            builder.store(builder.call(function, passed), status)
        pair = context.make_tuple(builder, returned, list(map(builder.load, [status, result])))
        return imputils.impl_ret_borrowed(context, builder, returned, pair)

    returned = types.Tuple([types.int32, initial])
    return returned(image, types.intp, types.intp, arguments, initial), generate


def as_cells(rows: Any) -> Any:
    """Numba only: return the rows as contiguous floats or doubles, and a flag for doubles."""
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


@extending.overload_method(ImageType, "predict_one", inline="always")  # type: ignore[untyped-decorator]
def _predict_one(forest: Any, row: Any) -> Any:
    if forest.kind == "Model" or getattr(row, "ndim", None) != 1:
        return None

    def classify(forest: Any, row: Any) -> Any:
        return forest.classes[_predict(forest, row, np.uint32(0))]

    def regress(forest: Any, row: Any) -> Any:
        return _predict(forest, row, 0.0)

    def regress_several(forest: Any, row: Any) -> Any:
        return _predict(forest, row, np.empty(forest._handle[HandleSlot.OUTPUTS.value]))

    return {"Classifier": classify, "Regressor": regress}.get(forest.kind, regress_several)


@extending.overload_method(ImageType, "predict_proba_one", inline="always")  # type: ignore[untyped-decorator]
def _predict_proba_one(forest: Any, row: Any) -> Any:
    if forest.kind != "Classifier" or getattr(row, "ndim", None) != 1:
        return None

    def predict_proba_one(forest: Any, row: Any) -> Any:
        out = np.empty(forest._handle[HandleSlot.OUTPUTS.value])
        slot = HandleSlot.PREDICT_PROBA_ROW.value
        status, probabilities = call(forest, slot, len(row), as_cells(row), out)
        _check(status)
        return probabilities

    return predict_proba_one


@extending.register_jitable(inline="always")  # type: ignore[untyped-decorator]
def _predict(forest: Any, row: Any, initial: Any) -> Any:
    status, result = call(forest, HandleSlot.PREDICT_ROW.value, len(row), as_cells(row), initial)
    _check(status)
    return result


@extending.register_jitable  # type: ignore[untyped-decorator]
def _check(status: int) -> None:
    if status == WRONG_WIDTH:
        raise InputError("the row has the wrong length; give a value for each feature")
    if status == _NOT_A_MODEL:
        raise InputError("this forest was saved without probabilities; compile it again")
    if status:
        raise MemoryError


def type_of_forest(forest: Any) -> ImageType:
    if forest.classes is None:
        return ImageType("Regressor" if forest.n_outputs == 1 else "MultiRegressor")
    return ImageType("Classifier", extending.typeof_impl(forest._class_array, None))
