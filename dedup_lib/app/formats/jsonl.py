"""JSON Lines, with one object on each line, and JSON arrays of objects."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from dedup_lib._engine.ragged import Ragged, to_arrow
from dedup_lib._engine.threads import in_parallel
from dedup_lib.app.cells import value_at
from dedup_lib.app.decoding import Decoded
from dedup_lib.app.formats.lines import LineSource, read_text
from dedup_lib.app.formats.source import Hints
from dedup_lib.app.names import IDENTIFIERS, called, folded
from dedup_lib.app.values import Number, Row, as_json

MOST_DEPTH = 200  # of objects and arrays inside one another
SAMPLE = 2000  # rows in which we look for keys
TOO_DEEP = f"the JSON is nested more than {MOST_DEPTH} deep"

_decoder = json.JSONDecoder(parse_float=Number, parse_constant=Number, strict=False)


def read(path: Path, hints: Hints) -> "JsonLines":
    text = read_text(path, hints)
    is_array = not hints.piece and re.match(rb"(\xef\xbb\xbf)?\s*\[", text.utf8)
    return (JsonArray if is_array else JsonLines)(path, text, hints)


def parse_line(line: str) -> Row:
    """The object on a line. An error says what is wrong, and leaves it to the caller to say where."""
    try:
        row = _decoder.decode(line)
        if line.count("[") + line.count("{") > MOST_DEPTH and _depth(row) > MOST_DEPTH:
            raise RecursionError
    except RecursionError:
        raise ValueError(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        if line.strip() != "{" and not line.lstrip().startswith("["):
            raise ValueError(
                f"this is not JSON ({error.msg.removesuffix(' at')} at character {error.pos + 1})"
            ) from None
        row = None
    if not isinstance(row, dict):
        raise ValueError(
            "each row must be one whole {object}: on a line of its own, or in one [array] of them"
        )
    return row


def _depth(value: Any) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    return 0 if inner is None else 1 + max(map(_depth, inner), default=0)


def parse_strings(block: memoryview | bytes, names: Sequence[str], lines: int) -> list[pa.Array] | None:
    """Arrow's quick reading of some keys, or None unless it finds one object of strings for each line."""
    schema = pa.schema([(name, pa.large_string()) for name in names])
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(pa.py_buffer(block)),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowException:
        return None
    return (
        [column.combine_chunks() if column.num_chunks != 1 else column.chunk(0) for column in table.columns]
        if len(table) == lines
        else None
    )


