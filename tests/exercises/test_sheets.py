"""Every exercise of every sheet. nbval also runs each sheet, blank and solved, in a real kernel."""

import re
import runpy
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest

from rdtc_lib.exercises import assess, judges
from rdtc_lib.exercises.values import same
from tests.exercises.sheets import ROOT, SOLUTIONS, answers, exercises_in, students_copy

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # some answers divide by 0

EXERCISES = [exercise for sheet in SOLUTIONS for exercise in exercises_in(sheet)]
CODE = [exercise for exercise in EXERCISES if not exercise.choices]
each_sheet = pytest.mark.parametrize("sheet", SOLUTIONS, ids=lambda sheet: sheet.stem)
each_exercise = pytest.mark.parametrize("exercise", EXERCISES, ids=lambda exercise: exercise.id)
each_code_exercise = pytest.mark.parametrize("exercise", CODE, ids=lambda exercise: exercise.id)


@cache
def blank(sheet):
    """The names that the students' copy defines, once run to its end."""
    names = {"__name__": "__main__"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MPLBACKEND", "agg")
        for cell in nbformat.read(students_copy(sheet), as_version=4).cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
    return names


def answered(exercise, source):
    """The sheet with this one answer, so that no exercise can lean on another."""
    names = dict(blank(exercise.sheet))
    exec(source, names)
    return names


def verdict(exercise, source):
    return assess(exercise.id, answered(exercise, source)[exercise.name])


@each_sheet
def test_the_committed_files_are_what_the_tool_makes(sheet):
    files_for = runpy.run_path(str(ROOT / "tools" / "make_exercises.py"))["files_for"]
    for path, text in files_for(sheet).items():
        assert path.read_text(encoding="utf-8") == text, "Run python tools/make_exercises.py"


def test_no_students_copy_is_without_its_solution():
    copies = sorted((ROOT / "notebooks" / "exercises").glob("*.ipynb"))
    assert copies and copies == [students_copy(sheet) for sheet in SOLUTIONS]


@each_sheet
def test_a_sheet_and_its_checks_hold_the_same_exercises(sheet):
    assert [exercise.name for exercise in exercises_in(sheet)] == list(judges(sheet.name[:2]))


@each_sheet
def test_a_sheet_and_its_lesson_link_to_each_other(sheet):
    lesson = Path(sheet.parents[1], sheet.name).read_text(encoding="utf-8")
    assert f"](exercises/{sheet.name})" in lesson
    assert f"](../{sheet.name})" in sheet.read_text(encoding="utf-8")


@each_sheet
def test_the_experiments_bear_out_the_predictions(sheet):
    answers(sheet)["confirm"](SimpleNamespace(**blank(sheet)))


@each_exercise
def test_the_solution_passes(exercise):
    passed, message = verdict(exercise, exercise.solution)
    assert passed, message


@each_exercise
def test_only_the_solution_is_explained(exercise):
    assert "### BEGIN SOLUTION\n    # Why: " in exercise.solution
    assert "# Why:" not in students_copy(exercise.sheet).read_text(encoding="utf-8")


@each_exercise
def test_the_blank_is_not_attempted(exercise):
    passed, message = assess(exercise.id, blank(exercise.sheet)[exercise.name])
    assert not passed and "Not attempted" in message


@each_exercise
def test_each_wrong_answer_gets_the_hint_meant_for_it(exercise):
    hints = []
    for source, words in exercise.wrong_answers():
        passed, message = verdict(exercise, source)
        hints.append(message.partition("Hint:")[2])
        assert not passed and hints[-1] and words in hints[-1], f"{source}\n{message}"
    assert hints
    if exercise.choices:
        assert len(set(hints)) == len(hints) and "one of the letters" not in "".join(hints)


@each_code_exercise
def test_other_right_answers_pass_and_spoil_nothing(exercise):
    functions = answers(exercise.sheet)["RIGHT"][exercise.name]
    assert functions
    for function in functions * 2:
        passed, message = assess(exercise.id, function)
        assert passed, message


@each_code_exercise
def test_the_example_is_true(exercise):
    example = "".join(re.findall(r"```python\n(.*?)```", exercise.text, re.S))
    code, claims = re.subn(r"^(.+)  # gives (.+)$", r"assert same(\1, (\2))", example, flags=re.M)
    assert claims
    exec(code, answered(exercise, exercise.solution) | {"same": same})
