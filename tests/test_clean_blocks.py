"""A file is read in blocks, by Arrow or by Python, and at once or as needed. Nothing may depend on which."""

import csv
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dedup_lib import deduplicate
from dedup_lib.app import decoding
from dedup_lib.app.cli import main
from dedup_lib.app.formats import delimited, lines, open_source, standard_csv
from dedup_lib.app.formats.source import Hints


def reading(path):
    try:
        table = open_source(path, Hints())
    except ValueError as error:
        return str(error)
    blocks = [table.cells(np.arange(block.start, block.stop), table.columns) for block in table.blocks()]
    cells = [row for block in blocks for row in zip(*(column.to_pylist() for column in block), strict=True)]
    return cells, table.numbers.tolist(), table.starts.tolist(), table.ends.tolist()


SCRAPS = st.lists(st.sampled_from([*'a é,;"\\\t\0\n\r\u3000\x1c\ufeff', '""', "\r\n"]), max_size=3).map(
    "".join
)
CELLS = st.one_of(st.sampled_from(["", "a", " "]), SCRAPS.map(lambda s: '"' + s.replace('"', '""') + '"'))
ROWS = st.builds("{},{}{}".format, CELLS, CELLS, st.sampled_from(["\n", "\n", "\r\n", "\n\n"]))


@settings(max_examples=400)
@given(st.lists(st.one_of(*[ROWS] * 4, SCRAPS), max_size=6).map("".join), st.sampled_from([16, 2**21]))
@example('1,5" disk\n2,3" disk\n', 2**21)
@example('1,"a"b\n', 2**21)
@example('1,"a\rb"\n2,c', 2**21)
@example("\ufeff1,a\n", 2**21)
def test_arrow_reads_a_table_as_python_does(tmp_path_factory, body, block):
    path = tmp_path_factory.getbasetemp() / "either.csv"
    path.write_bytes(f"id,text\n{body}".encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(standard_csv, "BLOCK", block)
        patch.setattr(delimited, "read_text", lambda *_: decoding.decode(path.read_bytes(), "", "utf-8"))
        quick = reading(path)
        patch.setattr(delimited, "read_standard", lambda *_: None)
        assert quick == reading(path)


def test_a_table_that_python_wrote_is_not_read_row_by_row(tmp_path, monkeypatch):
    rows = [("1", 'He said "no",\r\n\nand left'), ("", " "), ("3", "")]
    with (path := tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *rows])
    monkeypatch.delattr(delimited.Table, "_read_row_by_row")
    assert reading(path)[:2] == ([rows[0], rows[2]], [2, 6])


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize("more", [[], ["--same", "shelf"]], ids=["read as needed", "held"])
def test_many_blocks_keep_the_rows_that_the_library_keeps(tmp_path, monkeypatch, ending, more):
    for module in (lines, standard_csv, decoding):
        monkeypatch.setattr(module, "BLOCK", 2**14)
    stories = np.random.default_rng(0).integers(30_000, size=9000)
    texts = [f'story {story} of "the" {story * 7},\npart {story % 13}' for story in stories]
    frame = pd.DataFrame({"id": range(9000), "text": texts, "shelf": "A"})
    source, kept = tmp_path / f"in.{ending}", tmp_path / f"kept.{ending}"
    if ending == "jsonl":
        source.write_text("".join(json.dumps(row) + "\n" for row in frame.to_dict("records")), "utf-8")
    else:
        getattr(frame, f"to_{ending}")(source, index=False)
    assert main(["clean", str(source), "-o", str(kept), *more]) == 0
    result = pd.read_json(kept, lines=True) if ending == "jsonl" else getattr(pd, f"read_{ending}")(kept)
    expected = frame[~frame.text.duplicated()]
    assert result.to_dict("list") == expected.to_dict("list")
    assert deduplicate(texts).keep.tolist() == (~frame.text.duplicated()).tolist()


def test_a_bad_row_far_into_a_list_is_named():
    texts = [f"document number {row} " * 10 for row in range(20_000)]
    texts[17_001] = texts[19_000] = 5
    with pytest.raises(TypeError, match=r"row 17001 of docs is 5 \(int\)"):
        deduplicate(texts)


def test_a_folder_may_hold_what_is_looked_for(tmp_path):
    question = "Which river flows through the most capital cities in the world today?"
    (tmp_path / "questions").mkdir()
    (tmp_path / "questions" / "1.txt").write_text(question, "utf-8")
    (tmp_path / "in.txt").write_text(f"Quiz night. {question} Answers below.\nNo parking\n", "utf-8")
    words = [
        "clean",
        tmp_path / "in.txt",
        "--containing",
        tmp_path / "questions",
        "-o",
        tmp_path / "kept.txt",
    ]
    assert main(list(map(str, words))) == 0
    assert (tmp_path / "kept.txt").read_text("utf-8") == "No parking\n"


def many_rows(**rare):
    """Rows 1 and 2 are in no sample. They have equal texts, and their own value under each `rare` key."""
    rows = [{"text": f"note {max(row, 2) if row else row}", "meta": {"year": row}} for row in range(9000)]
    for row in (1, 2):
        rows[row] |= {key: values[row - 1] for key, values in rare.items()}
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("rare", "options", "removed"),
    [
        ({}, [], 1),
        ({"doi": ["10.1/a", "10.1/a"]}, [], 1),
        ({"DOI": ["10.1/a", "10.1/b"]}, [], 0),
        ({"Publication_Year": [2020, 2021]}, [], 0),
        ({"lang": ["en", "de"]}, ["--same", "lang"], 0),
        ({"text_en": ["one", "two"]}, ["--text", "text", "--text", "text_en"], 0),
    ],
)
def test_a_rare_key_of_json_counts(tmp_path, capsys, rare, options, removed):
    (path := tmp_path / "rows.jsonl").write_text(many_rows(**rare), "utf-8")
    assert main(["clean", str(path), *options]) == 0
    assert f" {removed} removed" in capsys.readouterr().out


def test_two_returns_end_one_line(tmp_path):
    source, kept, removed = (tmp_path / f"{name}.csv" for name in ("rows", "kept", "removed"))
    source.write_bytes(b"id,text\r\r\n1,a b\r\r\n2,a b\r\r\n3,c\r\r\n")
    assert main(["clean", str(source), "-o", str(kept), "--removed", str(removed)]) == 0
    assert kept.read_bytes() == b"id,text\r\r\n1,a b\r\r\n3,c\r\r\n"
    assert pd.read_csv(removed)[["id", "from_line", "kept_line"]].to_numpy().tolist() == [[2, 3, 2]]
