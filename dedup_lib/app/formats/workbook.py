"""Excel workbooks. A formula gives its last result, and written text is never taken for a formula."""

import datetime
import io
import math
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import openpyxl
from lxml.etree import SerialisationError
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel
from openpyxl.xml.constants import SHARED_STRINGS
from openpyxl.xml.functions import iterparse

from dedup_lib.app.formats.source import Added, Hints, Part, Source
from dedup_lib.app.headers import HEADER_ROWS, find_header
from dedup_lib.app.names import distinct_names, folded, text_names
from dedup_lib.app.values import Cell, Number, Row, as_text, as_typed
from dedup_lib.app.wording import listing

MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS, MOST_DIGITS = 1_048_576, 16_384, 32_767, 15  # Excel's limits
MOST_UNPACKED = 4 * 10**9
ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")  # how the format spells a character that XML cannot hold
TO_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}[_\0-\x08\x0b-\x1f\ufffe\uffff])")


class Sheet(NamedTuple):
    rows: dict[int, list[Any]]  # by number, without the empty ones
    hidden_rows: set[int]
    is_visible: bool

    def top(self) -> dict[int, Sequence[str]]:
        return {number: list(map(as_text, row)) for number, row in islice(self.rows.items(), HEADER_ROWS)}


class Workbook(Source):
    format, unit, has_header = "xlsx", "row", True

    def __init__(self, path: Path, hints: Hints) -> None:
        self.path, self.columns, self.numbers = path, [], np.empty(0, int)
        sheets, self._epoch = _read_sheets(path)
        if not sheets:
            return
        self._title = self._choose_sheet(sheets, hints)
        sheet = sheets[self._title]
        try:
            header, remark = find_header(sheet.top(), hints.text, "row")
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        rows = {number: row for number, row in sheet.rows.items() if number >= header}
        used = sorted({at for row in rows.values() for at, value in enumerate(row) if value is not None})
        self._header, *self.table = (
            [row[at] if at < len(row) else None for at in used] for row in rows.values()
        )
        self.columns, self.numbers = (
            distinct_names(list(map(as_text, self._header))),
            np.array(list(rows)[1:], int),
        )
        self.hidden_rows = sheet.hidden_rows
        self.remarks = [f"only the sheet {self._title!r}" * (len(sheets) > 1), remark]

    def _choose_sheet(self, sheets: dict[str, Sheet], hints: Hints) -> str:
        """The one that was asked for, or else the only visible one that looks like a table of documents."""
        if hints.sheet and len(sheets) > 1:
            titles = [title for title in sheets if folded(title) == folded(hints.sheet)]
        else:
            tops = {
                title: sheet.top().values()
                for title, sheet in sheets.items()
                if sheet.is_visible or hints.sheet
            }
            named = [title for title, top in tops.items() if any(text_names(row, hints.text) for row in top)]
            titles = named or [title for title, top in tops.items() if max(map(len, top)) > 1] or list(tops)
        if len(titles) != 1:
            raise ValueError(f"{self.path}: choose a sheet with --sheet from {listing(list(sheets))}")
        return titles[0]

    def rows(self, positions: np.ndarray) -> Iterator[Row]:
        return (dict(zip(self.columns, self.table[at], strict=True)) for at in positions.tolist())

    def layout(self) -> object:
        return self.columns, self._epoch

    def copy(self, file: BinaryIO, heads: Sequence[Any], parts: Iterable[Part], added: Added) -> None:
        chosen = [(source, at) for source, positions in parts for at in positions.tolist()]
        rows = [
            [*source.table[at], *(more[n] for more in added.values())]
            for n, (source, at) in enumerate(chosen)
        ]
        hidden = [n for n, (source, at) in enumerate(chosen, 2) if source.numbers[at] in source.hidden_rows]
        _write_sheet(file, [[*self._header, *added], *rows], self._title, hidden, self._epoch)


read = Workbook


class _ExactReader(ExcelReader):
    """openpyxl half undoes the escapes in shared texts, and makes "#VALUE!" of a date that Python lacks."""

    def read_strings(self) -> None:
        if part := self.package.find(SHARED_STRINGS):
            for _, node in iterparse(self.archive.open(part.PartName[1:])):
                if node.tag.endswith("}si"):
                    self.shared_strings.append(Text.from_tree(node).content)
                    node.clear()

    def sheets(self) -> dict[str, Sheet]:
        self.read()
        self.wb._date_formats = set()  # there is no public way to ask for a date's own number
        found = {}
        for about, link in self.parser.find_sheets():
            if (sheet := self.wb[about.name]) in self.wb.worksheets:
                sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
                rows = enumerate(
                    ([_value(cell, self.wb.epoch) for cell in row] for row in sheet.iter_rows()), 1
                )
                tags = re.findall(
                    rb"""<(?:\w+:)?row [^>]*hidden=["'](?:1|true)[^>]*""", self.archive.read(link.target)
                )
                hidden = {int(number) for tag in tags for number in re.findall(rb""" r=["'](\d+)""", tag)}
                found[about.name] = Sheet(
                    {n: row for n, row in rows if any(v is not None for v in row)},
                    hidden,
                    about.state == "visible",
                )
        return found


