"""`rdtc slides`: a deck for each lesson."""

import re
from collections.abc import Sequence
from pathlib import Path

from rdtc_lib.course.files import COURSE_FOLDER, course_files, write_files
from rdtc_lib.course.pages import assets, fill, read_page


def make_slides(lessons: Sequence[str], out: Path, course: Path | None = None) -> None:
    files, decks = course_files(course or COURSE_FOLDER), {}
    found = [name for name in files if re.fullmatch(r"notebooks/\d\d_[^/]*\.ipynb", name)]
    for lesson in lessons or found:
        start = f"notebooks/{Path(lesson).name.zfill(2)}"
        name = next((name for name in found if name.startswith(start)), None)
        if name is None:
            raise ValueError(f"There is no lesson {lesson}. Name one by its number, such as 3.")
        title, body = read_page(name, files[name])
        for link in body.select("a:not([href*='://'])"):
            link.unwrap()  # the sheets and the manual are not among the slides
        decks[f"{Path(name).stem}.html"] = fill("slides.html", title=title, body=body).encode()
    write_files({**assets(), **decks}, out, "slides")
    print("Open in a browser, and move with the arrow keys:", *(out / d for d in decks), sep="\n  ")
