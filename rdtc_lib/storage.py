"""Files that are written whole or not at all, and that say which format they are in."""

import json
import os
from pathlib import Path
from typing import Any


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    path = Path(path)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {path.parent}.")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_document(path: str | os.PathLike[str], kind: str, version: int, body: dict) -> None:
    document = {"format": kind, "version": version, **body}
    write_atomically(path, json.dumps(document, ensure_ascii=False, allow_nan=False).encode())


def read_document(path: str | os.PathLike[str], kind: str, version: int) -> dict[str, Any]:
    """The JSON in `path`, once it is known to be a `kind` file no newer than `version`."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged, or is not JSON: {error}") from error
    return check_document(document, path, kind, version)


def check_document(
    document: Any, path: str | os.PathLike[str], kind: str, version: int
) -> dict[str, Any]:
    if not isinstance(document, dict) or document.get("format") != kind:
        raise ValueError(f"{path} is not an {kind} file.")
    found = document.get("version")
    if type(found) is not int or found < 1:
        raise ValueError(f"{path} is damaged: its format version is {found!r}.")
    if found > version:
        raise ValueError(
            f"{path} has format version {found}, and this rdtc_lib reads up to {version}. "
            "Update the course to open it."
        )
    return document
