"""`dedup homework`: the exercises as the source of an nbgrader course. nbgrader releases and marks them."""

import argparse
import re
import textwrap
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.nbgraderformat import SCHEMA_VERSION

from dedup_lib.course.binding import needed_for, reads
from dedup_lib.course.commands import chosen_lessons, folder_in_use
from dedup_lib.course.commands.handout import is_handout, title_of, write_missing
from dedup_lib.course.notebooks import course_folder, is_solution, model_answer, read, tidy

POINTS = {"warm-up": 1, "medium": 2, "hard": 3}
POINTS_FOR_A_PROOF = 3
HIDDEN_SEED = 1_000_000
CONFIG = """c = get_config()
c.CourseDirectory.course_id = "dedup"
c.ClearSolutions.code_stub = {"python": "# Write your answer in place of the dots above."}
c.ExecutePreprocessor.timeout = 300  # seconds for a cell; the library compiles on its first use
"""
OPENING = """# Homework: {title}

The first cells bring back what the exercises need from the lesson. Copy anything else that you want into
your answer. The cell under each answer is silent when the answer is right. A function is marked on further
cases, so it must be right in general."""
TOOLS = "from dedup_lib.course.cases import other_cases\nfrom dedup_lib.course.exercises import require"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", type=Path, help="the folder of the nbgrader course")
    add("lessons", metavar="LESSON", nargs="*", default=[], help="a number, such as 04 (default: all)")


def run(arguments: argparse.Namespace) -> int:
    source = course_folder() if is_handout(folder_in_use()) else folder_in_use()
    files = {
        Path("source", lesson.stem, lesson.name): nbformat.writes(assignment(lesson)).encode() + b"\n"
        for lesson in chosen_lessons(arguments.lessons, source)
    }
    written, kept = write_missing(arguments.folder, {Path("nbgrader_config.py"): CONFIG.encode()} | files)
    for line in [*(f"Wrote {path}" for path in written), *(f"Kept your {path}" for path in kept)]:
        print(line)
    print(f"Next, in {arguments.folder}, run: nbgrader generate_assignment {next(iter(files)).stem}")
    print("The solutions are public: anyone who installs the course can read them.")
    return 0


def assignment(lesson: Path) -> Any:
    """A lesson's exercises, after as much of its code as they need."""
    cells = read(lesson).cells
    solutions = [at for at, cell in enumerate(cells) if is_solution(cell)]
    if not solutions:
        raise ValueError(f"{lesson} has no exercises with solutions")
    exercises, wanted = [], set()
    for number, at in enumerate(solutions, 1):
        question, stub, solution = cells[at - 2 : at + 1]
        exercises += _exercise(f"exercise-{number}", question.source, stub.source, solution.source)
        for code in [
            stub.source,
            model_answer(solution.source),
            *solution.metadata.get("answers", {}).get("right", []),
        ]:
            wanted |= reads(code)
        wanted |= set(re.findall(r"`(\w+)[`(.]", question.source))
    taught = {
        at: cell.source for at, cell in enumerate(cells[: solutions[0] - 1]) if cell.cell_type == "code"
    }
    set_up = [TOOLS, *(taught[at] for at in sorted({min(taught), *needed_for(wanted, taught)}))]
    opening = [
        _cell("markdown", "opening", OPENING.format(title=title_of(lesson))),
        *(_cell("code", f"set-up-{number}", code) for number, code in enumerate(set_up, 1)),
    ]
    notebook = nbformat.v4.new_notebook(cells=opening + exercises)
    tidy(notebook)
    return nbformat.from_dict(notebook)


def _exercise(name: str, question: str, stub: str, solution: str) -> list[Any]:
    question = question[question.rfind("### ") :]
    heading = question.partition("\n")[0]
    points = next((points for level, points in POINTS.items() if level in heading), POINTS["medium"])
    start, check = re.split(r"^check(?=\()", stub, maxsplit=1, flags=re.MULTILINE)
    test = f"require{check}"
    hidden = f"with other_cases({HIDDEN_SEED}):\n{textwrap.indent(test, '    ')}"
    cells = [
        _cell("markdown", f"{name}-question", re.sub(r"\[([^]]+)\]\((?!http)[^ )]+\)", r"\1", question)),
        _cell(
            "code",
            f"{name}-answer",
            f"{start.rstrip()}\n\n{_between('SOLUTION', model_answer(solution))}",
            solution=True,
        ),
        _cell("code", f"{name}-test", f"{test}\n{_between('HIDDEN TESTS', hidden)}", points=points),
    ]
    if "prove" in heading.lower():  # the teacher marks this
        proof = re.sub(r"```python.*?```|</?details>|<summary>.*?</summary>", "", solution, flags=re.DOTALL)
        cells.insert(
            1, _cell("markdown", f"{name}-proof", proof.strip(), solution=True, points=POINTS_FOR_A_PROOF)
        )
    return cells


def _between(marker: str, code: str) -> str:
    return f"### BEGIN {marker}\n{code}\n### END {marker}"


def _cell(kind: str, name: str, source: str, *, solution: bool = False, points: int = 0) -> Any:
    marks = {
        "grade_id": name,
        "solution": solution,
        "locked": not solution,
        "grade": points > 0,
        "task": False,
    }
    marks |= {"schema_version": SCHEMA_VERSION} | ({"points": points} if points else {})
    new = nbformat.v4.new_code_cell if kind == "code" else nbformat.v4.new_markdown_cell
    return new(source, id=name, metadata={"nbgrader": marks})
