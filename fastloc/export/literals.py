"""Format Python values as C source."""

import math
import re
from binascii import hexlify

import numpy as np

from fastloc.base.errors import InputError

_UNSAFE_BYTE = re.compile(rb"[^A-Za-z0-9 _.,:;()+=-]")
_IDENTIFIER = re.compile(r"(?!floc(_|$))[a-z][a-z0-9]*(_[a-z0-9]+)*", re.IGNORECASE | re.ASCII)
_WORDS_PER_LINE = 8


def text(value: object) -> str:
    """A string literal, escaped so that it is also safe inside a comment and with trigraphs on."""
    if value is None:
        return "NULL"
    raw = str(value).encode(errors="replace")
    return '"' + _UNSAFE_BYTE.sub(lambda byte: b"\\%03o" % byte[0][0], raw).decode() + '"'


def number(value: float | None) -> str:
    """A floating-point literal that parses to exactly the same value."""
    if value is None or math.isnan(value):
        return "NAN"
    return repr(value).replace("inf", "INFINITY")


def words(image: bytes) -> str:
    """The initialiser of a uint32 array. It compiles faster than bytes or, with GCC, uint64."""
    big_endian = np.frombuffer(image + bytes(-len(image) % 4), "<u4").astype(">u4")
    cells = np.zeros(len(big_endian), [("before", "S3"), ("digits", "S8"), ("after", "S1")])
    cells["before"], cells["after"] = b" 0x", b","
    cells["digits"] = np.frombuffer(hexlify(big_endian.data), "S8")
    cells["before"][_WORDS_PER_LINE::_WORDS_PER_LINE] = b"\n0x"
    return str(cells.view(np.uint8)[1:].data, "ascii")


def identifier(name: str) -> str:
    """Return `name` if it is a valid prefix for C names."""
    if not _IDENTIFIER.fullmatch(name):
        raise InputError(
            f"{name!r} cannot start C names; give letters, digits and single underscores, "
            "beginning with a letter and not with floc_"
        )
    return name


def identifier_like(name: str) -> str:
    """Make a valid prefix from a folder's name."""
    parts = re.findall("[a-z0-9]+", name.lower())
    return "_".join(parts if _IDENTIFIER.fullmatch("_".join(parts)) else ["model", *parts])
