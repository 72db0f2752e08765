"""A file, plain or compressed and in any encoding, as blocks of whole UTF-8 lines."""

import bz2
import codecs
import io
import locale
import lzma
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple, Self, cast

import numpy as np

from fastloc.base import limits
from fastloc.survey.readers.options import ReadOptions
from fastloc.survey.readers.source import Notes, Source, SourceError

BLOCK_BYTES = 16 << 20
# A few names are too little text to tell apart every code page there is.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1251 cp932"


class Block(NamedTuple):
    line: int  # the number of its first line
    data: bytes

    def after(self, lines: int) -> Self:
        *skipped, rest = self.data.split(b"\n", lines)
        return type(self)(self.line + lines, rest if len(skipped) == lines else b"")


class File(Source):
    """Read once from start to end, so that a pipe works too. Use it in a `with` statement."""

    def __init__(self, path: Path, options: ReadOptions, notes: Notes) -> None:
        super().__init__(str(path), options, notes)
        self.path = path
        self._limited = self._measured = False
        self._open = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._open.close()

    def beside(self, path: Path) -> "File":
        """Another file of the same survey, which is closed with this one."""
        return self._open.enter_context(File(path, self.options, self.notes))

    @cached_property
    def start(self) -> bytes:
        """The first bytes, decompressed but not decoded."""
        with self._reading():
            self._stream = self._decompressed(self._open)
            return self._read_chunk()

    @cached_property
    def head(self) -> str:
        """The first lines, by which a format is recognised."""
        return self._first_block.data[: 1 << 16].decode(errors="ignore")

    def blocks(self) -> Iterator[Block]:
        return chain([self._first_block], self._blocks)

    def text(self) -> str:
        self.hold_to_limits()
        return "".join(block.data.decode() for block in self.blocks())

    def binary(self) -> bytes:
        self.hold_to_limits()
        return b"".join(self._chunks())

    def is_plain(self) -> bool:
        """Whether a library can open it by name: it is neither compressed nor a pipe."""
        if not self.path.is_file():
            return False
        with self.path.open("rb") as stored:
            return self.start.startswith(stored.read(4))

    def hold_to_limits(self) -> None:
        """A file that is only streamed may have any length."""
        self._limited = True

    def _check_size(self, size: int, lines: int = 0) -> None:
        if size > limits.MAX_FILE_BYTES or lines > limits.MAX_SCANS:
            raise self.error(
                f"is past the limit of {limits.MAX_FILE_BYTES:,} bytes, decompressed, and "
                f"{limits.MAX_SCANS:,} lines; split it or take a sample"
            )

    def _watch_size(self, size: int, lines: int = 0) -> None:
        """A file that proves large is measured whole, so that one too large never fills memory."""
        if not self._limited:
            return
        self._check_size(size, lines)
        is_large = 32 * size > limits.MAX_FILE_BYTES or 32 * lines > limits.MAX_SCANS
        if is_large and not self._measured and self.path.is_file():
            self._measured, size, lines = True, 0, 0
            with self._reading(), ExitStack() as stack:
                for chunk in iter(partial(self._decompressed(stack).read, 1 << 20), b""):
                    size, lines = size + len(chunk), lines + count_bytes(chunk, "\n")
                    self._check_size(size, lines)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (SourceError, MemoryError, ImportError):
            raise
        except Exception as error:  # each decompressor has errors of its own
            cause = getattr(error, "strerror", None)
            cure = "check the name" if cause else "the archive is damaged, so copy it again"
            raise self.error(f"cannot be read ({cause or error}); {cure}") from error

    def _decompressed(self, stack: ExitStack) -> IO[bytes]:
        raw = stack.enter_context(self.path.open("rb"))
        magic = raw.peek(10)
        if magic.startswith(b"\x1f\x8b"):
            from zlib_ng import gzip_ng  # several times as fast as the standard library

            return cast(IO[bytes], stack.enter_context(gzip_ng.open(raw)))  # type: ignore[no-untyped-call]
        if magic.startswith(b"BZh") and magic[4:10] == b"1AY&SY":
            return stack.enter_context(bz2.open(raw))
        if magic.startswith(b"\xfd7zXZ"):
            return stack.enter_context(lzma.open(raw))
        if magic.startswith(b"PK\x03\x04"):
            archive = stack.enter_context(zipfile.ZipFile(raw))
            self._check_size(sum(member.file_size for member in archive.infolist()))
            names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
            names = [name for name in names if not name.endswith("/")]
            if len(names) == 1:
                return stack.enter_context(archive.open(names[0]))
            if not {"[Content_Types].xml", "content.xml"} & set(names):
                raise self.error(f"is an archive of {len(names)} files; unpack it first")
            raw.seek(0)  # a workbook
        return raw

    def _read_chunk(self) -> bytes:
        """In a plain file it ends with a line, which saves copying it."""
        size, stream = BLOCK_BYTES, self._stream
        if isinstance(stream, io.BufferedReader) and stream.seekable():
            start = stream.tell()
            stream.seek(start + size)
            size += len(stream.readline(1 << 16))
            stream.seek(start)
        return stream.read(size)

    def _chunks(self) -> Iterator[bytes]:
        size, chunk = 0, self.start
        while chunk:
            size += len(chunk)
            self._watch_size(size)
            yield chunk
            with self._reading():
                chunk = self._read_chunk()

    def _utf8_chunks(self) -> Iterator[bytes]:
        decoder = None
        for chunk in self._chunks():
            if decoder is None and chunk.isascii() and b"\0" not in chunk:
                yield chunk  # the same in every encoding that it could be in
                continue
            encoding = self.options.get("encoding") or self._detect_encoding(chunk)
            decoder = decoder or codecs.getincrementaldecoder(encoding)()
            try:
                text = decoder.decode(chunk, final=len(chunk) < BLOCK_BYTES)
                yield text.replace("\ufeff", "").encode()
            except UnicodeError as error:
                raise self.error(
                    f"is not all in one encoding ({error}); name it with --encoding (encoding=)"
                ) from error

    def _detect_encoding(self, chunk: bytes) -> str:
        import chardet

        usual = [*_ENCODINGS.split(), locale.getencoding()]
        found = chardet.detect(chunk, max_bytes=len(chunk), include_encodings=usual)["encoding"]
        if found is None:
            raise self.error("is not text, nor in any binary format that fastloc knows")
        self.options["encoding"] = found
        if not found.lower().startswith("utf"):
            self.notes.say(f"Text encoding: {found}; if names look wrong, give --encoding.")
        return found

    @cached_property
    def _first_block(self) -> Block:
        return next(self._blocks, Block(1, b""))

    @cached_property
    def _blocks(self) -> Iterator[Block]:
        line, rest = 1, b""
        for chunk in self._utf8_chunks():
            if b"\r" in chunk or rest.endswith(b"\r"):
                rest, chunk = b"", _with_line_feeds(rest + chunk)
            if len(rest) + chunk.find(b"\n") % (len(chunk) + 1) > limits.MAX_LINE_BYTES:
                problem = f"is longer than {limits.MAX_LINE_BYTES:,} bytes; write a scan to a line"
                raise self.error(problem, line)
            if len(self.start) >= BLOCK_BYTES and (end := chunk.rfind(b"\n") + 1):
                block, rest = Block(line, rest + chunk[:end]), chunk[end:]
                line += count_bytes(block.data, "\n")
                self._watch_size(0, line - 1)
                yield block
            else:
                rest += chunk
        if rest:
            yield Block(line, _with_line_feeds(rest + b"\n") if rest.endswith(b"\r") else rest)


def _with_line_feeds(text: bytes) -> bytes:
    """A carriage return at the very end stays, since its line feed may be in the next block."""
    held = b"\r" if text.endswith(b"\r") else b""
    text = text.removesuffix(held)
    return (text.replace(b"\r", b"") if b"\r\n" in text else text.replace(b"\r", b"\n")) + held


def count_bytes(data: bytes, character: str) -> int:
    """Several times faster than `bytes.count`."""
    codes, step = np.frombuffer(data, np.uint8), 1 << 18
    pieces = (codes[start : start + step] for start in range(0, len(codes), step))
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in pieces)
