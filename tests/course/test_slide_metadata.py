import runpy
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

ROOT = Path(__file__).parents[2]


def slide_types(path):
    cells = nbformat.read(path, as_version=4).cells
    return [cell.metadata.get("slideshow", {}).get("slide_type") for cell in cells]


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda p: p.stem)
def test_every_lesson_has_slide_metadata(path):
    types = slide_types(path)
    assert all(types), "Run: python tools/refresh_notebooks.py --slides-only"
    assert types[0] == "slide" and types[-1] == "skip"


def test_slides_follow_the_lessons_structure_and_nothing_is_run(tmp_path):
    printed = [new_output("stream", text="6")]
    expected = [
        (new_markdown_cell("# Title"), "slide"),
        (new_code_cell("import missing"), "skip"),
        (new_markdown_cell("```python\n# a comment\n```"), "-"),
        (new_markdown_cell("So much for that.\n\n## Next\n\n**Predict first.**"), "slide"),
        (new_code_cell("x = 6"), "-"),
        (new_code_cell("print(x)", outputs=printed), "subslide"),
        (new_code_cell("x += 1\n" * 15), "-"),
        (new_code_cell("x += 1\n" * 15), "subslide"),
        (new_code_cell("assert x", metadata={"jupyter": {"source_hidden": True}}), "skip"),
    ]
    path = tmp_path / "notebooks" / "01_lesson.ipynb"
    path.parent.mkdir()
    nbformat.write(new_notebook(cells=[cell for cell, _ in expected]), path)
    runpy.run_path(str(ROOT / "tools" / "refresh_notebooks.py"))["refresh_slides"](path)
    assert slide_types(path) == [kind for _, kind in expected]
    assert nbformat.read(path, as_version=4).cells[5].outputs == printed
