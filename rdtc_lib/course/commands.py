"""The options of `rdtc lab`, `rdtc slides` and `rdtc site`."""

from argparse import REMAINDER
from pathlib import Path
from typing import Any


def add_commands(subparsers: Any) -> None:
    lab = subparsers.add_parser("lab", help="copy the course to a folder and open it")
    lab.add_argument("folder", nargs="?", type=Path, help="(default: rdtc-course)")
    lab.add_argument("--solutions", action="store_true", help="copy the solution sheets too")
    lab.add_argument("--no-open", action="store_true", help="copy only; do not start JupyterLab")
    lab.add_argument("--jupyter", nargs=REMAINDER, default=[], help="the rest is for JupyterLab")
    lab.set_defaults(handler="rdtc_lib.course.lab:lab")

    slides = subparsers.add_parser("slides", help="make slides from the lessons' stored outputs")
    slides.add_argument("lessons", nargs="*", help="numbers, such as 3 (default: every lesson)")
    site = subparsers.add_parser("site", help="build the course as a static site")
    for name, command in ("slides", slides), ("site", site):
        command.add_argument("--out", type=Path, default=name, help=f"a folder (default: {name})")
        command.add_argument("--course", type=Path, help="use your edited copy, from `rdtc lab`")
        command.set_defaults(handler=f"rdtc_lib.course.{name}:make_{name}")
