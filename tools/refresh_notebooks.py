"""Run lessons in place, and store outputs that read well with no kernel.

python tools/refresh_notebooks.py [NOTEBOOK ...]     (every lesson if none is named)
"""

import argparse
import re
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

ROOT = Path(__file__).resolve().parent.parent
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
MEMORY_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class UnfitOutput(Exception):
    """An output that must not be committed."""


def refresh(path: Path) -> None:
    """Leaves the file as it was if a cell fails or an output is unfit."""
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(
        notebook,
        kernel_name="python3",
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
    ).execute()
    notebook.metadata.pop("widgets", None)
    notebook.metadata.update(nbformat.from_dict(METADATA))
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.metadata.pop("execution", None)
            # A progress bar is dropped here too. The course's widgets are followed by their stills.
            cell.outputs = [out for out in cell.outputs if WIDGET_VIEW not in out.get("data", {})]
            for output in cell.outputs:
                tidy(output, f"In [{cell.execution_count}]")
    nbformat.write(notebook, path)


def tidy(output: NotebookNode, cell_name: str) -> None:
    if output.get("name") == "stderr":
        raise UnfitOutput(f"{cell_name} wrote to stderr:\n{output.text}")
    data = output.get("data", {})
    if "image/svg+xml" in data:
        if "image/png" not in data:
            raise UnfitOutput(
                f"{cell_name} shows raw SVG, which an untrusted notebook hides. "
                "Use show.tree_picture, or a PNG."
            )
        del data["image/svg+xml"]
    if "text/plain" in data:
        data["text/plain"] = MEMORY_ADDRESS.sub("", data["text/plain"])
    text = "".join([output.get("text", ""), *(data[k] for k in data if k.startswith("text/"))])
    for folder in (ROOT, Path.home(), Path(sys.prefix), Path(tempfile.gettempdir())):
        if re.search(rf"(?<![\w/]){re.escape(str(folder))}[/\\]", text):
            raise UnfitOutput(f"{cell_name} prints a path of this machine, under {folder}.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path)
    failed = False
    for path in parser.parse_args().notebooks or sorted(ROOT.glob("notebooks/*.ipynb")):
        started = time.perf_counter()
        try:
            refresh(path)
        except (CellExecutionError, UnfitOutput, OSError) as error:
            print(f"{path.name}: left unchanged. {error}", file=sys.stderr)
            failed = True
        else:
            seconds, kilobytes = time.perf_counter() - started, path.stat().st_size / 1000
            print(f"{path.name}: {seconds:.1f} s, {kilobytes:,.0f} kB", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
