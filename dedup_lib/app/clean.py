"""`dedup clean`: its options. The work is in pipeline.py, which is too slow to import for `--help`."""

import argparse
import re
from itertools import chain
from pathlib import Path
from time import perf_counter
from typing import Any

from dedup_lib.app.wording import counted, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Example: dedup clean data/sample.csv -o kept.csv --report review.html"
    parser.add_argument(
        "inputs",
        nargs="*",
        type=Path,
        metavar="INPUT",
        help=".csv, .tsv, .json, .jsonl, .txt (gzipped or not), .parquet, .xlsx, or a folder of text or HTML",
    )

    add = parser.add_argument_group("what to write (without these, it only counts)").add_argument
    add("-o", "--output", type=Path, metavar="KEPT", help="the kept rows, in the format of the name's ending")
    add("--removed", type=Path, metavar="FILE", help="each removed row, what it matched and how closely")
    add("--report", type=Path, metavar="FILE.html", help="a page for deciding whether to trust the result")

    add = parser.add_argument_group("what to read").add_argument
    add(
        "--text",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column to compare, or a.b inside one; repeat it for several, or for each input's own name "
        "(default: the evident text)",
    )
    add("--id", metavar="COLUMN", help="the column that names a row in --removed and --report (default: id)")
    files: dict[str, Any] = {"action": "append", "nargs": "+", "default": [], "type": Path, "metavar": "FILE"}
    add(
        "--against", **files, help="documents that are kept already: rows that are copies of them are removed"
    )
    add(
        "--containing",
        **files,
        help="short documents, such as test questions: rows that hold one are removed",
    )
    add("--encoding", metavar="E", help="the inputs' encoding, such as gbk (default: detected)")
    add("--sheet", metavar="NAME", help="the sheet of a workbook (default: the evident one)")

    add = parser.add_argument_group("what counts as a copy").add_argument
    add(
        "--threshold",
        type=float,
        default=0.8,
        metavar="T",
        help="the least Jaccard similarity (default: 0.8)",
    )
    add(
        "--same",
        action="append",
        metavar="COLUMN",
        help="rows with different values in this column are never copies; repeat it for several "
        '(default: DOI, PMID and Year; "" for none)',
    )
    add(
        "--unit",
        type=str.lower,
        choices=["word", "character"],
        default="word",
        help="of shingles (default: word)",
    )
    add(
        "--shingle-size", type=int, metavar="N", help="units in a shingle (default: 3 words, or 5 characters)"
    )
    add(
        "--method",
        type=str.lower,
        choices=["minhash", "exact", "imatch"],
        default="minhash",
        help="how candidates are found; all are then checked exactly (default: minhash)",
    )
    add("--max-group-size", type=int, metavar="N", help="a group of this many documents takes no more")

    add = parser.add_argument_group("when the data is larger than memory").add_argument
    add("--scheduler", metavar="ADDRESS|local", help="run on a Dask cluster (Parquet and JSON Lines only)")


def run(arguments: argparse.Namespace) -> int:
    started = perf_counter()
    from dedup_lib.app.formats.source import Hints
    from dedup_lib.app.job import Job
    from dedup_lib.app.pipeline import clean
    from dedup_lib.dedup import Settings

    names = ("threshold", "method", "shingle_size", "unit", "max_group_size")
    try:
        settings = Settings(**{name: getattr(arguments, name) for name in names})
    except ValueError as error:
        raise ValueError(re.sub(r"^\w+", lambda name: "--" + name[0].replace("_", "-"), str(error))) from None
    others = list(filter(None, [*(arguments.same or ()), arguments.id]))
    job = Job(
        arguments.inputs or _last_name(arguments.against + arguments.containing),
        [*chain(*arguments.against)],
        [*chain(*arguments.containing)],
        kept=arguments.output,
        removed=arguments.removed,
        report=arguments.report,
        hints=Hints(arguments.text, arguments.encoding, arguments.sheet, other_columns=others),
        same=arguments.same,
        id=arguments.id,
        settings=settings,
        scheduler=arguments.scheduler,
    )
    lines, totals = clean(job)
    print(printable("\n".join(lines)))
    print(
        f"{counted(totals['documents'], 'document')}, {counted(totals['groups'], 'group')} of copies, "
        f"{totals['removed']:,} removed, {totals['kept']:,} kept; took {perf_counter() - started:.1f} s"
    )
    if not (job.kept or job.removed or job.report):
        print("Nothing was written. Add -o FILE to write the kept rows, or --report FILE.html to review.")
    return 0


def _last_name(groups: list[list[Path]]) -> list[Path]:
    """In `--against seen.csv new.csv`, the second name can only be the input."""
    if not groups:
        raise ValueError("name a file or folder to clean")
    longer = [names for names in groups if len(names) > 1]
    if list(map(len, longer)) != [2]:
        raise ValueError(
            "name the inputs first: every name after --against or --containing belongs to that option"
        )
    return [longer[0].pop()]
