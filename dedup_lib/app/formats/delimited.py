"""CSV and TSV. Every value is text: `007` and `NA` stay what they are."""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from dedup_lib.app.decoding import Decoded
from dedup_lib.app.formats.lines import LineSource, read_text
from dedup_lib.app.formats.source import MOST_BYTES, TOO_LARGE, Added, Batches, Hints
from dedup_lib.app.formats.standard_csv import read_standard
from dedup_lib.app.headers import HEADER_ROWS, find_header, is_data
from dedup_lib.app.names import IDS, called, distinct_names, text_names
from dedup_lib.app.values import Row, as_text
from dedup_lib.app.wording import counted

SEPARATORS = ",;\t|"
ONE_COLUMN = "\uffff"  # stands for the separator where there is none, and a comma is part of the text
LINE = re.compile(rb"[^\r\n]*+(?:\r?\r?\n|\r)|.+")  # Python's csv writes two CRs on Windows, if not told
BACKSLASHES, NO_QUOTES = {"escapechar": "\\"}, {"quoting": csv.QUOTE_NONE}
PLAIN_WORDS = {
    "unexpected end": "a quote opens and never closes",
    "field larger": f"{TOO_LARGE}, or a quote never closes",
    "expected after": 'a quote never closes, or a value goes on after it (inside quotes, write " as "")',
}
csv.field_size_limit(MOST_BYTES)


def read(path: Path, hints: Hints) -> "Table":
    return Table(path, read_text(path, hints), hints)


def find_separator(head: str, wanted: Sequence[str], usual: str) -> str:
    """The separator that sets familiar names apart in a row. Without any, CleverCSV decides."""

    def rows(separator: str) -> list[list[str]]:
        found = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
        return list(islice((row for row in found if "".join(row).strip()), HEADER_ROWS)) or [[]]

    def evidence(separator: str) -> tuple[int, bool, int, int]:
        """For the likeliest header: its known names, whether most rows are as wide, its place and width."""
        table = rows(separator)
        widths = Counter(map(len, table))
        return max(
            (
                (text_names(row, wanted) + len(called(row, IDS))) * (not at or not is_data(row)),
                len(row) > 1 and 2 * widths[len(row)] > len(table),
                -at,
                len(row),
            )
            for at, row in enumerate(table)
        )

    separator = max(SEPARATORS, key=evidence)
    known, *_, width = evidence(separator)
    if known:
        return separator if width > 1 else ONE_COLUMN
    import clevercsv

    dialect = clevercsv.Detector().detect(head[: 2**14].replace("\0", ""), delimiters=list(SEPARATORS))
    separator = (dialect and dialect.delimiter) or (separator if width > 1 else usual)
    first, *widths = map(len, rows(separator))
    commonest, count = Counter(widths or [1]).most_common(1)[0]
    return ONE_COLUMN if first == 1 and (commonest == 1 or count < 0.7 * len(widths)) else separator


