import gzip
import io
import json
import zipfile

import pytest

from services.exports import limits
from services.exports.errors import TooLarge
from tests.support.export_files import LABELS, ROWS, as_workbook, one_column, read

TWO_MEGABYTES = b" " * 2**21


def zip_with_padding(start=b""):
    file = io.BytesIO(start)
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding.xml", TWO_MEGABYTES)
    return file.getvalue()


OVERSIZED = {
    "plain": lambda: TWO_MEGABYTES,
    "gzip": lambda: gzip.compress(TWO_MEGABYTES),
    "gzip with a small last member": lambda: gzip.compress(TWO_MEGABYTES) + gzip.compress(b"x"),
    "zip": zip_with_padding,
    "workbook": lambda: zip_with_padding(as_workbook({"List": [LABELS, *ROWS]})),
    "workbook in gzip": lambda: gzip.compress(OVERSIZED["workbook"]()),
}


@pytest.mark.parametrize("form", OVERSIZED)
def test_the_size_limit_holds_after_unpacking(form, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEGABYTES", 1)
    with pytest.raises(TooLarge, match="more than 1 MB"):
        read(OVERSIZED[form]())


@pytest.mark.parametrize(
    "make",
    [
        lambda count: one_column("description", *["two\nlines"] * count),
        lambda count: json.dumps([{"state": "New"}] * count),
        lambda count: f"<unload>{'<incident><state>1</state></incident>' * count}</unload>",
    ],
)
def test_the_row_limit_is_exact(make, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    assert len(read(make(100)).frame) == 100
    for count in (101, 1000):
        with pytest.raises(TooLarge, match="more than 100 rows"):
            read(make(count))


def test_endless_blank_lines_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    with pytest.raises(TooLarge):
        read(one_column("state", "New") + "\n" * 1000)


def test_an_endless_row_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROW_CHARACTERS", 100)
    with pytest.raises(TooLarge, match="line 3"):
        read(one_column("state", "New") + "," * 1000)


def test_a_stray_cell_in_the_last_column_is_refused_without_filling_the_sheet():
    def stray(book):
        book["List"]["XFD60"] = "x"

    with pytest.raises(TooLarge, match="columns"):
        read(as_workbook({"List": [LABELS, *ROWS * 20]}, stray))
