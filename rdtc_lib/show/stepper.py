"""One decision at a time: step through it, and ask what if."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rdtc_lib.path import Step
from rdtc_lib.show import panels
from rdtc_lib.show.drawing import PAGE_WIDTH, Drawing
from rdtc_lib.show.examples import Decision, Examples
from rdtc_lib.show.node_data import PANEL_HEIGHT, node_data, rows_along
from rdtc_lib.show.svg import prediction_text
from rdtc_lib.show.viewer import SAVE, Viewer, button, field, menu, remark
from rdtc_lib.tree import Tree

PORTRAIT, STORY_WIDTH, BELIEFS_WIDTH, HALF, MIDDLE = 150, 400, 260, 415, 186


def step_through(
    tree: Tree,
    X: Any,
    labels: Any = None,
    images: Any = None,
    class_attributes: Any = None,
    training: tuple[Any, Any] | None = None,
    *,
    start: int = 0,
) -> "Stepper":
    """Step through the tree's decision about each row of X, beginning with row `start`.

    For RDTC, X holds the observer's probabilities of yes, and `class_attributes` (a row for each
    of `tree.classes`) marks untrue answers. `training=(X, y)` plots the rows that reach each node.
    """
    examples = Examples(tree, X, labels, images, class_attributes)
    if training is not None and (not isinstance(training, tuple | list) or len(training) != 2):
        raise ValueError("training must be a pair, (X, y).")
    return Stepper(examples, None if training is None else Examples(tree, *training), start)


class DecisionViewer(Viewer):
    """Frame 0 is the start, frame t the answer to question t, and the last frame the verdict."""

    title = "A decision, step by step"

    def __init__(self, tree: Tree, training: Examples | None = None) -> None:
        super().__init__()
        self.tree, self.training = tree, training
        self.has_memory = all(feature.kind == "answer" for feature in tree.features)
        self.ladder_rows = int(np.clip(tree.depth, 6, 10))

    def present(self, decision: Decision, step: int = 0) -> None:
        self.decision, self.n_frames = decision, len(decision.path.steps) + 2
        self.step = min(step, self.n_frames - 1)
        self.former = replace(decision, flipped=set()).path.nodes if decision.flipped else []
        through = decision.path.nodes + self.former
        self.map = panels.TreeMap(self.tree, through, HALF, self.ladder_rows * panels.ROW)
        self.reaching = rows_along(self.training, decision) if self.training else []

    def on_flip(self, node: Any) -> None:
        node = int(node)
        earlier = {flipped for flipped in self.decision.flipped if flipped <= node}
        self.present(replace(self.decision, flipped=earlier ^ {node}), self.tree.n_nodes + 1)

    def on_unflip(self, _: Any) -> None:
        self.present(replace(self.decision, flipped=set()), self.tree.n_nodes + 1)

    def frame(self, step: int) -> Drawing:
        decision, tree = self.decision, self.tree
        steps, nodes = decision.path.steps, decision.path.nodes
        heard, is_verdict = min(step, len(steps)), step > len(steps)
        current = steps[step - 1] if 0 < step <= len(steps) else None
        page = Drawing(PAGE_WIDTH, MIDDLE + 28 + self.ladder_rows * panels.ROW)
        panels.portrait(page.group(), decision, PORTRAIT, current.feature if current else None)
        truth = "" if decision.label is None else f"★ {panels.value_text(decision.label)}"
        page.group(tip="The truth").text(
            0, PORTRAIT + 17, truth, 13, bold=True, width=PAGE_WIDTH - BELIEFS_WIDTH - 20
        )
        before = current.node if current else nodes[heard]
        beliefs = page.group(PAGE_WIDTH - BELIEFS_WIDTH)
        panels.beliefs(beliefs, tree, nodes[heard], before, BELIEFS_WIDTH, decision.label)
        story = page.group(PORTRAIT + 22)
        if current:
            self.tell_answer(story, current, step)
        else:
            (self.tell_verdict if is_verdict else self.tell_start)(story)
        answers = page.group(0, MIDDLE)
        panels.heading(answers, "Answers so far", HALF)
        hint = answers.group()
        hint.root.set("data-kernel-only", "")
        hint.text(HALF, 11, "click one to flip it" if heard else "", 11, "muted", anchor="end")
        panels.ladder(answers.group(0, 23), decision, heard, HALF, self.ladder_rows)
        self.map.draw(page.group(PAGE_WIDTH - HALF, MIDDLE), nodes[: heard + 1], self.former)
        if self.training and steps:
            rows = self.reaching[max(step - 1, 0)]
            asking = steps[max(heard - 1, 0)].node
            node_data(
                page.group(0, page.height + 4), self.training, rows, asking, decision, PAGE_WIDTH
            )
            page.height += PANEL_HEIGHT + 4
        elif self.has_memory:
            panels.memory(page.group(0, page.height + 4), tree, steps[:heard], PAGE_WIDTH)
            page.height += 74
        return page

    def tell_start(self, story: Drawing) -> None:
        story.text(0, 11, "Before the first question", 12, "muted", bold=True)
        story.text(0, 44, "What will the tree say?", 22, bold=True)
        advice = "It knows nothing about this example yet. Press Next, or use the arrow keys."
        story.text(0, 72, advice, 14, "muted", width=STORY_WIDTH, lines=2)

    def tell_answer(self, story: Drawing, step: Step, number: int) -> None:
        decision = self.decision
        story.text(0, 11, f"Question {number} of {self.n_frames - 2}", 12, "muted", bold=True)
        y = headline(story, step.question)
        x = panels.pill(story, 1, y, panels.word(step.answer), 17, step.answer, width=62) + 12
        if decision.is_flipped(step):
            reason = "You flipped this answer."
        elif step.confidence is not None:
            reason = f"The observer is {step.confidence:.0%} sure."
        else:
            reason = (
                f"{self.tree.features[step.feature].name} is {panels.value_text(step.observed)}."
            )
        story.text(x, y + 19, reason, 14, width=STORY_WIDTH - x)
        if decision.is_untrue(step):
            panels.badge(story, 9, y + 46, "!", "warn")
            warning = f"The true answer is {panels.word(not step.answer)}."
            story.text(24, y + 51, warning, 14, "warn", bold=True)

    def tell_verdict(self, story: Drawing) -> None:
        decision, steps = self.decision, self.decision.path.steps
        lead = "With your flipped answer" if decision.flipped else "Prediction"
        story.text(
            0,
            11,
            f"{lead}, after {len(steps)} question{'s' * (len(steps) != 1)}",
            12,
            "muted",
            bold=True,
        )
        y = headline(story, prediction_text(self.tree, decision.path.leaf)) + 10
        if decision.is_mistake:
            story.text(
                0, y, f"✗ Wrong: it is {decision.label}.", 14, "warn", bold=True, width=STORY_WIDTH
            )
        elif decision.label is not None and self.tree.classes is None:
            story.text(
                0,
                y,
                f"Off by {panels.value_text(abs(decision.path.prediction - decision.label))}.",
                14,
            )
        elif decision.label is not None:
            story.text(0, y, "✓ Right.", 14, "accent", bold=True)
        if decision.flipped:
            was = f"Without your change: {prediction_text(self.tree, self.former[-1])}."
            offer(story, y + 22, was, "Undo", ("unflip", ""))
        elif repair := decision.repair:
            better, number = panels.word(not repair.answer), steps.index(repair) + 1
            advice = f"Answering {better} to question {number} repairs it."
            offer(story, y + 22, advice, "Flip that answer", ("flip", repair.node))
        elif decision.is_mistake:
            story.text(0, y + 22, "No one corrected answer repairs it.", 14, "muted")


def headline(story: Drawing, text: str) -> float:
    """Large where it is short. Returns where the next thing may start."""
    size, lines = (22, 1) if len(text) <= 30 else (18, 2) if len(text) <= 70 else (14, 3)
    lines += size == 22
    return (
        story.text(0, 22 + size, text, size, bold=True, width=STORY_WIDTH, lines=lines) - size * 0.6
    )


def offer(story: Drawing, y: float, text: str, label: str, click: tuple[str, Any]) -> None:
    story.text(0, y, text, 14, width=STORY_WIDTH)
    control = story.group(1, y + 10, click=click)
    control.root.set("data-kernel-only", "")
    panels.pill(control, 0, 0, label, 13, filled=False)


class Stepper(DecisionViewer):
    def __init__(self, examples: Examples, training: Examples | None, start: int) -> None:
        super().__init__(examples.tree, training)
        self.examples, self.class_index, self.only_mistakes = examples, -1, False
        self.choose(start)
        self.refresh()

    @property
    def choices(self) -> list[int]:
        return self.examples.matching(self.class_index, self.only_mistakes).tolist()

    def choose(self, index: int) -> None:
        self.present(self.examples[index])
        self.index = index

    def toolbar(self) -> list[str]:
        examples, choices, controls = self.examples, self.choices, []
        if examples.has_classes:
            options, wrong = examples.class_options(self.only_mistakes), examples.is_mistake.sum()
            controls = [
                menu("class", "Class", options, self.class_index),
                field(
                    "mistakes",
                    f"Only mistakes ({wrong:,})",
                    "checkbox",
                    checked=self.only_mistakes,
                    disabled=not wrong,
                ),
            ]
        return [
            *controls,
            button("example", "‹ Example", -1, len(choices) > 1),
            button("example", "Example ›", 1, len(choices) > 1),
            remark(f"{choices.index(self.index) + 1:,} of {len(choices):,} (row {self.index})"),
            SAVE,
        ]

    def on_example(self, shift: Any) -> None:
        choices = self.choices
        self.choose(choices[(choices.index(self.index) + int(shift)) % len(choices)])

    def on_class(self, class_index: Any) -> None:
        self.class_index = int(class_index)
        self.choose(self.choices[0])

    def on_mistakes(self, wanted: bool) -> None:
        self.only_mistakes = wanted and bool(self.examples.is_mistake.any())
        self.on_class(self.class_index if self.choices else -1)

    def save_html(self, path: str | os.PathLike[str], rows: list[int] | None = None) -> None:
        """Write the decision shown, or those about `rows`, as one file that needs no kernel."""
        if rows is None:
            return super().save_html(path)
        if not len(rows):
            raise ValueError("rows is empty, so there is nothing to save.")
        shown, pages = (self.decision, self.step), []
        try:
            for row in rows:
                self.present(self.examples[row])
                label = "" if self.decision.label is None else f": {self.decision.label}"
                pages.append(self._page(range(self.n_frames)) | {"title": f"Row {row}{label}"})
        finally:
            self.present(*shown)
        Path(path).write_text(self._html(pages), encoding="utf-8")
