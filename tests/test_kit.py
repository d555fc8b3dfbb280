"""The lesson kit, and the state in which lessons are saved."""

import json
import re
import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
from plant_mistakes import planted
from scipy import stats
from student import opened, shown

from dedup_lib.course import Diff, check, claim, interval, notebooks, rng_for
from dedup_lib.course.binding import rebound_names
from dedup_lib.course.claims import ClaimFailed
from dedup_lib.course.listing import source_of
from dedup_lib.course.sliders import HOW_TO_REVIVE


@pytest.mark.parametrize("path", notebooks.lessons(), ids=lambda path: path.stem)
def test_a_lesson_is_saved_from_a_clean_run(path):
    lesson = nbformat.read(path, as_version=4)
    code = [cell for cell in lesson.cells if cell.cell_type == "code"]
    outputs = [output for cell in code for output in cell.outputs]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [
        output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"
    ]
    assert notebooks.WIDGET_VIEW not in json.dumps(outputs)
    assert all(
        output.metadata["image/png"]["alt"] for output in outputs if "image/png" in output.get("data", {})
    )
    stubs = [cell for cell in code if re.search(r"^check\(", cell.source, re.MULTILINE)]
    assert len(stubs) == sum("<summary>Solution" in cell.source for cell in lesson.cells) >= 4
    assert all(cell.outputs[-1].text.endswith("Not attempted yet.\n") for cell in stubs)


@pytest.mark.parametrize("path", notebooks.lessons(), ids=lambda path: path.stem)
def test_no_name_that_a_function_or_another_cell_reads_is_bound_in_two_cells(path):
    cells = enumerate(nbformat.read(path, as_version=4).cells)
    assert rebound_names({at: cell.source for at, cell in cells if cell.cell_type == "code"}) == {}


@pytest.mark.parametrize("path", notebooks.lessons(), ids=lambda path: path.stem)
def test_the_mistake_that_a_claim_names_can_be_planted(path):
    cells = nbformat.read(path, as_version=4).cells
    sources = {at: cell.source for at, cell in enumerate(cells) if cell.cell_type == "code"}
    for at in sources:
        made = [
            output.metadata.claim for output in cells[at].outputs if "claim" in output.get("metadata", {})
        ]
        mistakes = cells[at].metadata.get("mistakes", {})
        assert {record.guards for record in made} - {""} == set(mistakes)
        for edits in mistakes.values():
            assert at in planted(sources, edits, at)  # which raises unless each edit fits one place


@pytest.mark.parametrize(
    ("sources", "rebound"),
    [
        (["n = 1", "n = 2", "print(n)"], {"n": [0, 1]}),
        (["n = 1\ndef f(): return [n for _ in 'a']", "for n in 'ab': pass"], {"n": [0, 1]}),
        (["n = 1", "n += 1"], {"n": [0, 1]}),
        (["n = 1\nprint([n for _ in 'a'])", "n = 2\ndef f(n): return n"], {}),
    ],
)
def test_rebound_names_are_found(sources, rebound):
    assert rebound_names(dict(enumerate(sources))) == rebound


def test_errors_of_sliders_claims_and_answers_are_explained_in_the_notebook(tmp_path):
    sources = [
        "from dedup_lib.course import check, claim, figure, slider\n"
        "def draw(x):\n"
        "    with figure(f'x = {x}', alt='A dot.') as ax:\n"
        "        ax.plot([1 / x])\n"
        "slider(draw, x=([0, 1, 2], 1))",
        "def f(x):\n    y = x\n    return y / 0\ncheck(f, [((2,), 4)], 'Double it.')",
        "claim('One is two', 1, 2, source='a guess')",
    ]
    cells = [nbformat.v4.new_code_cell(source, metadata={"tags": ["raises-exception"]}) for source in sources]
    with opened(nbformat.v4.new_notebook(cells=cells), tmp_path) as student:
        slid = student.run(0)
        assert student.move(0, 0, 0).y.tolist() == [1]
        assert "raised ZeroDivisionError at line 4 of draw" in shown(slid)
        assert student.move(0, 0, 2).y.tolist() == [0.5]
        assert shown(slid).endswith(HOW_TO_REVIVE)
        assert "at line 3: return y / 0" in shown(student.run(1))
        advice = "\n".join(student.run(2).outputs[-1].traceback)
        assert "Undo the edit" in advice and "Run All Above" in advice and "claims.py" not in advice


