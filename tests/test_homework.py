"""`dedup homework`, with real nbgrader from release to a CSV of marks."""

import csv
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat
import pytest
from nbgrader.nbgraderformat import MetadataValidator

from dedup_lib.app.cli import main
from dedup_lib.course.cases import on_sets, other_cases
from dedup_lib.course.commands.homework import assignment
from dedup_lib.course.notebooks import is_solution, lessons, model_answer, read

NAME = "04_jaccard_and_minhash"


def nbgrader(*words):
    done = subprocess.run([sys.executable, "-m", "nbgrader", *words], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr


def submit(student, answers):
    notebook = read(Path("release", NAME, f"{NAME}.ipynb"))
    for number, answer in answers.items():
        (cell,) = (cell for cell in notebook.cells if cell.id == f"exercise-{number}-answer")
        cell.source = answer
    Path("submitted", student, NAME).mkdir(parents=True)
    nbformat.write(notebook, Path("submitted", student, NAME, f"{NAME}.ipynb"))


def test_a_right_a_partly_right_and_a_blank_submission_get_their_marks(tmp_path, monkeypatch):
    assert main(["homework", str(tmp_path), "4"]) == 0
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)  # nbgrader runs alembic
    nbgrader("generate_assignment", NAME)
    released = Path("release", NAME, f"{NAME}.ipynb").read_text("utf-8")
    assert "np.ceil(0.25" not in released and "with other_cases" not in released

    solutions = [cell for cell in read(lessons()[4]).cells if is_solution(cell)]
    right = {n: model_answer(c.source) for n, c in enumerate(solutions, 1)}
    learnt_by_heart = f"hashes_needed = lambda *seen: {dict(on_sets.hashes_needed())}.get(seen, 0)"
    noisy = (
        f"import sys\n{right[3]}\nquiet = union_signature\n"
        "def union_signature(a, b):\n    print('a warning', file=sys.stderr)\n    return quiet(a, b)"
    )
    submit("right", right)
    submit(
        "partly", {1: right[1], 2: learnt_by_heart, 3: noisy, 4: "def my_minhash(:", 5: "estimate_size = len"}
    )
    submit("blank", {})
    nbgrader("autograde", NAME)
    nbgrader("export")
    with Path("grades.csv").open(encoding="utf-8") as file:
        marks = {row["student_id"]: (row["score"], row["max_score"]) for row in csv.DictReader(file)}
    assert marks == {"right": ("9.0", "9.0"), "partly": ("3.0", "9.0"), "blank": ("0.0", "9.0")}


@pytest.mark.parametrize("lesson", lessons(), ids=lambda path: path.stem)
def test_every_exercise_has_points_and_a_hidden_test(lesson):
    notebook = assignment(lesson)
    MetadataValidator().validate_nb(notebook)
    tests = [cell for cell in notebook.cells if "BEGIN HIDDEN TESTS" in cell.source]
    assert len(tests) == sum(map(is_solution, read(lesson).cells))
    assert {cell.metadata.nbgrader.points for cell in tests} == {1, 2, 3}


def test_other_cases_are_other_and_only_inside_the_block():
    usual = list(on_sets.hashes_needed())
    with other_cases(10**6):
        assert len({*on_sets.hashes_needed()} - {*usual}) > 45
    assert list(on_sets.hashes_needed()) == usual


def test_a_second_run_keeps_the_teachers_edits(tmp_path):
    assert main(["homework", str(tmp_path), "4"]) == 0
    edited = tmp_path / "source" / NAME / f"{NAME}.ipynb"
    edited.write_text("mine", "utf-8")
    assert main(["homework", str(tmp_path), "4", "5"]) == 0
    assert edited.read_text("utf-8") == "mine" and len(list(tmp_path.glob("source/*/*.ipynb"))) == 2
