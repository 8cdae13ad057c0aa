"""A tree as a picture, with yes on the left."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rdtc_lib.features import format_number
from rdtc_lib.path import Path
from rdtc_lib.show.drawing import COLOURS, PAGE_WIDTH, Drawing, class_colour, ems, image_uri, wrap
from rdtc_lib.show.layout import leaf_counts, open_busiest, spread
from rdtc_lib.tree import Tree

MARGIN, GAP, BRANCH = 6, 6, 34
FONT, LINE, MOST_LINES = 12, 15, 3
QUESTION_WIDTH, NARROWEST_LEAF, THUMBNAIL = 136, 68, 52

ClassImages = Mapping[Any, Any] | Sequence[Any] | np.ndarray


def draw_tree(
    tree: Tree,
    *,
    max_leaves: int = 64,
    class_images: ClassImages | None = None,
    path: Path | None = None,
) -> str:
    """The tree as SVG.

    Past `max_leaves`, the branches that the fewest training rows reach are folded. `path` is lit.
    `class_images` has an image for each of `tree.classes`, or maps classes to images.
    """
    return tree_drawing(tree, max_leaves, class_images, path).svg()


def tree_drawing(
    tree: Tree, max_leaves: int, class_images: ClassImages | None, path: Path | None
) -> Drawing:
    if max_leaves < 1:
        raise ValueError(f"max_leaves must be at least 1, not {max_leaves}.")
    lit = path.nodes if path else []
    opened = open_busiest(tree, max_leaves, also=lit)
    return TreePainter(tree, class_images).paint(opened, lit)


class TreePainter:
    def __init__(self, tree: Tree, class_images: ClassImages | None = None) -> None:
        self.tree, self.leaves_under = tree, leaf_counts(tree)
        self.classes = [] if tree.classes is None else tree.classes.tolist()
        if class_images is not None and not isinstance(class_images, Mapping):
            if len(class_images) != len(self.classes):
                raise ValueError(
                    f"class_images has {len(class_images)} images for {len(self.classes)} classes."
                )
            class_images = dict(zip(self.classes, class_images, strict=True))
        self.class_images = class_images or {}

    def paint(self, opened: set[int], lit: Sequence[int] = (), clickable: bool = False) -> Drawing:
        """The root and the children of `opened` nodes."""
        tree = self.tree
        leaf_width = float(np.clip(PAGE_WIDTH / (len(opened) + 1) - GAP - 1, NARROWEST_LEAF, 124))
        centre = spread(
            tree, opened, lambda n: GAP + (QUESTION_WIDTH if n in opened else leaf_width)
        )
        boxes = {node: self.box(node, node in opened, leaf_width, node in lit) for node in centre}
        heights = np.zeros(tree.node_depth[list(centre)].max() + 1)
        np.maximum.at(heights, tree.node_depth[list(centre)], [b.height for b in boxes.values()])
        tops = MARGIN + np.append(0, np.cumsum(heights + BRANCH))
        legend = self.legend()
        width = max(centre[node] + box.width / 2 for node, box in boxes.items()) + GAP / 2
        drawing = Drawing(max(width, legend.width) + 2 * MARGIN, tops[-1] - BRANCH + MARGIN)
        left = (drawing.width - width) / 2
        for node in sorted(centre, key=lambda node: node in lit):  # the lit branch lies on top
            x, y = left + centre[node], tops[tree.node_depth[node]]
            if node:
                parent = int(tree.parent[node])
                start, bend = left + centre[parent], y - BRANCH + 12
                foot = tops[tree.node_depth[parent]] + boxes[parent].height
                pen: tuple[str, float] = ("accent", 3) if node in lit else ("line", 1.5)
                drawing.line([(start, foot), (start, bend), (x, bend), (x, y)], *pen)
                is_yes, colour = node == tree.yes[parent], "accent" if node in lit else "muted"
                word, nudge, anchor = ("yes", -5, "end") if is_yes else ("no", 5, None)
                drawing.text(x + nudge, y - 7, word, 11, colour, bold=node in lit, anchor=anchor)
            click = ("node", node) if clickable else None
            group = drawing.group(x - boxes[node].width / 2, y, self.describe(node), click)
            group.root.append(boxes[node].root)
        drawing.place((drawing.width - legend.width) / 2, drawing.height, legend)
        drawing.height += legend.height
        return drawing

    def box(self, node: int, is_open: bool, leaf_width: float, is_lit: bool) -> Drawing:
        tree, width = self.tree, QUESTION_WIDTH if is_open else leaf_width
        is_folded = not is_open and not tree.is_leaf[node]
        content, y = Drawing(), 5.0
        if not is_open and self.class_images:
            leading = np.argsort(-tree.value[node], kind="stable")[: 4 if is_folded else 1]
            leading = leading[tree.value[node, leading] > tree.value[node].max() / 20]
            side = THUMBNAIL if len(leading) == 1 else THUMBNAIL / 2
            for place, index in enumerate(leading):
                if (pixels := self.class_images.get(self.classes[index])) is not None:
                    x = (width - THUMBNAIL) / 2 + place % 2 * side
                    content.image(x, y + place // 2 * side, side, image_uri(pixels, 2 * THUMBNAIL))
            y += THUMBNAIL + 1
        title = tree.question(node) if is_open else prediction_text(tree, node)
        if is_folded:
            title = f"+ {self.leaves_under[node]:,} leaves"
        room: dict[str, Any] = {"anchor": "middle", "width": width - 6}
        y = (
            content.text(
                width / 2,
                y + FONT,
                title,
                FONT,
                bold=not is_open and not is_folded,
                lines=MOST_LINES,
                **room,
            )
            - 9
        )
        self.value_bar(content, 6, y, width - 12, node)
        count = f"n = {format_number(round(tree.weight[node], 1))}"
        if not self.classes:
            caption = (
                f"mean {prediction_text(tree, node)} · {count}" if is_open or is_folded else count
            )
        else:
            caption = count if is_open or is_folded else f"{tree.value[node].max():.0%} · {count}"
        parts = [caption] if len(wrap(caption, (width - 6) / 10, 2)) == 1 else caption.split(" · ")
        y += 18
        for part in parts:
            y = content.text(width / 2, y, part, 10, "muted", **room)
        box = Drawing(width, y - 7)
        if is_folded:  # a second card behind: there is more here
            box.rect(3, 4, width - 6, box.height, "card", rx=6, stroke="line")
        fill = "glow" if is_lit else "paper" if tree.is_leaf[node] else "card"
        edge = {"stroke": "accent", "stroke_width": 2} if is_lit else {"stroke": "line"}
        box.rect(0, 0, width, box.height, fill, rx=6, **edge)
        box.root.append(content.root)
        return box

    def value_bar(self, drawing: Drawing, x: float, y: float, width: float, node: int) -> None:
        """Each class's share of the node, or where its mean lies among all the nodes' means."""
        value = self.tree.value[node]
        drawing.rect(x, y, width, 6, "line")
        if not self.classes:
            share = (value[0] - self.tree.value.min()) / (np.ptp(self.tree.value) or 1)
            drawing.rect(x, y, width * share, 6, COLOURS[0])
            return
        colours = list(COLOURS)
        if len(value) > len(COLOURS):  # too many to tell by colour: largest first, in two shades
            value, colours = np.sort(value)[::-1], [COLOURS[0], COLOURS[4]]
        starts = np.cumsum(value) - value
        for index in np.flatnonzero(value * width >= 1):
            colour = colours[index % len(colours)]
            drawing.rect(x + starts[index] * width, y, value[index] * width, 6, colour)

    def legend(self) -> Drawing:
        """Left out where there are more classes than colours."""
        legend = Drawing()
        for index, name in enumerate(self.classes if len(self.classes) <= len(COLOURS) else []):
            room = min(ems(str(name)) * 11 + 1, PAGE_WIDTH / len(self.classes) - 30)
            legend.rect(legend.width + 6, 6, 10, 10, class_colour(index), rx=2)
            legend.text(legend.width + 20, 15, name, 11, "muted", width=room)
            legend.width, legend.height = legend.width + room + 28, 24
        return legend

    def describe(self, node: int) -> str:
        value = self.tree.value[node]
        lines = [] if self.tree.is_leaf[node] else [self.tree.question(node)]
        if not self.classes:
            return "\n".join([*lines, f"mean {format_number(value[0])}"])
        leading = [index for index in np.argsort(-value, kind="stable")[:5] if value[index] > 0]
        return "\n".join(lines + [f"{self.classes[i]}: {value[i]:.0%}" for i in leading])


def prediction_text(tree: Tree, node: int) -> str:
    prediction = tree.node_prediction[node]
    return format_number(prediction) if tree.classes is None else str(prediction)