class Table(LineSource):
    has_header = True

    def __init__(self, path: Path, text: Decoded, hints: Hints, separator: str | None = None) -> None:
        super().__init__(path, text, hints)
        self.columns, self._held, line_blocks = [], Batches([]), super().blocks()
        self._cuts = [self.opening[0].stop, *(self.starts[b.start] for b in line_blocks[1:]), len(self.data)]
        head = str(self.data[self._cuts[0] : 2**18], "utf-8", "ignore")
        if told := re.match(r'"?sep=(.)"?[\r\n]+', head, re.IGNORECASE):  # how Excel is told the separator
            self.opening = [slice(0, self._cuts[0] + len(told[0].encode()))]
        usual = "\t" if self.format == "tsv" else ","
        separator = separator or (told[1] if told else find_separator(head, hints.text, usual))
        faults = []
        # The standard's quoting, or else that of programs which never quote tabs, or write \" for a quote.
        for quoting in [{}, NO_QUOTES if separator == "\t" else BACKSLASHES]:
            self._dialect: dict[str, Any] = {"delimiter": separator, "strict": True} | quoting
            # Where a backslash is ever found alone, as in C:\new, it escapes nothing but quotes.
            self._has_plain_backslashes = quoting == BACKSLASHES and bool(
                re.search(rb'(?<!\\)(\\\\)*\\[^\\"]', self.data)
            )
            try:
                self._read(hints.text)
                break
            except ValueError as fault:
                faults.append(fault)
        else:
            raise faults[0]
        if separator == "\t" and not faults:
            self._refuse_two_readings()

    def _reader(self, lines: Iterable[str], **changes: Any) -> Any:
        if self._has_plain_backslashes:
            lines = (re.sub(r'\\(?!")', r"\\\\", line) for line in lines)
        return csv.reader(lines, **self._dialect | changes)

    def _lines(self) -> Iterator[bytes]:
        """Every line, blank or not, however it ends."""
        return chain.from_iterable(LINE.findall(self.data[start:end]) for start, end in pairwise(self._cuts))

    def _parse(self, **changes: Any) -> Iterator[tuple[list[str], int, int, int]]:
        """Each row's cells, its first line's number, and where it starts and ends."""
        number, start, end = 1, self._cuts[0], self._cuts[0]

        def lines() -> Iterator[str]:
            nonlocal end
            for line in self._lines():
                end += len(line)
                yield line.decode()

        reader = self._reader(lines(), **changes)
        try:
            for cells in reader:
                yield cells, number, start, end
                number, start = reader.line_num + 1, end
        except csv.Error as error:
            problem = next((words for clue, words in PLAIN_WORDS.items() if clue in str(error)), error)
            raise ValueError(f"{self.path}, line {number}: {problem}") from None

    def _read(self, wanted: Sequence[str]) -> None:
        filled = (
            row
            for row in self._parse(strict=False, skipinitialspace=True)
            if row[2] >= self.opening[0].stop and "".join(row[0]).strip()
        )
        top = {
            number: (cells, slice(start, end)) for cells, number, start, end in islice(filled, HEADER_ROWS)
        }
        if not top:
            self.numbers = self.starts = self.ends = np.empty(0, np.int64)
            return
        try:
            header_line, remark = find_header({number: cells for number, (cells, _) in top.items()}, wanted)
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from None
        stretch = top[header_line][1]
        header = next(self._reader([str(self.data[stretch], "utf-8")], strict=False))
        if len(header) > 1 and all(name.startswith(" ") for name in header[1:]):
            self._dialect["skipinitialspace"] = True
            header = next(self._reader([str(self.data[stretch], "utf-8")]))
        self.opening, self.remarks = [self.opening[0], stretch], [self.text.remark, remark]
        self.columns = distinct_names(header)
        separator = self._dialect["delimiter"]
        is_standard = self._dialect == {"delimiter": separator, "strict": True}
        if is_standard and (rows := read_standard(self, stretch, separator)):
            self.numbers, self.starts, self.ends, batches = rows
            self._held, self._widths = Batches(batches), np.full(len(self), len(header))
        else:
            self._read_row_by_row(header, header_line, wanted)

    def _read_row_by_row(self, header: list[str], header_line: int, wanted: Sequence[str]) -> None:
        """Slowly, but it takes short rows and other ways to quote, and names the line of a fault."""
        places, batches, waiting, last_cell = array("q"), [], [], ""
        for cells, number, start, end in self._parse():
            if number <= header_line or not any(map(str.strip, cells)):
                continue
            places.extend((number, start, end, len(cells)))
            if len(cells) != len(header):
                # A row may leave out its last cells. But a lone phrase may continue the cell before it.
                is_fragment = len(cells) == 1 and last_cell.strip() and not cells[0].strip().isdigit()
                if (is_fragment and not text_names(header[:1], wanted)) or any(
                    map(str.strip, cells[len(header) :])
                ):
                    raise ValueError(
                        f"{self.path}, line {number}: the row has {counted(len(cells), 'value')}, but "
                        f"the header (line {header_line}) has {len(header)}. Put quotes round a value "
                        f"that holds {self._dialect['delimiter']!r} or a line break"
                    )
                cells = (cells + [""] * len(header))[: len(header)]
            waiting.append(cells)
            last_cell = cells[-1]
            if len(waiting) == 1000:
                batches.append(self._batch(waiting))
        self._held = Batches([*batches, self._batch(waiting)])
        self.numbers, self.starts, self.ends, self._widths = np.array(places, np.int64).reshape(-1, 4).T

    def _refuse_two_readings(self) -> None:
        """Many programs write tabs and never quote. Then two stray quotes can swallow the rows between."""
        maybe = np.flatnonzero(np.diff(self.numbers, append=np.inf) > 1)
        records = zip(maybe.tolist(), self.records(maybe), strict=True)
        spanning = [at for at, record in records if "\n" in record.rstrip("\r\n")]
        lines = [line for record in self.records(np.array(spanning, int)) for line in record.splitlines()]
        if lines and all(
            line.count("\t") == len(self.columns) - 1 > 0 and not line.startswith(("\t", '"\t'))
            for line in lines
        ):
            raise ValueError(
                f"{self.place(spanning[0])}: this is either one row with a quoted line break, or several "
                "rows with stray quotes. Save the table as .csv or .xlsx, where there is no doubt"
            )

    def _batch(self, rows: list[list[str]]) -> pa.RecordBatch:
        """Move rows into Arrow, where they take far less memory."""
        arrays = [pa.array([row[at] for row in rows], pa.large_string()) for at in range(len(self.columns))]
        rows.clear()
        return pa.record_batch(arrays, self.columns)

    def rows(self, positions: np.ndarray) -> Iterator[Row]:
        for cells in self._reader(self.records(positions)):
            yield dict(zip(self.columns, cells + [""] * len(self.columns), strict=False))

    def blocks(self) -> list[slice]:
        return self._held.blocks

    def cells(self, positions: np.ndarray, names: Sequence[str]) -> list[pa.Array]:
        batch, pick = self._held.find(positions)
        return [pick(batch[name]) for name in names]

    def can_copy(self, format_name: str, is_adding: bool) -> bool:
        is_own = format_name == self.format or (format_name == "tsv" and self._dialect["delimiter"] == "\t")
        return is_own and not (is_adding and self._dialect["delimiter"] == ONE_COLUMN)

    def layout(self) -> object:
        return self.columns, self._dialect, self._has_plain_backslashes

    def head(self, added: Added) -> list[slice | str]:
        before, header = self.opening
        return (
            [before, *self._extended(header, len(self.columns), list(added))] if added else [before, header]
        )

    def with_added(self, position: int, added: dict[str, Any]) -> list[slice | str]:
        row = slice(self.starts[position], self.ends[position])
        return self._extended(row, self._widths[position], list(map(as_text, added.values())))

    def _extended(self, row: slice, width: int, cells: list[str]) -> list[slice | str]:
        """A row with more cells after its last column, whether it left some out or has some to spare."""
        text, separator = bytes(self.data[row]), self._dialect["delimiter"]
        line = text.removesuffix(b"\n").removesuffix(b"\r").removesuffix(b"\r")
        end = row.start + len(line.rsplit(separator.encode(), max(width - len(self.columns), 0))[0])
        dialect = {"delimiter": separator} | (NO_QUOTES if "quoting" in self._dialect else {})
        more = _line([""] * (1 + max(len(self.columns) - width, 0)) + cells, **dialect)
        return [slice(row.start, end), more, slice(row.start + len(line), row.stop)]


def _line(cells: Iterable[str], **dialect: Any) -> str:
    """One row, without a line end."""
    try:
        csv.writer(buffer := io.StringIO(newline=""), **dialect).writerow(cells)
    except csv.Error:
        raise ValueError("a value needs quotes, which this input does not use: write .csv") from None
    return buffer.getvalue()[:-2]


def write(file: BinaryIO, columns: Sequence[str], rows: Iterable[Row], format_name: str) -> None:
    for cells in chain(
        [columns] if columns else [], ([as_text(row.get(name)) for name in columns] for row in rows)
    ):
        line = _line(cells, delimiter="\t" if format_name == "tsv" else ",")
        file.write(f"{line}\n".encode(errors="backslashreplace"))
