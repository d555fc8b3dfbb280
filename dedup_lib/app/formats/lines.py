"""Formats made of lines. A row is copied byte for byte, so nothing in it can change."""

import gzip
import mmap
import zlib
from collections.abc import Iterable, Iterator, Sequence
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from dedup_lib._engine.ragged import batch_bounds
from dedup_lib._engine.threads import in_parallel, slices
from dedup_lib.app.decoding import BLOCK, Bytes, Decoded, decode
from dedup_lib.app.formats import format_of
from dedup_lib.app.formats.source import MOST_BYTES, TOO_LARGE, Added, Hints, Part, Source

MARK = "\ufeff".encode()


def read_text(path: Path, hints: Hints) -> Decoded:
    if not hints.piece:
        return decode(read_bytes(path), str(path), hints.encoding)
    with hints.piece.stored.open("rb") as file:
        file.seek(hints.piece.start)
        name = f"{path}" + f", counting from line {hints.piece.first_number}" * bool(hints.piece.start)
        return decode(file.read(hints.piece.stop - hints.piece.start), name, hints.encoding)


def is_packed(file: BufferedReader) -> bool:
    """Whether a file is gzipped, whatever its name says."""
    return file.peek(2).startswith(b"\x1f\x8b")


def read_bytes(path: Path) -> Bytes:
    """A file's bytes: unpacked if it is gzipped, and otherwise mapped into memory, which copies nothing."""
    with path.open("rb") as file:
        if not is_packed(file):
            return (
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if path.stat().st_size else file.read()
            )
        data, unbroken = bytearray(), 0
        try:
            with gzip.open(file) as packed:
                while block := packed.read(BLOCK):
                    data += block
                    unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
                    if unbroken > MOST_BYTES:
                        line = data.count(b"\n") + 1
                        raise ValueError(f"{path}, line {line}: {TOO_LARGE}")
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(f"{path} is damaged or cut short: {error}") from None
        return data


def _line_offsets(data: memoryview) -> np.ndarray:
    """Where each line starts, and then where the last one ends. CR ends lines only if LF never does."""
    codes = np.frombuffer(data, np.uint8)

    def ends(newline: int) -> np.ndarray:
        pieces = slices(len(codes), BLOCK)
        return np.concatenate(
            in_parallel(lambda s: np.flatnonzero(codes[s] == newline) + s.start + 1, pieces)
        )

    found = ends(ord("\n"))
    if not len(found) or found[0] == len(codes):
        found = ends(ord("\r")) if data[-2:] != b"\r\n" else found
    offsets = np.concatenate([[len(MARK) * (data[:3] == MARK)], found])
    return offsets if offsets[-1] == len(codes) else np.append(offsets, len(codes))


def _filled_lines(data: memoryview, offsets: np.ndarray) -> np.ndarray:
    """The positions of the lines that hold more than white space."""
    is_filled = np.frombuffer(data, np.uint8)[offsets[:-1]] > ord(" ")
    for line in np.flatnonzero(~is_filled).tolist():
        is_filled[line] = bool(bytes(data[offsets[line] : offsets[line + 1]]).strip())
    return np.flatnonzero(is_filled)


class LineSource(Source):
    """Row i is `data[starts[i]:ends[i]]`, in UTF-8 whatever the file was in. At first, each line is a row."""

    closing = ""  # what ends the file, after the last row

    def __init__(self, path: Path, text: Decoded, hints: Hints) -> None:
        self.path, self.format, self.text, self.data = path, format_of(path), text, text.utf8
        offsets, first_line = _line_offsets(self.data), hints.piece.first_number if hints.piece else 1
        if len(too_long := np.flatnonzero(np.diff(offsets) > MOST_BYTES)) and not self.closing:
            raise ValueError(f"{path}, line {too_long[0] + first_line}: {TOO_LARGE}")
        filled = _filled_lines(self.data, offsets)
        self.starts, self.ends, self.numbers = offsets[filled], offsets[filled + 1], filled + first_line
        first = bytes(self.data[: offsets[:2][-1]][-2:])
        self.newline = next((end for end in ("\r\n", "\r") if first.endswith(end.encode())), "\n")
        self.opening, self.remarks = [slice(0, int(offsets[0]))], [text.remark]  # the mark, if there is one

    def records(self, positions: np.ndarray | slice) -> Iterator[str]:
        """These rows as they are written, with their line ends."""
        for start, end in zip(self.starts[positions].tolist(), self.ends[positions].tolist(), strict=True):
            yield str(self.data[start:end], "utf-8")

    def blocks(self) -> list[slice]:
        return batch_bounds(np.append(self.starts, len(self.data)), BLOCK) if len(self) else []

    def with_added(self, position: int, added: dict[str, Any]) -> list[slice | str]:
        """A row as stretches of `data`, with these values written into it."""
        raise NotImplementedError

    def head(self, added: Added) -> list[slice | str]:
        """What comes before the first row."""
        return list(self.opening)

    def after(self, end: int) -> str:
        """What must come between a row that ends here and the next. An input's last line may have no end."""
        return "" if self.data[end - 1] in b"\r\n" else self.newline

    def copy(self, file: BinaryIO, heads: Sequence[Any], parts: Iterable[Part], added: Added) -> None:
        as_utf8, notes = len({head.text.codec for head in heads}) > 1, zip(*added.values(), strict=True)
        file.writelines(self.text.own_bytes(self.head(added), as_utf8))
        owed = self.after(self.opening[-1].stop) if len(self.opening) > 1 else ""

        def pieces(source: LineSource, positions: np.ndarray) -> Iterator[slice | str]:
            nonlocal owed
            if added:
                noted = zip(positions.tolist(), islice(notes, len(positions)), strict=True)
                rows = (source.with_added(at, dict(zip(added, note, strict=True))) for at, note in noted)
            else:
                rows = ([run] for run in source.runs(positions))
            for row in rows:
                yield from [owed, *row] if owed else row
                owed = source.after(row[-1].stop)  # type: ignore[union-attr]

        for source, positions in parts:
            file.writelines(source.text.own_bytes(pieces(source, positions), as_utf8))
        file.writelines(self.text.own_bytes([self.closing], as_utf8))

    def runs(self, positions: np.ndarray) -> Iterator[slice]:
        """The rows' stretches of `data`, with neighbours in one."""
        starts, ends = self.starts[positions], self.ends[positions]
        gaps = np.flatnonzero(starts[1:] != ends[:-1])
        return map(
            slice, np.append(starts[:1], starts[gaps + 1]).tolist(), np.append(ends[gaps], ends[-1:]).tolist()
        )
