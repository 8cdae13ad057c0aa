"""Markdown and stored notebook outputs as HTML that needs no network."""

import re
from pathlib import Path
from typing import Any

import nbformat
from bs4 import BeautifulSoup
from jinja2 import Environment, FileSystemLoader
from jupyter_server_mathjax.app import STATIC_ASSETS_PATH as MATHJAX
from nbconvert.filters import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments.formatters import HtmlFormatter

TEMPLATES = Path(__file__).with_name("templates")


class Renderer(IPythonRenderer):
    """Marks each formula for MathJax, so that no other dollar sign is taken for one."""

    def inline_math(self, body: str) -> str:
        return f'<script type="math/tex">{body}</script>'

    def block_math(self, body: str) -> str:
        return f'<script type="math/tex; mode=display">{body}</script>'

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(f"\\begin{{{name}}}{body}\\end{{{name}}}")


def markdown(text: str, attachments: Any = None) -> str:
    renderer = Renderer(escape=False, exclude_anchor_links=True, attachments=attachments)
    return MarkdownWithMath(renderer).render(text)


TEMPLATE_ENGINE = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True)
TEMPLATE_ENGINE.filters.update(markdown=markdown, strip_ansi=strip_ansi)


def fill(template: str, **values: Any) -> str:
    return TEMPLATE_ENGINE.get_template(template).render(**values)


def read_page(name: str, content: bytes) -> tuple[str, BeautifulSoup]:
    """The title and the body of a notebook or a Markdown file."""
    try:
        if name.endswith(".md"):
            html = markdown(content.decode())
        else:
            html = fill("cells.html", cells=nbformat.reads(content.decode(), as_version=4).cells)
    except (ValueError, nbformat.ValidationError) as error:
        raise ValueError(f"Cannot read {name}: {error}") from error
    body = BeautifulSoup(html, "html.parser")
    seen: list[str] = []
    for heading in body.select("h1, h2, h3, h4, h5, h6"):
        # GitHub and JupyterLab name a heading differently, and a link may use either name.
        jupyter_id = heading.get_text().replace(" ", "-")
        slug = re.sub(r"[^\w-]", "", jupyter_id.lower())
        heading["id"] = f"{slug}-{seen.count(slug)}" if slug in seen else slug
        seen.append(slug)
        if jupyter_id != slug:
            heading.insert(0, body.new_tag("span", id=jupyter_id))
    return (body.h1.get_text() if body.h1 else name), body


def assets() -> dict[str, bytes]:
    """The style sheet, and the part of MathJax that typesets TeX, with its fonts."""
    style = (TEMPLATES / "style.css").read_text() + HtmlFormatter().get_style_defs(".highlight")
    names = [path.relative_to(MATHJAX).as_posix() for path in MATHJAX.rglob("*") if path.is_file()]
    unused = re.compile("/SVG/|localization/|a11y/|MathML/")
    files = {f"mathjax/{n}": (MATHJAX / n).read_bytes() for n in names if not unused.search(n)}
    return {**files, "style.css": style.encode()}
