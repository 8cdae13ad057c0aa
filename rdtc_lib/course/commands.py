"""The options of `rdtc lab`, `rdtc slides` and `rdtc site`."""

from pathlib import Path
from typing import Any


def add_commands(subparsers: Any) -> None:
    lab = subparsers.add_parser("lab", help="copy the course to a folder and open it")
    lab.add_argument("folder", nargs="?", type=Path, default="rdtc-course", help="(%(default)s)")
    lab.add_argument("--solutions", action="store_true", help="copy the solution sheets too")
    lab.add_argument("--no-open", action="store_true", help="copy only; do not start JupyterLab")
    lab.set_defaults(handler="rdtc_lib.course.lab:lab")

    slides = subparsers.add_parser("slides", help="make slides from the lessons' stored outputs")
    slides.add_argument("lessons", nargs="*", help="numbers or notebooks (every lesson)")
    slides.add_argument("--out", type=Path, default="slides", metavar="FOLDER", help="(slides)")
    slides.set_defaults(handler="rdtc_lib.course.slides:make_slides")

    site = subparsers.add_parser("site", help="build the course as a static site")
    site.add_argument("--out", type=Path, default="site", metavar="FOLDER", help="(site)")
    site.set_defaults(handler="rdtc_lib.course.site:make_site")
