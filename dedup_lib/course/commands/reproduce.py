"""`dedup reproduce`: execute the lessons afresh, and write out every claim and every figure with its data."""

import argparse
import base64
import json
import platform
import shutil
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd
from nbclient.exceptions import DeadKernelError
from tqdm import tqdm

from dedup_lib._engine.arguments import whole_number
from dedup_lib.course.commands import chosen_lessons, folder_in_use
from dedup_lib.course.commands.handout import is_handout
from dedup_lib.course.notebooks import NEEDS_PROGRAM, execute, read, tidy

COLUMNS = ["lesson", "claim", "source", "expected", "measured", "tolerance", "verdict", "guards"]
KEEP_GOING = "raises-exception"  # the tag with which nbclient runs on past a cell's error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("out", metavar="OUT", type=Path, help="a new or empty folder for the results")
    add("lessons", metavar="LESSON", nargs="*", default=[], help="a number, such as 04 (default: all)")
    add("--seed", metavar="N", type=int, default=0, help="the seed of all randomness (default: 0)")
    add("--full", action="store_true", help="run ten times the trials")


def run(arguments: argparse.Namespace) -> int:
    out, chosen = arguments.out, chosen_lessons(arguments.lessons)
    seed, scale = whole_number("--seed", arguments.seed, 0, 2**31 - 1), 10 if arguments.full else 1
    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise ValueError(f"{out} is not empty; name a new folder, so that two runs are not mixed")

    claims: list[dict[str, str]] = []
    outcomes = {lesson.stem: "not run" for lesson in chosen}
    progress = tqdm(chosen, bar_format="{desc:<28}{bar} {n}/{total} [{elapsed}]")
    for lesson in progress:
        progress.set_description_str(lesson.stem)
        if (program := NEEDS_PROGRAM.get(lesson.name)) and not shutil.which(program):
            outcomes[lesson.stem] = f"skipped: {program} is not installed"
        else:
            found, faults = reproduce(lesson, out / lesson.stem, seed, scale)
            claims += found
            outcomes[lesson.stem] = "FAILED: " + "; ".join(faults) if faults else f"{len(found)} claims hold"
        progress.write(f"{lesson.stem}: {outcomes[lesson.stem]}")
        # Written after each lesson, so that an interrupted run keeps what it has.
        pd.DataFrame(claims, columns=COLUMNS).to_csv(out / "claims.csv", index=False, lineterminator="\n")
        record = {"seed": seed, "scale": scale, "lessons": outcomes} | _versions()
        (out / "versions.json").write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")

    skipped, failed = (
        [n for n in outcomes if outcomes[n].startswith(word)] for word in ("skipped", "FAILED")
    )
    holding = sum(claim["verdict"] == "holds" for claim in claims)
    print(f"{holding} of {len(claims)} claims hold with seed {seed}. The results are in {out}.")
    for label, names in [("Skipped", skipped), ("Failed", failed)]:
        if names:
            print(f"{label}: {', '.join(names)}")
    return 1 if failed or len(skipped) == len(chosen) else 0


def reproduce(lesson: Path, folder: Path, seed: int, scale: int) -> tuple[list[dict[str, str]], list[str]]:
    """Execute a lesson and write its results into `folder`. Returns its claims, and whatever went wrong."""
    notebook, faults = read(lesson, solutions=not is_handout(folder_in_use())), []
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    may_raise = [KEEP_GOING in cell.metadata.get("tags", []) for cell in code]
    for cell in code:
        cell.outputs = []  # a saved result must never pass for a new one
        cell.metadata["tags"] = sorted({*cell.metadata.get("tags", []), KEEP_GOING})
    folder.mkdir()
    try:  # in the folder of results, since a lesson may write files beside itself
        execute(notebook, folder, DEDUP_SEED=str(seed), DEDUP_SCALE=str(scale), DEDUP_FIGURE_DATA="1")
    except DeadKernelError:
        faults.append("its kernel died")
    for cell, is_expected in zip(code, may_raise, strict=True):
        if not is_expected:
            cell.metadata["tags"].remove(KEEP_GOING)
            faults += [f"{out.ename}: {out.evalue}" for out in cell.outputs if out.output_type == "error"]

    outputs = [output for cell in code for output in cell.outputs if "metadata" in output]
    _write_figures([output for output in outputs if "figure" in output.metadata], folder)
    tidy(notebook)
    nbformat.write(nbformat.from_dict(notebook), folder / lesson.name)
    claims = [{"lesson": lesson.stem, **out.metadata["claim"]} for out in outputs if "claim" in out.metadata]
    return claims, faults


def _write_figures(figures: list[Any], folder: Path) -> None:
    for number, output in enumerate(figures, 1):
        path, data = folder / f"figure-{number:02}.png", output.metadata.pop("figure")["csv"]
        path.write_bytes(base64.b64decode(output.data["image/png"]))
        path.with_suffix(".csv").write_text(data, encoding="utf-8", newline="\n")


def _versions() -> dict[str, Any]:
    packages = dict(sorted((package.name.lower(), package.version) for package in distributions()))
    return {"python": platform.python_version(), "platform": platform.platform(), "packages": packages}
