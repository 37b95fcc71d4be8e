import json
from datetime import UTC

from tests.support.export_files import EXPECTED, as_csv, one_column, read


def test_a_saved_snapshot_reads_back_as_the_same_frame(desk):
    snapshot = desk.snapshot.frame()
    export = read(snapshot.to_csv(index=False), zone=UTC)
    filled = snapshot.columns[snapshot.notna().any()]
    assert list(export.frame.columns) == list(snapshot.columns)
    assert export.frame[filled].compare(snapshot[filled]).empty
    assert [dtype.kind for dtype in export.frame[filled].dtypes] == [
        dtype.kind for dtype in snapshot[filled].dtypes
    ]


def test_the_records_command_prints_a_file(cli, tmp_path):
    path = tmp_path / "list.csv"
    path.write_bytes(as_csv([EXPECTED[0], *(row.values() for row in EXPECTED)]).encode("cp1252"))
    result = cli("records", "--file", str(path), "--json")
    assert [json.loads(line) for line in result.out.splitlines()] == EXPECTED


def test_the_records_command_asks_for_the_date_order(cli, tmp_path):
    path = tmp_path / "list.csv"
    path.write_text(one_column("Opened", "04/05/2025"), newline="")
    assert "--date-order" in cli("records", "--file", str(path)).err
    assert "2025-04-05" in cli("records", "--file", str(path), "--date-order", "month-first").out
