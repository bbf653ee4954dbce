"""The cells of Excel and Parquet files, for `weaklink.files.tables`."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.parquet as pq

from weaklink.errors import InputError, WeaklinkError
from weaklink.files.text import check_expansion, check_zip, open_bytes

_EXCEL_ROWS, _EXCEL_CELL = 1_048_576, 32_767
#: What a workbook writes as `_x000D_`: the characters that XML loses, and lookalikes of that.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def parquet_rows(
    path: Path, choose: Callable[[Sequence[str]], dict[str, int]]
) -> Iterator[dict[str, Any]]:
    """Yield each row's values, from the columns that `choose` picks out of the header."""
    with _opened(path, "Parquet") as source, pq.ParquetFile(source) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_expansion(path, sum(group.total_byte_size for group in groups))
        header = file.schema_arrow.names
        fields = {field: header[at] for field, at in choose(header).items()}
        for batch in file.iter_batches(1024, columns=[*{*fields.values()}], use_threads=False):
            columns = [_decoded(batch[name]).to_pylist() for name in fields.values()]
            for values in zip(*columns, strict=True):
                yield dict(zip(fields, values, strict=True))


def workbook_sheets(path: Path) -> Iterator[Iterator[tuple[int, list[str]]]]:
    """Yield each visible sheet, as its row numbers and cells."""
    from openpyxl import load_workbook

    with _opened(path, "Excel") as source:
        check_zip(path, ZipFile(source))
        with warnings.catch_warnings(action="ignore"):  # about styles and features we don't read
            workbook = load_workbook(source, read_only=True, data_only=True, keep_links=False)
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                yield _sheet_rows(path, sheet)


def write_workbook(path: Path, rows: Iterable[Sequence[object]], shown_as: Path) -> None:
    """Write one sheet whose strings are text cells, with its first row frozen."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    too_big = f"a sheet holds {_EXCEL_ROWS:,} rows and {_EXCEL_CELL:,} characters a cell. Use CSV."
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("weaklink")
    sheet.freeze_panes = "A2"

    def text_cell(text: str) -> Any:
        escaped = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
        if len(escaped) > _EXCEL_CELL:
            raise InputError(shown_as, too_big)
        cell = WriteOnlyCell(sheet, escaped)
        cell.data_type, cell.number_format = "s", "@"
        return cell

    try:
        for number, row in enumerate(rows, 1):
            if number > _EXCEL_ROWS:
                raise InputError(shown_as, too_big)
            sheet.append([text_cell(value) if isinstance(value, str) else value for value in row])
    finally:
        workbook.save(path)  # which also removes openpyxl's own scratch file


def _sheet_rows(path: Path, sheet: Any) -> Iterator[tuple[int, list[str]]]:
    from openpyxl.utils.escape import unescape

    with _damage_reported(path, "Excel"):
        sheet.reset_dimensions()  # some writers state them wrongly, which would hide cells
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > _EXCEL_ROWS:
                raise ValueError("more rows than a sheet can have")
            yield number, [unescape(_as_shown(cell)) for cell in row]


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)


def _decoded(column: pa.Array) -> pa.Array:
    """Take bytes for UTF-8, as older writers store text without marking it."""
    binary = pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type)
    return column.cast(pa.large_string()) if binary else column


@contextmanager
def _opened(path: Path, kind: str) -> Iterator[BinaryIO]:
    with open_bytes(path) as file:
        source = file if file.seekable() else io.BytesIO(file.read())
        with _damage_reported(path, kind):
            yield source


@contextmanager
def _damage_reported(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except WeaklinkError:
        raise
    except Exception:  # on damage, these libraries raise errors of any type, some quoting cells
        problem = f"this is not a whole, unencrypted {kind} file. Save or copy it again."
        raise InputError(path, problem) from None
