"""`rdtc site`: the lessons, the exercise sheets and the manual as static pages."""

import posixpath
import re
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from rdtc_lib.course.files import COURSE_FOLDER, course_files, write_files
from rdtc_lib.course.pages import assets, fill, read_page

SECTIONS = {"notebooks": "Lessons", "notebooks/exercises": "Exercises"}


def address(name: str) -> str:
    """Where a file of the course is on the site."""
    return re.sub(r"\.(md|ipynb)$", ".html", re.sub(r"(^|/)README\.md$", r"\1index.md", name))


def make_site(out: Path, course: Path | None = None) -> None:
    files, site, broken = course_files(course or COURSE_FOLDER), assets(), []
    pages = {name: read_page(name, files[name]) for name in files if address(name) != name}
    for name, (_, body) in pages.items():
        for tag in body.select("a[href], img[src]"):
            key = "href" if tag.name == "a" else "src"
            link, folder = urlsplit(str(tag[key])), posixpath.dirname(name) or "."
            if link.scheme or link.netloc:
                continue
            path, anchor = unquote(link.path), unquote(link.fragment)
            target = posixpath.normpath(posixpath.join(folder, path)) if path else name
            # A site cannot list a folder, so a link to one leads to its first page.
            target = next((page for page in pages if page.startswith(f"{target}/")), target)
            if any(file.startswith(f"{target}/") for file in files):
                tag.unwrap()
            elif target in files and not (
                anchor and target in pages and not pages[target][1].find(id=anchor)
            ):
                new_path = quote(posixpath.relpath(address(target), folder))
                tag[key] = link._replace(path=new_path).geturl()
                site[address(target)] = files[target]
            else:
                broken.append(f"{name} -> {tag[key]}")
    if broken:
        raise ValueError(f"Nothing was written, as links are broken: {'; '.join(broken)}")

    menu: dict[str, dict[str, str]] = {"Lessons": {}, "Exercises": {}, "Manual": {}}
    for name, (title, _) in sorted(pages.items(), key=lambda page: "/" not in page[0]):
        if name != "README.md":
            menu[SECTIONS.get(posixpath.dirname(name), "Manual")][address(name)] = title
    for name, (title, body) in pages.items():
        here, root = address(name), "../" * name.count("/")
        html = fill("page.html", title=title, body=body, menu=menu, here=here, root=root)
        site[here] = html.encode()
    write_files(site, out, "site", prune=True)
    print(f"Open {out / 'index.html'} in a browser.")
