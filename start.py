"""Set up the course and open it.

    python start.py [JUPYTER ARGUMENTS]      open JupyterLab on the first lesson
    python start.py test [PYTEST ARGUMENTS]  run every test and every notebook

This file uses the standard library only, and syntax that an old Python can read far enough to
say that it is too old.
"""

import hashlib
import importlib.metadata
import json
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROJECT = "rdtc-course"
OLDEST_PYTHON = (3, 11)
# Written last, so that an install that was cut short is never taken for a finished one.
STAMP = "rdtc-installed"
UNFINISHED = "rdtc-installing"


def has_project() -> bool:
    """Whether the running Python has this very checkout installed."""
    try:
        origin = importlib.metadata.distribution(PROJECT).read_text("direct_url.json")
    except importlib.metadata.PackageNotFoundError:
        return False
    return json.loads(origin or "{}").get("url", "").lower() == ROOT.as_uri().lower()


def venv_python() -> Path:
    return VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def fingerprint() -> str:
    """Changes when the requirements do, and when the folder moves, which breaks a venv."""
    return hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()


def set_up() -> Path:
    """A Python that has the course, installing it into .venv if need be."""
    python, stamp, unfinished = venv_python(), VENV / STAMP, VENV / UNFINISHED
    inside_venv = Path(sys.prefix).resolve() == VENV.resolve()
    if has_project() and not inside_venv:
        return Path(sys.executable)
    if python.exists() and stamp.exists() and stamp.read_text() == fingerprint():
        return python

    print("Installing the course into .venv. This takes a few minutes, once.", flush=True)
    # pip cannot tell a half-written package from a whole one, so a cut-off install starts afresh.
    rebuild = unfinished.exists() or not has_pip(python)
    if rebuild and inside_venv:
        sys.exit("The install in .venv is unfinished. Run `deactivate`, then this command again.")
    if rebuild:
        venv.create(VENV, clear=True, with_pip=True, symlinks=os.name != "nt")
    stamp.unlink(missing_ok=True)
    unfinished.touch()
    status = subprocess.call([str(python), "-m", "pip", "install", "-e", ".[test]"], cwd=ROOT)
    if status:
        sys.exit("The install failed: pip says why above. Run this command again to retry.")
    unfinished.unlink()
    stamp.write_text(fingerprint())
    return python


def has_pip(python: Path) -> bool:
    command = [str(python), "-m", "pip", "--version"]
    return python.exists() and subprocess.run(command, capture_output=True).returncode == 0


def command_for(arguments: "list[str]") -> "list[str]":
    if arguments[:1] == ["test"]:
        return ["pytest", "--nbval-lax", "--nbval-current-env", *arguments[1:]]
    return ["rdtc_lib.course.lab", *arguments]


def main(arguments: "list[str]") -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"The course needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    try:
        python = set_up()
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run this command again to finish the install.")
    # With its own folder first on PATH, kernels and `!rdtc` find this Python and no other.
    path = os.pathsep.join([str(python.parent), os.environ.get("PATH", "")])
    command = [str(python), "-m", *command_for(arguments)]
    process = subprocess.Popen(command, cwd=ROOT, env={**os.environ, "PATH": path})
    while True:
        try:
            return process.wait()
        except KeyboardInterrupt:
            continue  # the child got Ctrl-C too; Jupyter asks before it stops


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
