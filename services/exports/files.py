"""Gets at a file's content: opens gzip and zip wrappers, measuring first, and decodes text."""

import gzip
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from bs4 import UnicodeDammit

from services.control import check_stop
from services.exports import limits
from services.exports.errors import ExportError

ZIP_MARK = b"PK\x03\x04"
_GZIP_MARK = b"\x1f\x8b"
_BLOCK_BYTES = 2**22
_PEEK_BYTES = 1024


def peek(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(_PEEK_BYTES)
    file.seek(0)
    return start


@contextmanager
def unpacked(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """The file itself, or the one file that it wraps. A workbook stays a zip."""
    limits.check_bytes(file.seek(0, io.SEEK_END))
    start = peek(file)
    if start.startswith(_GZIP_MARK):
        with gzip.GzipFile(fileobj=file, mode="rb") as inside:
            # The size in a gzip trailer wraps at 4 GB and covers only the last member.
            while inside.read(_BLOCK_BYTES):
                limits.check_bytes(inside.tell())
                check_stop()
            yield _seekable(cast(IO[bytes], inside))
    elif start.startswith(ZIP_MARK):
        with open_zip(file) as archive:
            if "[Content_Types].xml" in archive.namelist():
                yield file
            else:
                with archive.open(_only_file(archive)) as member:
                    yield _seekable(member)
    else:
        yield file


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    """The sizes that a zip declares can be trusted, because `zipfile` reads no further."""
    archive = zipfile.ZipFile(file)
    limits.check_bytes(sum(member.file_size for member in archive.infolist()))
    return archive


def _seekable(inside: IO[bytes]) -> IO[bytes]:
    """A workbook is read out of order, and each step back would unpack its wrapper again."""
    return io.BytesIO(inside.read()) if peek(inside).startswith(ZIP_MARK) else inside


def _only_file(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not (member.is_dir() or member.filename.startswith("__MACOSX/"))
        and not member.filename.endswith(".DS_Store")
    ]
    if len(members) != 1:
        raise ExportError(
            f"The file is a zip archive of {len(members)} files, and not an XLSX workbook.",
            "Choose one export, saved as CSV, XLSX, JSON or XML.",
        )
    if members[0].flag_bits & 1:
        raise ExportError("The zip archive has a password.", "Unpack it first.")
    if members[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ExportError("The zip archive uses an unusual compression.", "Unpack it first.")
    return members[0]


def as_utf8(file: IO[bytes]) -> bytes:
    """ServiceNow and Excel write Windows-1252, UTF-8, or UTF-16 with a byte-order mark."""
    text = UnicodeDammit(file.read(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    return (text or "").encode()
