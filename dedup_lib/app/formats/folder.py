"""A folder of text and HTML files, each one document. A row is just the file's path."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from dedup_lib.app.decoding import decode
from dedup_lib.app.formats import PAGES
from dedup_lib.app.formats.source import MOST_BYTES, TOO_LARGE, Hints, Source
from dedup_lib.app.pages import main_text_and_rest
from dedup_lib.app.values import Row

TEXTS = (".txt", ".text", ".md", ".markdown", ".rst", "")
ORNAMENT = re.compile(r"\.(css|js|png|jpe?g|gif|svg|webp|ico|woff2?)")  # what pages are saved with


class Folder(Source):
    format, unit = "folder", "file"

    def __init__(self, path: Path, hints: Hints) -> None:
        found = sorted(_visible_files(path)) if path.is_dir() else [path]
        self._files = [file for file in found if file.suffix.lower() in PAGES + TEXTS]
        others = [file for file in found if file.suffix.lower() not in PAGES + TEXTS]
        unread = [file for file in others if not (self._files and ORNAMENT.fullmatch(file.suffix.lower()))]
        if unread and (len(unread) >= len(self._files) or _size(unread) > _size(self._files)):
            ending, count = Counter(file.suffix for file in unread).most_common(1)[0]
            raise ValueError(
                f"{path}: only the text and HTML files in a folder are read, which leaves out most of "
                f"this one ({count:,} ending in {ending}). Name tables or pages themselves, as in "
                f"{path / '*.parquet'} or {path / '*.html'}. Any other text must end in .txt"
            )
        for file in self._files:
            if file.stat().st_size > MOST_BYTES:
                raise ValueError(f"{file}: {TOO_LARGE}")
        self.path, self._encoding, self.columns = path, hints.encoding, ["file"]
        self.numbers = np.arange(len(self._files)) + 1
        self.remarks = [f"{len(others):,} of its files left out, as neither text nor HTML"] * bool(others)

    def rows(self, positions: np.ndarray) -> Iterator[Row]:
        return ({"file": self.place(position)} for position in positions.tolist())

    def cells(self, positions: np.ndarray, names: Sequence[str]) -> list[pa.Array]:
        """Each file's text, and then the rest of its page."""
        both = zip(*(self._text_and_rest(self._files[at]) for at in positions.tolist()), strict=True)
        return [pa.array(cells, pa.large_string()) for cells in both][: len(names)]

    def _text_and_rest(self, file: Path) -> tuple[str, str]:
        text = str(decode(file.read_bytes(), str(file), self._encoding).utf8, "utf-8-sig")
        return main_text_and_rest(text) if file.suffix.lower() in PAGES else (text, "")

    def place(self, position: int) -> str:
        return str(self._files[position])

    def origin(self, position: int) -> tuple[str, int | None]:
        return self.place(position), None

    def files(self) -> list[Path]:
        return self._files


read = Folder


def _size(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def _visible_files(folder: Path) -> Iterator[Path]:
    def stop(error: OSError) -> None:
        raise error  # by default, a folder that cannot be read is passed over in silence

    for parent, folders, names in os.walk(folder, onerror=stop):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files = (Path(parent, name) for name in names if not name.startswith("."))
        yield from filter(Path.is_file, files)
