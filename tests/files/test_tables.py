import csv
import gzip
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from weaklink.errors import InputError
from weaklink.files.tables import read_rows, write_sheet

COLUMNS = {"id": ["concept_id", "id"], "name": ["name"], "note": ["note"]}
CLEAN = [{"id": "007", "name": "NA"}, {"id": "C2", "name": "β, İ; 😀"}]


def read(path, content=None, required=("id", "name"), **more):
    if content is not None:
        path.write_bytes(content.encode())
    return [row for _, row in read_rows(path, COLUMNS, required=required, **more)]


@pytest.mark.parametrize(
    "content",
    [
        'id,name\n007,NA\nC2,"β, İ; 😀"\n',
        '\ufeffID,Name\r\n007,NA\r\nC2,"β, İ; 😀"',
        'sep=;\nConcept ID;NAME\n007;NA\n;\n\nC2;"β, İ; 😀"\n',
        "Terms, by name\n\n# id\tname\n#\n007\tNA\nC2\tβ, İ; 😀\n",
        "#id|name|\r007|NA|\rC2|β, İ; 😀|\r",
        'id, name\n007, NA\nC2, "β, İ; 😀"\n',
        'name,id,,\nNA,007,,\nname,id,,\n"β, İ; 😀",C2\n',
    ],
)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, content):
    assert read(tmp_path / "a.csv", content) == CLEAN


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx", "a.parquet", "a.jsonl"])
@pytest.mark.parametrize("gzipped", [False, True])
def test_every_format_gives_the_same_rows(tmp_path, name, gzipped):
    path = tmp_path / name
    if name == "a.parquet":
        pq.write_table(pa.Table.from_pylist(CLEAN), path)
    elif name == "a.jsonl":
        path.write_bytes('{"id":"007","name":"NA"}\n\n{"Name":"β, İ; 😀","ID":"C2"}'.encode())
    else:
        write_sheet(path, ["id", "name"], [[*row.values()] for row in CLEAN])
    if gzipped:
        content, path = gzip.compress(path.read_bytes()), tmp_path / f"{name}.gz"
        path.write_bytes(content)
    assert read(path) == CLEAN


def test_line_numbers_count_quoted_newlines(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(b'title\nid,name\n1,"a\r\n\nb"\n2,c\n')
    rows = [(line, row["name"]) for line, row in read_rows(path, COLUMNS, required=["id"])]
    assert rows == [(3, "a\r\n\nb"), (6, "c")]


def test_a_title_that_is_a_column_name_is_no_header(tmp_path):
    rows = read(tmp_path / "a.csv", "Name\nid,name\n1,a\n", required=["name"])
    assert rows == [{"id": "1", "name": "a"}]


def test_unquoted_tabs_may_hold_quotes(tmp_path):
    rows = read(tmp_path / "a.tsv", 'id\tname\n1\t"Bull neck" sign\n2\t"a ""b"""\n')
    assert [row["name"] for row in rows] == ['"Bull neck" sign', 'a "b"']


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,name\n1,a\n2,Smith,b\n", "line 3: the row has 3 cells"),
        ("a.csv", "id,name\nSmith\n", "line 2: the row has 1 cell,"),
        ("a.csv", 'id,name\n1,"Smith\n2,b\n', "line 2: a quoted cell is not closed"),
        ("a.tsv", 'id\tname\n1\t"Smith\n2\t"b"\n', "line 2: a quoted cell is not closed"),
        ("a.csv", "id,Smith\n1,a\n", "no name column"),
        ("a.csv", "", "no id column"),
        ("a.csv", "id,name,Name\n1,a,Smith\n", "two columns"),
        ("a.jsonl", '{"id":1,"name":"a"}\n{"id":"Smith\n', "line 2: the line is not a JSON"),
        ("a.xlsx", "Smith", "Excel file"),
        ("a.parquet", "Smith", "Parquet file"),
        ("a.xls", "Smith", r"as \.xlsx"),
    ],
)
def test_a_fault_is_named_and_its_cells_are_not(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(tmp_path / name, content)
    assert "Smith" not in caught.value.problem


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this list"])
    for rows in (
        [["Terms"], [], ["id", "name"], [7, "NA"]],
        [["name", "id"], [datetime(2020, 3, 1)]],
    ):
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        sheet["A4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == [CLEAN[0], {"id": "", "name": "2020-03-01"}]


def test_no_cell_is_a_formula(tmp_path):
    cells = ["=1+1", "+1", "-1", "@A1", "\t=1"]
    for name in ("a.csv", "a.xlsx"):
        write_sheet(tmp_path / name, ["name"], [[cell] for cell in cells])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["name"] for row in csv.DictReader(file)] == [f"'{cell}" for cell in cells]
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(c.value, c.data_type) for c in sheet["A"][1:]] == [(cell, "s") for cell in cells]


def test_a_cell_too_long_for_excel_is_not_cut(tmp_path):
    with pytest.raises(InputError, match="Use CSV"):
        write_sheet(tmp_path / "a.xlsx", ["name"], [["a" * 40_000]])
    assert not [*tmp_path.iterdir()]


AWKWARD = [*"'=-\",;|\t\r\n \x0c\x01é#", "_x000D_", "_x005F_", "x005F_", "007"]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.lists(st.sampled_from(AWKWARD), max_size=5).map("".join), max_size=20))
def test_sheets_round_trip(tmp_path_factory, name, cells):
    rows = [{"id": str(number), "name": cell} for number, cell in enumerate(cells)]
    path = tmp_path_factory.getbasetemp() / name
    write_sheet(path, ["id", "name"], [[*row.values()] for row in rows])
    assert read(path) == rows


@pytest.mark.parametrize("name", ["a.xls", "a.parquet", "a.jsonl"])
def test_no_sheet_is_written_under_another_formats_name(tmp_path, name):
    with pytest.raises(InputError, match=r"\.csv or \.xlsx"):
        write_sheet(tmp_path / name, ["id"], [["1"]])


def test_a_nul_is_written_as_a_space_so_that_the_sheet_can_be_read(tmp_path):
    write_sheet(tmp_path / "a.csv", ["id", "name"], [["1", "a\0b"]])
    assert read(tmp_path / "a.csv") == [{"id": "1", "name": "a b"}]