def test_an_experiments_generator_depends_only_on_its_name():
    assert rng_for("a").random() == rng_for("a").random() != rng_for("b").random()


def test_source_is_shown_without_its_docstring():
    class Example:
        def double(self, x):
            """Twice x.

            Exactly.
            """
            return 2 * x  # a comment stays

    assert source_of(Example.double) == "def double(self, x):\n    return 2 * x  # a comment stays"


def test_nbval_notices_a_changed_number_and_changed_plot_data(tmp_path):
    plot = "with figure('Title', alt='A line.') as ax:\n    ax.plot([1, 2, 3])"
    sources = ["from dedup_lib.course import figure", "6 * 7", plot, plot]
    lesson = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])
    notebooks.execute(lesson, tmp_path)
    lesson.cells[1].source, lesson.cells[2].source = "6 * 8", plot.replace("3]", "3.01]")
    nbformat.write(lesson, tmp_path / "lesson.ipynb")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-q", "lesson.ipynb"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).stdout.startswith(b".FF.")


@pytest.mark.parametrize(
    "false_claim",
    [
        lambda: claim("", 1, 2, source=""),
        lambda: claim("", pd.Series([1, 2]), [1, 3], source=""),
        lambda: claim("", np.arange(3), np.arange(4), source=""),
        lambda: claim("", [1.0, 1.2], 1, tolerance=0.1, source=""),
        lambda: claim("", np.nan, 1, tolerance=9, source=""),
        lambda: claim.at_least("", [3, 1], 2, source=""),
        lambda: claim.at_most("", [], 2, source=""),
        lambda: claim.rate("", [500, 400], 1000, 0.5, source=""),
        lambda: claim.rate("", 600, 1000, 0.5, source="", side="at most"),
        lambda: claim.mean("", np.arange(1000), 400, source=""),
    ],
)
def test_a_false_claim_raises(false_claim):
    with pytest.raises(ClaimFailed):
        false_claim()


def test_wilson_interval_equals_scipys():
    for hits in (0, 3, 20):
        assert interval(hits, 20) == pytest.approx(
            tuple(stats.binomtest(hits, 20).proportion_ci(method="wilson"))
        )


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (lambda x: ..., "Not attempted yet."),
        (lambda x: 2 * x, "Right."),
        (lambda x: x, "Not yet: <lambda>(2)\n  gave      2\n  expected  4\n"),
        (lambda x: None, "Not yet: <lambda>(2)\n  gave None. Is a `return` missing?"),
        (lambda x: 1 / 0, "Not yet: <lambda>(2)\n  raised ZeroDivisionError"),
        (lambda x: np.arange(3), "Not yet: <lambda>(2)\n  gave      [0, 1, 2]"),
        (lambda x: np.nan, "Not yet"),
        (lambda x: "4", "Not yet"),
    ],
)
def test_check_never_raises(answer, verdict, capsys):
    check(answer, [((2,), 4)], "Double it.")
    assert capsys.readouterr().out.startswith(verdict)


@pytest.mark.parametrize("kind", [list, tuple, iter, np.array, pd.Series, pd.Index, np.float32])
@pytest.mark.parametrize("expected", [[3, 1], {1, 3}])
def test_a_right_answer_may_be_of_any_reasonable_type(kind, expected, capsys):
    for answer in ([3, 1], [3, 2], [3, 1, 1]):
        check(lambda answer=answer: kind(answer), [((), expected)], "")
    assert re.findall("^Right|^Not yet", capsys.readouterr().out, re.M) == ["Right", "Not yet", "Not yet"]


def test_a_failing_input_is_shown_as_it_was_before_the_answer_changed_it(capsys):
    check(lambda items: items.pop(), [(([1, 2],), 1)], "")
    assert "<lambda>([1, 2])" in capsys.readouterr().out


def test_markup_in_a_diff_stays_text():
    html = Diff("<script>alert(1)</script> costs $5 or $6", "<img src=x onerror=alert(1)>").html()
    assert set(re.findall(r"<(\w+)", html)) == {"p", "del", "ins", "span"}


def test_a_diff_of_books_reaches_a_late_change():
    book = " ".join(f"word{number}" for number in range(100_000))
    assert repr(Diff(book + " one", book + " two", context=1)) == "word0 … word99999 [-one-]{+two+}"
