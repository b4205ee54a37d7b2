"""From a path to bytes that can be read twice, and from bytes to text."""

import gzip
import io
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import webencodings

from labeling.errors import Refusal
from labeling.reading import limits
from labeling.reading.problems import Problems

_CHUNK = 1 << 18
_NAME_THE_ENCODING = (
    "Name the file's encoding with --encoding (Excel on Windows writes cp1252 in Western Europe and the Americas, "
    "gbk or big5 for Chinese), or save it as UTF-8."
)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The file's content, unpacked if it is gzip. That, like a pipe, is first copied to a temporary file."""
    with ExitStack() as stack:
        try:
            file: IO[bytes] = stack.enter_context(path.open("rb"))
        except OSError as error:
            raise Refusal(f"Cannot read {path}: {error.strerror}.") from None
        if not file.seekable():
            file = _copy(file, stack.enter_context(tempfile.TemporaryFile()), lambda: limits.FILE_BYTES)
        if size_of(file) > limits.FILE_BYTES:
            raise Refusal(f"The file is over the limit of {limits.FILE_BYTES // limits.MB:,} MB. Split it.")
        if first_bytes(file).startswith(b"\x1f\x8b"):
            try:
                file = _copy(gzip.GzipFile(fileobj=file), stack.enter_context(tempfile.TemporaryFile()), file.tell)
            except (gzip.BadGzipFile, EOFError, zlib.error):
                raise Refusal("The gzip file is damaged or cut short.") from None
        yield file


def check_unpacked(size: int, packed: int) -> None:
    if size > limits.UNPACKED_BYTES:
        raise Refusal(f"The file unpacks to over the limit of {limits.UNPACKED_BYTES // limits.MB:,} MB. Split it.")
    if size > max(limits.PACKING_RATIO_FROM, packed * limits.PACKING_RATIO):
        raise Refusal(
            f"The file unpacks to over the limit of {limits.PACKING_RATIO} times its size. "
            "If that is right, save it as plain CSV."
        )


def _copy(source: IO[bytes] | gzip.GzipFile, target: IO[bytes], bytes_read: Callable[[], int]) -> IO[bytes]:
    while chunk := source.read(_CHUNK):
        target.write(chunk)
        check_unpacked(target.tell(), bytes_read())
    return target


def size_of(file: IO[bytes]) -> int:
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    return size


def first_bytes(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(16)
    file.seek(0)
    return start


def decode(file: IO[bytes], encoding: str, problems: Problems) -> Iterator[str]:
    """The file's text in pieces: in the encoding that its byte-order mark names, or else in the given one."""
    decoder = webencodings.IncrementalDecoder(encoding or "utf-8", errors="strict")
    line, last = 1, ""

    def line_after(text: str) -> int:
        split_line_end = last == "\r" and text.startswith("\n")
        return line + count_line_ends(text) - split_line_end

    chunks = iter(partial(file.read, _CHUNK), b"")
    while True:
        chunk = next(chunks, b"")
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(error.encoding, "ignore")
            problem = f"these bytes are not text in the {decoder.encoding.name.upper()} encoding."
            problems.stop(line_after(before), f"{problem} {_NAME_THE_ENCODING}")
        if (at := text.find("\0")) >= 0:
            problem = "there is a NUL character, which no text has. If the file is UTF-16, give --encoding utf-16."
            problems.stop(line_after(text[:at]), problem)
        if text:
            line, last = line_after(text), text[-1]
            yield text
        if not chunk:
            return


def count_line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def split_lines(pieces: Iterator[str], problems: Problems) -> Iterator[str]:
    """Lines with their ends, which are LF, CRLF or CR, and none of Unicode's others."""
    count, unfinished = 0, ""
    for piece in pieces:
        *lines, unfinished = io.StringIO(unfinished + piece, newline="").readlines()
        count += len(lines)
        yield from lines
        if len(unfinished) > limits.ROW_CHARACTERS:
            problems.stop(count + 1, f"it is over the limit of {limits.ROW_CHARACTERS:,} characters for a row.")
    if unfinished:
        yield unfinished
