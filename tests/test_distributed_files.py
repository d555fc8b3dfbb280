"""`dedup clean --scheduler` writes what `dedup clean` writes."""

import gc
import gzip
import json
import socket
from contextlib import nullcontext

import dask
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from versions import STRING_VIEW

from dedup_lib.app import on_dask, pieces
from dedup_lib.app.cli import main
from dedup_lib.app.formats import open_source
from dedup_lib.app.formats.source import Hints, Piece
from dedup_lib.distributed.cluster import connect

ROWS = [
    {
        "ID": f"doc-{row}",
        "title": "N/A" if row % 7 == 0 else "河边",
        "text": None if row % 11 == 0 else " ".join(f"w{n}" for n in range(row % 23, row % 23 + 30)),
        "price": row + 0.5,
    }
    for row in range(60)
]


@pytest.fixture(autouse=True)
def small_pieces_in_this_process(monkeypatch, tmp_path):
    """test_distributed_cluster.py runs the command on real workers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 4000)
    monkeypatch.setattr(on_dask, "connect", lambda *_: nullcontext())
    with dask.config.set({"scheduler": "sync", "dataframe.shuffle.method": "tasks"}):
        yield


def lines(rows, end="\n"):
    return "".join(json.dumps(row) + end for row in rows).encode()


def both_ways(capsys, arguments, suffix):
    totals = []
    for name, extra in [("one", []), ("many", ["--scheduler", "local"])]:
        outputs = ["--output", f"{name}-kept{suffix}", "--removed", f"{name}-removed{suffix}"]
        assert main(["clean", *arguments, *outputs, *extra]) == 0
        (line,) = (line for line in capsys.readouterr().out.splitlines() if " removed, " in line)
        totals.append(line.partition(" kept")[0])
    assert totals[0] == totals[1]


@pytest.mark.parametrize("options", [[], ["--threshold", "0.9", "--max-group-size", "2", "--id", "price"]])
def test_json_lines(tmp_path, capsys, options):
    (tmp_path / "a.jsonl").write_bytes(b"\xef\xbb\xbf" + lines(ROWS[:30], "\n\n").rstrip())
    (tmp_path / "b.ndjson.gz").write_bytes(gzip.compress(lines(ROWS[30:], "\r\n")))
    both_ways(capsys, ["a.jsonl", "b.ndjson.gz", *options], ".jsonl")
    for output in ("kept", "removed"):
        expected = (tmp_path / f"one-{output}.jsonl").read_bytes()
        assert (tmp_path / f"many-{output}.jsonl").read_bytes() == expected != b""
    assert len(list(tmp_path.iterdir())) == 6


def test_a_key_that_the_first_piece_lacks_counts(tmp_path, capsys):
    late = [{"text": "the same words", "doi": doi} for doi in ("10.1/a", "10.1/b")]
    (tmp_path / "a.jsonl").write_bytes(gzip.compress(lines(ROWS + late)))
    both_ways(capsys, ["a.jsonl"], ".jsonl")
    assert (tmp_path / "many-kept.jsonl").read_bytes().endswith(lines(late))


@pytest.mark.parametrize("group_rows", [3, 60], ids=["small row groups", "one row group"])
def test_parquet(tmp_path, capsys, group_rows):
    table = pa.Table.from_pylist(ROWS).replace_schema_metadata({"origin": "a survey"})
    pq.write_table(table, "a.parquet", row_group_size=group_rows)
    pq.write_table(table[:0], "b.parquet")
    assert len(pieces.cut(tmp_path / "a.parquet", tmp_path / "copy")) > 3
    both_ways(capsys, ["b.parquet", "a.parquet", "--text", "text"], ".parquet")
    assert pq.read_table("many-kept.parquet").equals(pq.read_table("one-kept.parquet"), check_metadata=True)
    assert (
        pq.read_table("many-removed.parquet").to_pylist() == pq.read_table("one-removed.parquet").to_pylist()
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["broken.jsonl"], "broken.jsonl, line 30001: this is not JSON"),
        (["short.jsonl.gz"], "short.jsonl.gz is damaged or cut short"),
        (["a.jsonl", "a.parquet"], "a.parquet is unlike a.jsonl"),
        (["a.jsonl", "--removed", "removed.csv"], "removed.csv is unlike a.jsonl"),
        (["a.jsonl", "--method", "imatch"], "method must be 'minhash' or 'exact'"),
        (["a.jsonl", "--id", "key"], "there is no column 'key'"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(tmp_path, capsys, monkeypatch, arguments, message):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 2**22)
    (tmp_path / "a.jsonl").write_bytes(lines(ROWS))
    (tmp_path / "broken.jsonl").write_bytes(lines(ROWS) * 500 + b"{oops}\n")
    (tmp_path / "short.jsonl.gz").write_bytes(gzip.compress(lines(ROWS) * 500)[:-20])
    pq.write_table(pa.Table.from_pylist(ROWS), "a.parquet")
    assert main(["clean", *arguments, "--output", "kept.jsonl", "--scheduler", "local"]) != 0
    assert message in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == 4


def test_parquet_files_of_different_columns(capsys):
    pq.write_table(pa.Table.from_pylist(ROWS), "a.parquet")
    pq.write_table(pa.Table.from_pylist(ROWS).drop_columns("price"), "b.parquet")
    assert main(["clean", "a.parquet", "b.parquet", "--output", "kept.parquet", "--scheduler", "local"]) != 0
    assert "b.parquet must have the same columns and types as a.parquet" in capsys.readouterr().err


def test_an_input_that_grows_meanwhile(tmp_path, capsys, monkeypatch):
    def grow(*_):
        (tmp_path / "a.jsonl").write_bytes(lines(ROWS) * 2)
        return nullcontext()

    (tmp_path / "a.jsonl").write_bytes(lines(ROWS))
    monkeypatch.setattr(on_dask, "connect", grow)
    assert main(["clean", "a.jsonl", "--output", "kept.jsonl", "--scheduler", "local"]) != 0
    assert "an input changed" in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == 1


def test_no_scheduler_at_the_address(tmp_path, monkeypatch):
    monkeypatch.setattr("dedup_lib.distributed.cluster.FIRST_CALL_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, so that nothing else can be there, but not listening
        with pytest.raises(OSError, match="cannot reach a Dask scheduler at"):
            connect(f"tcp://127.0.0.1:{ours.getsockname()[1]}", tmp_path)


def test_copies_that_parquet_stores_once_are_still_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 10**6)
    pq.write_table(pa.table({"text": ["again " * 10_000] * 100}), "a.parquet")
    tables = [
        open_source(piece.path, Hints(piece=piece))
        for piece in pieces.cut(tmp_path / "a.parquet", tmp_path / "copy")
    ]
    assert sum(map(len, tables)) == 100
    assert max(map(len, tables)) * 60_000 < 2 * 10**6


def test_parts_and_identifiers_reach_the_workers(tmp_path, capsys):
    rows = [
        {"instruction": ROWS[1]["text"], "input": f"case {n % 9}" * (n % 4 > 0), "DOI": n % 2}
        for n in range(60)
    ]
    (tmp_path / "a.jsonl").write_bytes(lines(rows))
    both_ways(capsys, ["a.jsonl"], ".jsonl")
    distinct = list({json.dumps(row): row for row in rows}.values())
    assert (tmp_path / "many-kept.jsonl").read_bytes() == lines(distinct)


def test_pieces_of_parquet_keep_pandas_ids_and_string_views(capsys):
    frame = pd.DataFrame(ROWS).drop(columns="ID").set_axis(pd.RangeIndex(500, 560, name="id"))
    table = pa.Table.from_pandas(frame)
    pq.write_table(table.set_column(1, "text", table["text"].cast(STRING_VIEW)), "a.parquet")
    both_ways(capsys, ["a.parquet"], ".parquet")
    for output in ("kept", "removed"):
        assert pq.read_table(f"many-{output}.parquet").equals(pq.read_table(f"one-{output}.parquet"))
    ids = (pq.read_table(f"many-{output}.parquet")["id"].to_pylist() for output in ("kept", "removed"))
    assert sorted(number for some in ids for number in some) == frame.index.tolist()


def test_reading_a_piece_leaves_no_footer_in_memory(tmp_path):
    def footers():
        return sum(isinstance(each, pq.FileMetaData) for each in gc.get_objects())

    path = tmp_path / "rows.parquet"
    pq.write_table(pa.table({"text": list("abcdef")}), path, row_group_size=1)
    pieces = [Hints(piece=Piece(path, path, at, at + 1, at + 1)) for at in range(6)]
    open_source(path, pieces[0])
    gc.disable()
    try:
        before = footers()
        assert [len(open_source(path, hints)) for hints in pieces] == [1] * 6
        assert footers() == before
    finally:
        gc.enable()
