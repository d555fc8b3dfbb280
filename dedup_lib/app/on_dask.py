"""`dedup clean --scheduler`: the workers read and decide, and this process writes, one piece at a time."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import dask
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import delayed

from dedup_lib.app.choosing import Choice
from dedup_lib.app.corpus import Corpus, compared_table
from dedup_lib.app.decoding import decode
from dedup_lib.app.formats import format_of, module_of, open_source
from dedup_lib.app.formats.jsonl import JsonLines
from dedup_lib.app.formats.lines import read_bytes
from dedup_lib.app.formats.source import Hints, Piece, Source
from dedup_lib.app.job import Job
from dedup_lib.app.pieces import cut
from dedup_lib.dedup import Settings
from dedup_lib.distributed.cluster import connect
from dedup_lib.distributed.frames import check_method, decide_on_dask
from dedup_lib.distributed.partitions import Partitions


class DaskCorpus(Corpus):
    """JSON Lines or Parquet files, in pieces that are read whenever they are needed, and never all held."""

    def __init__(self, job: Job, stack: ExitStack, output_folder: Path | None) -> None:
        _check(job)
        # Beside an output there is room, and the workers can see it. The system's folder may be neither.
        folder = TemporaryDirectory(prefix=".dedup-", dir=output_folder, ignore_cleanup_errors=True)
        scratch = Path(stack.enter_context(folder))
        files = [cut(path, scratch / f"input-{number}") for number, path in enumerate(job.inputs)]
        heads = [_open(pieces[0], job.hints) for pieces in files]
        filled = [head for head in heads if head.columns]
        for head in filled if job.kept or job.removed else []:
            if head.layout() != filled[0].layout():
                raise ValueError(
                    f"with --scheduler, {head.path} must have the same columns and types as {filled[0].path}"
                )
        self._pieces = [(number, piece) for number, pieces in enumerate(files) for piece in pieces]
        self._connect = lambda: stack.enter_context(connect(str(job.scheduler), scratch))
        super().__init__(heads, job)

    def wholes(self) -> Sequence[Source]:
        """A key of JSON may first occur anywhere, so such a file is mapped into memory for a moment."""
        stored = {number: piece.stored for number, piece in self._pieces if piece.start}
        return [
            JsonLines(head.path, decode(read_bytes(stored[number]), str(head.path), "utf-8"), self.job.hints)
            if number in stored and head.format != "parquet"
            else head
            for number, head in enumerate(self.heads)
        ]

    def load(self) -> tuple[Sequence[int], np.ndarray]:
        self._connect()
        names = self.job.hints, self.part_names, self.same_names
        self._tables = [
            delayed(_frame)(piece, self.choices[number], *names) for number, piece in self._pieces
        ]
        self._texts = Partitions(self._tables, "text")
        return [number for number, _ in self._pieces], self._texts.starts

    def piece(self, number: int) -> Source:
        return _open(self._pieces[number][1], self.job.hints)

    def column(
        self, name: str, reduce: Callable[[pa.ChunkedArray], pa.ChunkedArray] = lambda cells: cells
    ) -> pa.ChunkedArray:
        read = delayed(lambda frame: reduce(pa.table(frame[[name]])[name]))
        return pa.concat_tables(pa.table({name: cells}) for cells in dask.compute(*map(read, self._tables)))[
            name
        ]

    def decide(
        self,
        name: str,
        settings: Settings,
        same: np.ndarray,
        given: int = 0,
        left_out: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        return decide_on_dask(
            self._texts if name == "text" else Partitions(self._tables, name), settings, same
        )


def _check(job: Job) -> None:
    check_method(job.settings)
    refused = {
        "report": job.report,
        "against": job.against,
        "containing": job.containing,
        "encoding": job.hints.encoding,
    }
    for option in filter(refused.get, refused):
        raise ValueError(f"--{option} does not work with --scheduler")
    first = job.inputs[0]
    for path in [*job.inputs, *filter(None, (job.kept, job.removed))]:
        if path.is_dir() or format_of(first) not in ("parquet", "json", "jsonl"):
            raise ValueError(f"{path}: --scheduler reads only Parquet and JSON Lines files")
        if module_of(format_of(path)) != module_of(format_of(first)):
            raise ValueError(
                f"with --scheduler, all files must be of one format, and {path} is unlike {first}"
            )


def _open(piece: Piece, hints: Hints) -> Source:
    return open_source(piece.path, replace(hints, encoding="utf-8", piece=piece))


def _frame(
    piece: Piece, choice: Choice, hints: Hints, part_names: list[str], same_names: list[str]
) -> pd.DataFrame:
    return compared_table(_open(piece, hints), choice, part_names, same_names).to_pandas(
        types_mapper=pd.ArrowDtype
    )
