"""`dedup clean` beside a script that does the same job with gaoya, each as a whole process.

The files are JSON Lines of about 1 KB a document. DEDUP_BENCH_SIZES=100,10000 chooses other sizes.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import OURS, Result

SIZES = [int(size) for size in os.environ.get("DEDUP_BENCH_SIZES", "100,10000,1000000").split(",")]
DEDUP = [sys.executable, "-m", "dedup_lib.app.cli"]

# orjson, bulk calls on every core, the same bands and keep rule, and lines copied without re-encoding.
# It trusts MinHash's estimate, since gaoya has no exact check.
GAOYA_SCRIPT = """
import sys, orjson
from gaoya.minhash import MinHashStringIndex

with open(sys.argv[1], "rb") as file:
    lines = file.readlines()
texts = [row["title"] + "\\n" + row["text"] for row in map(orjson.loads, lines)]
index = MinHashStringIndex(
    32, 0.8, 21, 6, analyzer="word", lowercase=True, ngram_range=(3, 3), id_container="smallvec"
)
index.par_bulk_insert_docs(list(range(len(texts))), texts)
keep = []
for row, matches in enumerate(index.par_bulk_query(texts)):
    keep.append(not any(other < row and keep[other] for other in matches))
with open(sys.argv[2], "wb") as file:
    file.writelines(line for line, is_kept in zip(lines, keep) if is_kept)
"""

# The least that any program on numba must do.
ONE_KERNEL = """
import numba, numpy

@numba.njit(cache=True)
def first(values):
    return values[0]

first(numpy.zeros(1))
"""

# A child's peak memory starts from its parent's, so a small process launches each contender.
MEASURE = """
import subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
seconds, peak = time.perf_counter() - start, 0
if sys.platform != "win32":
    import resource
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(seconds, peak)
"""


def write_corpus(path: Path, count: int) -> set[int]:
    """Write documents of Zipf-distributed words, a tenth of them edited copies. Give the ids that must go."""
    random = np.random.default_rng(0)
    letters = np.array(list("etaoinshrdlucmfwypvbgk"))
    vocabulary = ["".join(random.choice(letters, 2 + len(str(rank)) + rank % 3)) for rank in range(50_000)]
    words = np.array(vocabulary, object)
    weights = np.cumsum(1 / np.arange(1, len(words) + 1))
    copies = set()
    with path.open("w", encoding="utf-8") as file:
        for first in range(0, count, 10_000):
            size = min(10_000, count - first)
            drawn = words[weights.searchsorted(random.random((size, 200)) * weights[-1])]
            rows = [row[: random.integers(90, 200)].tolist() for row in drawn]
            for at in range(9, size, 10):
                original = rows[random.integers(at // 10 + 1) * 10 + at // 10 % 9]
                rows[at] = original.copy()
                for place in random.integers(len(original), size=random.integers(3)):
                    rows[at][place] = "edited"  # at most 2 words of 90, so the similarity is above 0.87
                copies.add(first + at)
            for at, row in enumerate(rows, first):
                sentences = (" ".join(row[i : i + 16]).capitalize() for i in range(6, len(row), 16))
                text = ". ".join(sentences).replace(". ", ".”\n", at % 3)
                record = {"id": at, "title": " ".join(row[:6]).title(), "text": text}
                file.write(json.dumps(record, ensure_ascii=False) + "\n")
    return copies


def measure(command: list[str | Path], output: Path, budget: float = 4.0) -> tuple[float, int]:
    """The least time of two runs, or as many as fit in the budget, and that run's peak memory in bytes."""
    runs, start = [], time.perf_counter()
    while len(runs) < 2 or (time.perf_counter() - start < budget and len(runs) < 10):
        output.unlink(missing_ok=True)
        if hasattr(os, "sync"):
            os.sync()  # or the disk would still be busy with the previous file
        seconds, peak = subprocess.check_output([sys.executable, "-c", MEASURE, *command]).split()
        runs.append((float(seconds), int(peak)))
    return min(runs)


def in_other_formats(source: Path, job: str) -> Iterator[Result]:
    table = pd.read_json(source, lines=True, engine="pyarrow", dtype_backend="pyarrow")
    for name, save, read in [
        ("CSV", table.to_csv, pd.read_csv),
        ("Parquet", table.to_parquet, pd.read_parquet),
    ]:
        copy, kept = (source.with_name(f"{stem}.{name.lower()}") for stem in ("input", "kept"))
        save(copy, index=False)
        seconds, peak = measure([*DEDUP, "clean", copy, "-o", kept], kept)
        note = f"removed {len(table) - len(read(kept)):,}; peak {peak / 1e6:,.0f} MB"
        yield Result(f"{job}, as {name}", OURS, seconds, note)


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as scratch:
        source, kept = Path(scratch, "input.jsonl"), Path(scratch, "kept.jsonl")
        # As after an install: Python's bytecode and numba's kernels are on disk for both contenders.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        write_corpus(source, 1000)
        measure([*DEDUP, "clean", source, "-o", kept], kept, budget=0)
        yield Result("`dedup --help`", OURS, measure([*DEDUP, "--help"], kept)[0])
        (script := Path(scratch, "one_kernel.py")).write_text(ONE_KERNEL, "utf-8")
        yield Result(
            "Import numba and load one cached kernel", OURS, measure([sys.executable, script], kept)[0]
        )
        contenders = {
            OURS: [*DEDUP, "clean", source, "-o", kept],
            "gaoya script": [sys.executable, "-c", GAOYA_SCRIPT, source, kept],
        }
        for count in SIZES:
            copies, size = write_corpus(source, count), source.stat().st_size
            job = f"`dedup clean`, {count:,} documents ({size / 1e6:,.1f} MB)"
            for contender, command in contenders.items():
                seconds, peak = measure(command, kept)
                with kept.open("rb") as lines:
                    gone = set(range(count)) - {int(line[7 : line.index(b",")]) for line in lines}
                note = f"removed {len(gone & copies):,} of {len(copies):,} copies"
                note += f" and {len(gone - copies):,} others"
                if peak:
                    note += f"; peak {peak / 1e6:,.0f} MB" + f", {peak / size:.1f} × the file" * (size > 1e8)
                yield Result(job, contender, seconds, note)
        yield from in_other_formats(source, f"The same {SIZES[-1]:,}")
