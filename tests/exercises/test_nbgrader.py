"""Releases and grades the sheets with nbgrader, as one assignment since it is slow to start."""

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
    folder = course / "submitted" / student / "sheets"
    folder.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, folder / handout.name)


@pytest.fixture(scope="module")
def course(request, tmp_path_factory):
    """A graded course. It holds only the sheets whose tests are selected, so `-k` saves time."""
    pytest.importorskip("nbgrader.api")
    items = [item for item in request.session.items if item.path == request.path]
    sheets = [item.callspec.params["sheet"] for item in items]
    course = tmp_path_factory.mktemp("course")
    (course / "source" / "sheets").mkdir(parents=True)
    for sheet in sheets:
        shutil.copy(sheet, course / "source" / "sheets")
    nbgrader(course, "generate_assignment", "sheets")

    for sheet in sheets:
        release, exercises = course / "release" / "sheets" / sheet.name, list(exercises_in(sheet))
        right = {exercise.name: exercise.solution for exercise in exercises}
        hand_in(course, "blank", release, {})
        hand_in(course, "solved", students_copy(sheet), right)
        if sheet == sheets[0]:  # each costs a kernel, and test_sheets tries every wrong answer
            wrong = {exercise.name: next(exercise.wrong_answers())[0] for exercise in exercises[1:]}
            hand_in(course, "first_right", release, right | wrong)
    nbgrader(course, "autograde", "sheets")
    return course


@pytest.mark.slow
@pytest.mark.parametrize("sheet", SOLUTIONS, ids=lambda sheet: sheet.stem)
def test_only_right_answers_earn_marks(sheet, course):
    from nbgrader.api import Gradebook

    release = course / "release" / "sheets" / sheet.name
    theirs, ours = (nbformat.read(path, 4).cells for path in (release, students_copy(sheet)))
    assert [cell.source for cell in theirs] == [cell.source for cell in ours]

    cells = [(f"{exercise.name}-check", sheet.stem, "sheets") for exercise in exercises_in(sheet)]
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        points = [book.find_grade_cell(*cell).max_score for cell in cells]
        none = [0] * len(points)
        expected = {"blank": none, "solved": points}
        if (course / "submitted" / "first_right" / "sheets" / sheet.name).exists():
            expected["first_right"] = [points[0], *none[1:]]
        marks = {
            who: [book.find_grade(*cell, who).auto_score for cell in cells] for who in expected
        }
    assert min(points) > 0
    assert marks == expected
