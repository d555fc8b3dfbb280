"""Several inputs as one run of documents."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dedup_lib._engine.documents import Documents, Unread
from dedup_lib._engine.ragged import Ragged
from dedup_lib._engine.threads import in_parallel
from dedup_lib._engine.utf8 import bytes_of, chunks_of
from dedup_lib.app.cells import as_compared, as_identifiers, joined, value_at
from dedup_lib.app.choosing import Choice, choose
from dedup_lib.app.formats import open_source
from dedup_lib.app.formats.source import MOST_BYTES, TOO_LARGE, Hints, Source
from dedup_lib.app.job import Job
from dedup_lib.app.names import DOIS, folded
from dedup_lib.app.values import as_text
from dedup_lib.dedup import Settings, decide


def read_table(path: str | Path, text: Sequence[str] = ()) -> tuple[pd.DataFrame, pd.Series]:
    """A file or folder as `dedup clean` reads it: every column as text, and the documents to compare."""
    hints = Hints([text] if isinstance(text, str) else list(text))
    corpus = Corpus([open_source(Path(path), hints)], Job([Path(path)], hints=hints, same=[]))
    source = corpus.heads[0]
    rows = [
        [as_text(value_at(row, name)) for name in source.columns]
        for row in source.rows(np.arange(len(source)))
    ]
    return pd.DataFrame(rows, columns=source.columns, dtype="str"), corpus.column("text").to_pandas()


class Corpus:
    """The documents of `--containing`, then `--against`, then the inputs. A position counts through all.

    They come in pieces, and here each input is one. What is compared is held once a `column` is asked for.
    Until then it is read as needed, which for the usual job is once, and takes far less memory.
    """

    def __init__(self, heads: Sequence[Source], job: Job) -> None:
        self.heads, self.job = heads, job  # each input's first piece
        self.choices = choose(self.wholes(), job.hints.text, job.same, job.id, len(job.containing))
        self.part_names = [f"part {n}" for n in range(max(len(choice.parts) for choice in self.choices))]
        self.same_names = [f"same {n}" for n in range(max(len(choice.same) for choice in self.choices))]
        self._table: pa.Table | None = None
        self.input_of_piece, self.starts = self.load()
        earlier = len(job.containing), len(job.containing) + len(job.against)
        self.sought, self.given = self.starts[np.searchsorted(self.input_of_piece, earlier)].tolist()

    def __len__(self) -> int:
        return int(self.starts[-1])

    def wholes(self) -> Sequence[Source]:
        """For each input, what its columns are chosen from."""
        return self.heads

    def load(self) -> tuple[Sequence[int], np.ndarray]:
        """Each piece's input, and the position at which each starts."""
        return range(len(self.heads)), np.cumsum([0, *map(len, self.heads)])

    def piece(self, number: int) -> Source:
        return self.heads[number]

    def column(
        self, name: str, reduce: Callable[[pa.ChunkedArray], pa.ChunkedArray] = lambda cells: cells
    ) -> pa.ChunkedArray:
        """`reduce` of one of the columns of `compared_cells`."""
        if self._table is None:
            sources = zip(self.heads, self.choices, strict=True)
            tables = (compared_table(*each, self.part_names, self.same_names) for each in sources)
            self._table = pa.concat_tables(tables)
        return reduce(self._table[name])

    def decide(
        self,
        name: str,
        settings: Settings,
        same: np.ndarray,
        given: int = 0,
        left_out: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each document's group and similarity, by one column. Those that are `left_out` match nothing."""
        if self._table is None and name == "text" and left_out is None:
            return decide(Documents([*self._unread_texts()]), settings, same, given)
        texts = self.column(name) if left_out is None else pc.if_else(left_out, None, self.column(name))
        return decide(Documents([*chunks_of(texts)]), settings, same, given)

    def _unread_texts(self) -> Iterator[Unread]:
        def read(source: Source, choice: Choice, positions: np.ndarray) -> Ragged:
            return bytes_of(compared_cells(source, choice, positions)["text"])

        for source, choice in zip(self.heads, self.choices, strict=True):
            for block in source.blocks():
                yield Unread(partial(read, source, choice), np.arange(block.start, block.stop), len(source))

    def text(self, position: int) -> str:
        if self._table is None:
            ((source, choice, here),) = self.locate(np.array([position]))
            cell = compared_cells(source, choice, here)["text"][0]
        else:
            cell = self._table["text"][position]
        return bytes(cell.as_buffer() or b"").decode(errors="replace")

    def locate(
        self, positions: np.ndarray, every_piece: bool = False
    ) -> Iterator[tuple[Source, Choice, np.ndarray]]:
        """Ascending positions, as positions within each piece. With `every_piece`, of the inputs proper."""
        earlier = len(self.job.containing) + len(self.job.against)
        for number, here in enumerate(np.split(positions, np.searchsorted(positions, self.starts[1:-1]))):
            if len(here) or (every_piece and self.input_of_piece[number] >= earlier):
                yield (
                    self.piece(number),
                    self.choices[self.input_of_piece[number]],
                    here - self.starts[number],
                )

    def place(self, position: int) -> str:
        """Where a person finds a document."""
        ((source, choice, here),) = self.locate(np.array([position]))
        name = (
            as_text(value_at(next(source.rows(here)), choice.id))
            if choice.id and source.format != "folder"
            else ""
        )
        return source.place(here[0]) + f" ({choice.id} {name[:80]})" * bool(name)


def compared_table(source: Source, choice: Choice, part_names: list[str], same_names: list[str]) -> pa.Table:
    """The `compared_cells` of every row. A column that this source lacks is null."""
    schema = pa.schema(dict.fromkeys(["text", *part_names, *same_names], pa.large_string()))

    def compared(block: slice) -> pa.RecordBatch:
        columns = compared_cells(source, choice, np.arange(block.start, block.stop))
        nulls = pa.nulls(block.stop - block.start, pa.large_string())
        return pa.record_batch([columns.get(label, nulls) for label in schema.names], schema)

    return pa.Table.from_batches(in_parallel(compared, source.blocks()), schema)


def compared_cells(source: Source, choice: Choice, positions: np.ndarray) -> dict[str, pa.Array]:
    """For some rows of one block: the `text`, its parts and the values for `--same`."""
    wanted = list(dict.fromkeys(filter(None, [*choice.text, *choice.parts, *choice.same])))
    cells = dict(zip(wanted, map(as_compared, source.cells(positions, wanted)), strict=True))
    texts = joined([cells[name] for name in choice.text])
    if len(too_large := np.flatnonzero(bytes_of(texts).lengths > MOST_BYTES)):
        raise ValueError(f"{source.place(positions[too_large[0]])}: {TOO_LARGE}")
    parts = {f"part {n}": cells[name] for n, name in enumerate(choice.parts)}
    named = ((n, name) for n, name in enumerate(choice.same) if name)
    same = {f"same {n}": as_identifiers(cells[name], folded(name) in DOIS) for n, name in named}
    return {"text": texts} | parts | same
