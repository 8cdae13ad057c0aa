"""Make the students' copy of each solution sheet, and fill in nbgrader's metadata in both.

python tools/make_exercises.py [SOLUTION ...]     (every sheet if none is named)
"""

import argparse
import re
import sys
from copy import deepcopy
from pathlib import Path

import nbformat
from nbformat import NotebookNode

SOLUTIONS = Path(__file__).resolve().parent.parent / "notebooks" / "solutions"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
POINTS = {"warm-up": 1, "core": 2, "stretch": 3}
HEADING = re.compile(rf"^## \d+\. .+ \(({'|'.join(POINTS)})\)$", re.M)
CHECK = re.compile(r'check\("(\d\d)\.(\w+)", \w+\)')
SOLUTION = re.compile(r"^( +)### BEGIN SOLUTION\n.*?^ +### END SOLUTION$", re.M | re.S)
STUB = r"\1# YOUR CODE HERE\n\1raise NotImplementedError()"  # the same as nbgrader's


def with_metadata(sheet: NotebookNode, number: str) -> NotebookNode:
    """The solution sheet with no outputs, and with its answers and checks marked for nbgrader."""
    sheet, level, answer, names = deepcopy(sheet), None, None, set[str]()
    sheet.metadata, sheet.nbformat_minor = nbformat.from_dict(METADATA), 5
    for index, cell in enumerate(sheet.cells):
        cell.id, cell.metadata = f"cell-{index}", {}
        if cell.cell_type != "code":
            level = (HEADING.findall(cell.source) or [level])[-1]
        else:
            cell.outputs, cell.execution_count = [], None
        if re.search("(BEGIN|END) (SOLUTION|HIDDEN TESTS)", SOLUTION.sub("", cell.source)):
            raise ValueError(f"cell {index}: use only paired SOLUTION markers, inside a function.")
        if SOLUTION.search(cell.source):
            if answer or cell.cell_type != "code":
                raise ValueError(f"cell {index}: an exercise has one code cell for its answer.")
            answer = cell
        elif cell.cell_type == "code" and (check := CHECK.fullmatch(cell.source.strip())):
            name = check[2]
            if not (level and answer):
                raise ValueError(f"{name} needs a heading like '## 1. Title (core)' and an answer.")
            if check[1] != number or name in names:
                raise ValueError(f"{check[0]} repeats a name, or does not name sheet {number}.")
            mark(answer, name, solution=True)
            mark(cell, f"{name}-check", grade=True, locked=True, points=POINTS[level])
            level, answer, names = None, None, names | {name}
    if answer or level:
        raise ValueError('the last exercise needs a cell that holds only check("NN.name", name).')
    return sheet


def mark(cell: NotebookNode, grade_id: str, **fields: int) -> None:
    flags = dict.fromkeys(["grade", "locked", "solution", "task"], False)
    cell.metadata["nbgrader"] = {"schema_version": 3, "grade_id": grade_id, **flags, **fields}


def blanked(sheet: NotebookNode) -> NotebookNode:
    sheet = deepcopy(sheet)
    for cell in sheet.cells:
        cell.source = SOLUTION.sub(STUB, cell.source)
    return sheet


def files_for(solution: Path) -> dict[Path, str]:
    """What the solution sheet and the students' copy should each hold."""
    sheet = with_metadata(nbformat.read(solution, as_version=4), solution.name[:2])
    copy = solution.parent.parent / "exercises" / solution.name
    return {solution: nbformat.writes(sheet) + "\n", copy: nbformat.writes(blanked(sheet)) + "\n"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solutions", nargs="*", type=Path)
    failed = False
    for solution in parser.parse_args().solutions or sorted(SOLUTIONS.glob("*.ipynb")):
        try:
            if solution.resolve().parent.name != "solutions":
                raise ValueError("it is not in a folder called solutions.")
            for path, text in files_for(solution.resolve()).items():
                if not path.exists() or path.read_text(encoding="utf-8") != text:
                    path.parent.mkdir(exist_ok=True)
                    path.write_text(text, encoding="utf-8", newline="\n")
                    print(f"wrote {path.parent.name}/{path.name}")
        except (OSError, ValueError) as error:
            print(f"{solution.name}: {error}", file=sys.stderr)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
