"""Releases and grades each sheet with nbgrader itself."""

import os
import shutil
import subprocess
import sys
import sysconfig

import nbformat
import pytest

from tests.exercises.sheets import ROOT, SOLUTIONS, exercises_in, students_copy


def nbgrader(course, *arguments):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])  # it runs alembic
    done = subprocess.run(
        [sys.executable, "-m", "nbgrader", *arguments],
        cwd=course,
        env=os.environ | {"PATH": path, "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


def hand_in(course, student, handout, answers):
    notebook = nbformat.read(handout, as_version=4)
    for cell in notebook.cells:
        cell.source = answers.get(cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source)
    folder = course / "submitted" / student / "sheet"
    folder.mkdir(parents=True)
    nbformat.write(notebook, folder / handout.name)


@pytest.mark.slow
@pytest.mark.parametrize("sheet", SOLUTIONS, ids=lambda sheet: sheet.stem)
def test_only_right_answers_earn_marks(sheet, tmp_path):
    api = pytest.importorskip("nbgrader.api")
    (tmp_path / "source" / "sheet").mkdir(parents=True)
    shutil.copy(sheet, tmp_path / "source" / "sheet")
    nbgrader(tmp_path, "generate_assignment", "sheet")

    release = tmp_path / "release" / "sheet" / sheet.name
    theirs, ours = (nbformat.read(path, 4).cells for path in (release, students_copy(sheet)))
    assert [cell.source for cell in theirs] == [cell.source for cell in ours]

    exercises = list(exercises_in(sheet))
    right = {exercise.name: exercise.solution for exercise in exercises}
    wrong = {exercise.name: next(exercise.wrong_answers())[0] for exercise in exercises[1:]}
    hand_in(tmp_path, "blank", release, {})
    hand_in(tmp_path, "solved", release, right)
    hand_in(tmp_path, "first_right", students_copy(sheet), right | wrong)
    nbgrader(tmp_path, "autograde", "sheet")

    with api.Gradebook(f"sqlite:///{tmp_path / 'gradebook.db'}") as book:
        points = [book.find_grade_cell(f"{n}-check", sheet.stem, "sheet").max_score for n in right]
        marks = {
            who: [book.find_grade(f"{n}-check", sheet.stem, "sheet", who).score for n in right]
            for who in ("blank", "solved", "first_right")
        }
    none = [0] * len(points)
    assert min(points) > 0
    assert marks == {"blank": none, "solved": points, "first_right": [points[0], *none[1:]]}
