"""What a reader would see in an SVG or a widget."""

from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return [text.text or "" for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def words(svg):
    return " ".join(texts(svg))


def shown(viewer, step=None):
    """The text of the frame that the browser would show."""
    page = viewer.page
    return words(page["frames"][(page["step"] if step is None else step) - page["first"]])


def cards(svg):
    """(left, top, right, bottom, text) of each node of a drawn tree."""
    found = []
    for group in ElementTree.fromstring(svg).iter(f"{SVG}g"):
        card = group.find(f".//{SVG}rect[@rx='6']")
        if group.find(f"{SVG}title") is not None and card is not None:
            shift = group.get("transform", "0 0").removeprefix("translate(").rstrip(")")
            x, y = map(float, shift.split())
            x, y = x + float(card.get("x")), y + float(card.get("y"))
            text = " ".join(line.text for line in group.iter(f"{SVG}text"))
            found.append((x, y, x + float(card.get("width")), y + float(card.get("height")), text))
    return found