def _read_sheets(path: Path) -> tuple[dict[str, Sheet], datetime.datetime]:
    """Each sheet that has any values, and the day from which the workbook counts its dates."""
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of styles that openpyxl drops
        try:
            archive = zipfile.ZipFile(file)
            if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED:
                raise ValueError(f"it unpacks to more than the limit of {MOST_UNPACKED // 10**9} GB")
            if b"purl.oclc.org" in archive.read("_rels/.rels"):
                raise ValueError("it is Strict Open XML. Save it as an ordinary Excel workbook")
            sheets = (reader := _ExactReader(file, read_only=True)).sheets()
            if any(
                _is_formula(value)
                for sheet in sheets.values()
                for row in sheet.rows.values()
                for value in row
            ):
                # Where no program ever worked a formula out, we keep what was typed.
                for title, results in _ExactReader(file, read_only=True, data_only=True).sheets().items():
                    for number, row in results.rows.items():
                        typed = sheets[title].rows[number]
                        typed[:] = [a if b is None else b for a, b in zip(typed, row, strict=True)]
        except MemoryError:
            raise
        except Exception as error:  # openpyxl passes on whatever zipfile or the XML parser raises
            raise ValueError(f"{path} cannot be read as an Excel workbook: {error}") from None
    for sheet in sheets.values():
        for number in [
            n for n, row in sheet.rows.items() if not any(as_text(value).strip() for value in row)
        ]:
            del sheet.rows[number]
    return {title: sheet for title, sheet in sheets.items() if sheet.rows}, reader.wb.epoch


def _is_formula(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("=")


def _value(cell: Any, epoch: datetime.datetime) -> Any:
    value = cell.value
    if cell.data_type == "f" and not isinstance(value, str):
        return getattr(value, "text", None) or "="  # an array formula
    if value is None or isinstance(value, bool):
        return "" if cell.data_type == "str" else value  # a formula's result
    if isinstance(value, str) and cell.data_type != "e":
        return ESCAPED.sub(lambda code: chr(int(code[1], 16)), value)
    if cell.data_type == "n" and is_date_format(cell.number_format):
        with suppress(OverflowError, ValueError):
            value = from_excel(value, epoch, is_timedelta_format(cell.number_format))
    return Cell(value, cell.number_format, cell.value)


def write(file: BinaryIO, columns: Sequence[str], rows: Iterable[Row], format_name: str) -> None:
    _write_sheet(file, [columns, *([row.get(name) for name in columns] for row in rows)])


def _write_sheet(
    file: BinaryIO,
    rows: Sequence[Sequence[Any]],
    title: str = "Sheet1",
    hidden_rows: Iterable[int] = (),
    epoch: datetime.datetime | None = None,
) -> None:
    """With the `epoch` of the workbook that the cells came from, dates are written as their own numbers."""
    if len(rows) > MOST_ROWS or len(rows[0]) > MOST_COLUMNS:
        raise ValueError(f"a sheet holds {MOST_ROWS:,} rows of {MOST_COLUMNS:,} cells: write .csv instead")
    values = [[_storable(value, number) for value in row] for number, row in enumerate(rows, 1)]
    book = openpyxl.Workbook(write_only=True)
    book.epoch, sheet = epoch or book.epoch, book.create_sheet(title)
    for number in hidden_rows:
        sheet.row_dimensions[number].hidden = True
    try:
        for row in values:
            sheet.append([_cell(sheet, value, is_copy=bool(epoch)) for value in row])
        book.save(packed := io.BytesIO())
    except SerialisationError as error:  # openpyxl builds a sheet in a temporary file
        with suppress(Exception):
            sheet.close()
        raise OSError(f"the temporary folder may be full ({error})") from None
    file.write(packed.getbuffer())


def _storable(value: Any, row: int) -> Any:
    """The value itself if Excel would keep it exactly, and otherwise its text."""
    match as_typed(value) if isinstance(value, Number) else value:
        case None | bool() | Cell():
            return value
        case int() as whole if abs(whole) < 10**MOST_DIGITS:
            return whole
        case float() as number if math.isfinite(number):
            return number
        case datetime.date() as day if day.year > 1900 and not any(
            getattr(day, name, 0) for name in ("tzinfo", "microsecond", "nanosecond")
        ):
            return day
    text = as_text(value).encode(errors="backslashreplace").decode()
    if len(text) > MOST_CHARACTERS:
        raise ValueError(
            f"row {row} has a value of over {MOST_CHARACTERS:,} characters, Excel's limit: write .csv instead"
        )
    return TO_ESCAPE.sub(lambda sign: f"_x{ord(sign[0]):04X}_", text)


def _cell(sheet: Any, value: Any, is_copy: bool) -> Any:
    shown = value if isinstance(value, Cell) else None
    value = value if shown is None else shown.stored if is_copy else shown.value
    cell = WriteOnlyCell(sheet, value)
    if type(value) in (int, float):
        cell.value, cell.data_type = repr(value), "n"  # openpyxl would write 16 digits, and some need 17
    elif isinstance(value, str) and not shown:  # a `Cell` that holds text is an error, such as #N/A
        # openpyxl would make a formula of "=1+1", and cut a text that its escapes have made too long.
        cell.value, cell.data_type = CellRichText([value]) if len(value) > MOST_CHARACTERS else value, "s"
        cell.quotePrefix = value.startswith(("=", "+", "-", "@"))  # it stays text even after an edit
    if shown:
        cell.number_format = shown.number_format
    return cell
