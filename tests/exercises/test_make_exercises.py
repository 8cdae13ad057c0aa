import runpy
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests.exercises.sheets import ROOT

HEADING = "## 1. Double (core)"
ANSWER = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
CHECK = 'check("42.double", double)'


@pytest.fixture
def make(tmp_path, monkeypatch):
    def run(heading, *code, folder="solutions"):
        path = tmp_path / folder / "42_doubling.ipynb"
        path.parent.mkdir()
        cells = [new_markdown_cell(heading), *(new_code_cell(c, execution_count=1) for c in code)]
        nbformat.write(new_notebook(cells=cells), path)
        monkeypatch.setattr(sys, "argv", ["make_exercises.py", str(path)])
        return runpy.run_path(str(ROOT / "tools" / "make_exercises.py"))["main"]()

    return run


def test_a_plain_notebook_becomes_a_gradable_pair(make, tmp_path):
    assert make(HEADING, ANSWER, CHECK) == 0
    copy, solution = (nbformat.read(path, 4).cells for path in sorted(tmp_path.glob("*/*.ipynb")))
    assert solution[1].source == ANSWER and solution[1].execution_count is None
    assert copy[1].source == "def double(x):\n    # YOUR CODE HERE\n    raise NotImplementedError()"
    assert copy[2].metadata == solution[2].metadata and copy[2].metadata.nbgrader.points == 2


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["## 1. Double", ANSWER, CHECK], "needs a heading"),
        ([HEADING, ANSWER], "needs a cell"),
        ([HEADING, ANSWER.replace("END", "FIN"), CHECK], "paired"),
        ([HEADING, ANSWER, ANSWER, CHECK], "one code cell"),
        ([HEADING, ANSWER, CHECK.replace("42", "41")], "sheet 42"),
    ],
)
def test_a_malformed_sheet_makes_no_copy(make, tmp_path, capsys, cells, words):
    assert make(*cells) == 1
    assert words in capsys.readouterr().err and not (tmp_path / "exercises").exists()


def test_a_students_copy_is_never_taken_for_a_solution(make, tmp_path):
    assert make(HEADING, ANSWER, CHECK, folder="exercises") == 1
    assert "2 * x" in (tmp_path / "exercises" / "42_doubling.ipynb").read_text()
