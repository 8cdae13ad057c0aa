from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from rdtc_lib.cli import main
from rdtc_lib.course import pages, site, slides


@pytest.fixture(autouse=True)
def without_mathjax(monkeypatch):
    """Its many files are slow to write. test_in_browser.py has them."""
    for module in site, slides:
        monkeypatch.setattr(module, "assets", dict)


def links(page, within="main"):
    soup = BeautifulSoup(Path(page).read_bytes(), "html.parser")
    return [link["href"] for link in soup.select(f"{within} a")]


def test_links_lead_to_pages_and_files_of_the_site(course):
    assert main(["site"]) == 0
    assert links("site/index.html") == ["notebooks/01_one.html", "docs/guide.html#two-words"]
    assert links("site/docs/guide.html") == ["../index.html", "../data/table.csv"]
    assert links("site/notebooks/01_one.html") == ["exercises/01_one.html#The-sheet"]
    assert Path("site/data/table.csv").is_file()
    menu = {Path("site/docs", link).resolve() for link in links("site/docs/guide.html", "nav")}
    assert menu == {page.resolve() for page in Path("site").rglob("*.html")}
    assert len(menu) == 5 and not any("secret" in page.read_text("utf-8") for page in menu)


@pytest.mark.parametrize(
    "link",
    [
        "[a](missing.md)",
        "[a](guide.md#missing)",
        "[a](#missing)",
        "![a](missing.png)",
        '<a href="/missing">a</a>',
        "[a](../notebooks/solutions/01_one.ipynb)",
    ],
)
def test_a_broken_link_fails_the_build(course, capsys, link):
    (course / "docs/new.md").write_text(link)
    assert main(["site"]) == 1
    assert "docs/new.md -> " in capsys.readouterr().err and not Path("site").exists()


def test_a_link_to_a_folder_leads_to_its_first_page(course):
    (course / "docs/new.md").write_text("[a](../notebooks/exercises/) [b](../data)")
    assert main(["site"]) == 0
    assert links("site/docs/new.html") == ["../notebooks/exercises/01_one.html"]


@pytest.mark.parametrize("command", ["site", "slides"])
def test_a_folder_that_the_command_did_not_make_is_refused(course, capsys, command):
    assert main(["lab", "mine", "--no-open"]) == 0
    before = sorted(Path("mine").rglob("*"))
    assert main([command, "--out", "mine"]) == 1
    assert "did not make it" in capsys.readouterr().err
    assert sorted(Path("mine").rglob("*")) == before


def test_building_again_drops_old_pages_and_keeps_the_users_files(course):
    main(["site"])
    Path("site/CNAME").write_text("mine")
    (course / "notebooks/02_two.ipynb").unlink()
    assert main(["site"]) == 0
    assert Path("site/CNAME").exists() and not Path("site/notebooks/02_two.html").exists()


def test_slides_are_made_for_the_lessons_named(course, capsys):
    assert main(["slides", "2"]) == 0
    assert [deck.name for deck in Path("slides").glob("*.html")] == ["02_two.html"]
    assert main(["slides", "notebooks/01_one.ipynb"]) == 0
    assert len(list(Path("slides").glob("*.html"))) == 2 and not links("slides/01_one.html")
    assert main(["slides", "7"]) == 1 and "no lesson 7" in capsys.readouterr().err


def test_an_edited_copy_can_be_built_and_a_damaged_one_is_named(course, capsys):
    main(["lab", "mine", "--no-open"])
    Path("mine/notebooks/02_two.ipynb").write_text("{")
    assert main(["slides", "1", "--course", "mine"]) == 0
    assert main(["slides", "--course", "mine"]) == 1
    assert "Cannot read notebooks/02_two.ipynb" in capsys.readouterr().err


def test_formulas_are_marked_and_printed_text_stays_text():
    printed = new_output("stream", text="<b>$5 or $6</b>")
    picture = new_output("display_data", {"image/png": "AAAA", "text/plain": '"A" tree'})
    cells = [
        new_markdown_cell("$a_i < b_i$ and `$c$`\n\n$$d * e * f$$"),
        new_code_cell("x < 1", outputs=[printed, picture]),
        new_code_cell("# Checks\nassert x", metadata={"jupyter": {"source_hidden": True}}),
    ]
    _, body = pages.read_page("a.ipynb", nbformat.writes(new_notebook(cells=cells)).encode())
    assert [formula.string for formula in body.select("script")] == ["a_i < b_i", "d * e * f"]
    assert body.select_one("pre.output").string == printed.text
    assert (body.img["src"], body.img["alt"]) == ("data:image/png;base64,AAAA", '"A" tree')
    assert body.details.summary.string == "Checks"