class JsonLines(LineSource):
    def __init__(self, path: Path, text: Decoded, hints: Hints) -> None:
        super().__init__(path, text, hints)
        self.find_rows()
        self._find_keys(sample := self.sample(SAMPLE))
        known = tuple(f"{folded(column)}." for column in self.columns)
        if not all(f"{folded(name)}.".startswith(known) for name in [*hints.text, *hints.other_columns]):
            self._find_keys(self.rows(np.arange(len(self))))
        elif len(sample) < len(self) and len(rare := self._with_rare_identifiers()):
            self._find_keys(chain(sample, self.rows(rare)))

    def _with_rare_identifiers(self) -> np.ndarray:
        """The blocks of rows with a DOI or the like that the sample lacks. Even two must be kept apart."""
        missing = [name for names in IDENTIFIERS if not called(self.columns, names) for name in names]
        pattern = '(?i)"(' + "|".join(missing).replace(" ", "[ _]") + r')"\s*:'

        def search(block: slice) -> np.ndarray:
            positions, bounds = (
                np.arange(block.start, block.stop),
                [self.starts[block][0], self.ends[block][-1]],
            )
            text = Ragged(np.frombuffer(self.data, np.uint8), np.array(bounds))
            if not pc.match_substring_regex(to_arrow(text), pattern).true_count:  # far quicker than `re`
                return positions[:0]
            keys = [key.decode() for key in set(re.findall(pattern.encode(), text.flat.data))]
            cells = parse_strings(text.flat.data, keys, len(positions))
            is_only_nested = cells is not None and all(column.null_count == len(column) for column in cells)
            return positions[:0] if is_only_nested else positions

        return np.concatenate(in_parallel(search, self.blocks())) if missing else np.empty(0, int)

    def find_rows(self) -> None:
        """Each line is one. But a whole table may be on one line, and would pass for one document."""
        if (
            len(self) == 1
            and self.format == "json"
            and all(type(v) in (dict, list) for v in self.sample()[0].values())
        ):
            raise ValueError(
                f"{self.path} is one object, and not rows: in pandas, save it with orient='records'"
            )

    def _find_keys(self, rows: Iterable[Row]) -> None:
        """A key whose letter case varies from line to line is one column. Two cases on one line are two."""
        columns: dict[str, None] = {}
        self._respelled = set()
        for keys in dict.fromkeys(map(tuple, rows)):
            for key in keys:
                twins = (
                    []
                    if key in columns
                    else [c for c in columns if c.lower() == key.lower() and c not in keys]
                )
                self._respelled.update(twins)
                columns[twins[0] if twins else key] = None
        self.columns = list(columns)

    def rows(self, positions: np.ndarray) -> Iterator[Row]:
        for position, line in zip(positions, self.records(positions), strict=True):
            try:
                yield parse_line(line)
            except ValueError as error:
                raise ValueError(f"{self.place(position)}: {error}") from None

    def keys(self, positions: np.ndarray) -> Iterable[str]:
        return {key for row in self.rows(positions) for key in row}

    def cells(self, positions: np.ndarray, names: Sequence[str]) -> list[pa.Array]:
        """Arrow reads an ordinary block. Python reads one with a fault to name, or with other values."""
        starts, ends = self.starts[positions], self.ends[positions]
        is_plain = not self.closing and set(names) <= set(self.columns) - self._respelled
        if is_plain and (np.frombuffer(self.data, np.uint8)[starts] == ord("{")).all():
            runs = [self.data[run] for run in self.runs(positions)]
            cells = parse_strings(runs[0] if len(runs) == 1 else b"".join(runs), names, len(starts))
            self.text.let_go(slice(starts[0], ends[-1]))
            # A row that seems to lack a key may spell it otherwise.
            if cells is not None and all(
                value_at(row, name) is None
                for name, column in zip(names, cells, strict=True)
                for row in self.rows(positions[np.flatnonzero(pc.is_null(column))])
            ):
                return cells
        return super().cells(positions, names)

    def can_copy(self, format_name: str, is_adding: bool) -> bool:
        return format_name in ("json", "jsonl")

    def layout(self) -> object:
        return type(self)

    def with_added(self, position: int, added: dict[str, Any]) -> list[slice | str]:
        start, end = self.starts[position], self.ends[position]
        inside = bytes(self.data[start:end]).rpartition(b"}")[0].rstrip()
        more = ", " * (not inside.endswith(b"{")) + as_json(added)[1:-1]
        return [slice(start, start + len(inside)), more, slice(start + len(inside), end)]


class JsonArray(JsonLines):
    """A row is an object with the white space before it."""

    closing = "\n]\n"

    def find_rows(self) -> None:
        text, space = str(self.data, "utf-8"), re.compile(r"\s*")

        def skip(at: int) -> int:
            return space.match(text, at).end()  # type: ignore[union-attr]

        at = text.index("[") + 1
        self.opening, places = [slice(0, len(text[:at].encode()))], []
        byte, line = self.opening[0].stop, text.count("\n", 0, at) + 1
        try:
            while text[skip(at) : skip(at) + 1] != "]":
                end = _decoder.raw_decode(text, skip(at))[1]
                places.append(
                    (line + text.count("\n", at, skip(at)), byte, byte + len(text[at:end].encode()))
                )
                following = skip(end) + text.startswith(",", skip(end))
                if not text.startswith((",", "]"), skip(end)):
                    raise json.JSONDecodeError("Expecting , or ]", text, skip(end))
                byte, line, at = (
                    places[-1][2] + len(text[end:following].encode()),
                    line + text.count("\n", at, following),
                    following,
                )
            if skip(skip(at) + 1) < len(text):
                raise json.JSONDecodeError("More follows the array", text, skip(at))
        except json.JSONDecodeError as error:
            raise ValueError(
                f"{self.path}, line {error.lineno}: this is not one JSON array ({error.msg})"
            ) from None
        except RecursionError:
            raise ValueError(f"{self.path}, line {line}: {TOO_DEEP}") from None
        self.numbers, self.starts, self.ends = np.array(places, np.int64).reshape(-1, 3).T

    def can_copy(self, format_name: str, is_adding: bool) -> bool:
        return format_name == "json"

    def after(self, end: int) -> str:
        return ","


def write(file: BinaryIO, columns: Sequence[str], rows: Iterable[Row], format_name: str) -> None:
    # Half of a broken emoji cannot be UTF-8, and goes back to being an escape.
    lines = (as_json(row).encode(errors="backslashreplace") for row in rows)
    file.writelines(
        [b"[\n", b",\n".join(lines), b"\n]\n"] if format_name == "array" else (line + b"\n" for line in lines)
    )
