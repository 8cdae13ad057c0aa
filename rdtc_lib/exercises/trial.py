"""Calling a student's function, and putting a failure into words."""

import io
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pprint import pformat
from typing import Any, NoReturn

import numpy as np

from rdtc_lib.exercises.values import copied, plain, same

Judge = Callable[["Trial"], None]
WRONG_FORM = "The result is not in the form that the exercise asks for. See its example."
NO_GRADIENT = "No gradient gets back. Pass one straight through any hard choice, and mind `detach`."
SOFT_FORWARD = "Soft values are going forward. Keep the soft gradient, but give the hard value."


class Failed(Exception):
    """Ends a trial, whose notes say why."""


class Trial:
    """A judge calls this in place of the student's function, then says what it expects."""

    def __init__(self, function: Any) -> None:
        self.function, self.calls, self.notes = function, 0, dict[str, str]()

    def __call__(self, **arguments: Any) -> Any:
        """The names are for the report. The function gets copies, by position, kept in `given`."""
        self.calls, self.printed = self.calls + 1, io.StringIO()
        self.given = {name: copied(value) for name, value in arguments.items()}
        self.notes = {"Given": "\n".join(f"{k} = {text(v, len(k))}" for k, v in arguments.items())}
        try:  # stderr is caught too, or a mere warning would cost the marks under nbgrader
            with redirect_stdout(self.printed), redirect_stderr(io.StringIO()):
                result = self.function(*self.given.values())
        except Exception as error:
            if isinstance(error, NotImplementedError) and not error.args:
                raise Failed from None  # with no hint, which means not attempted
            frames = traceback.extract_tb(error.__traceback__)[1:]
            own = [f for f in frames if f.filename == frames[0].filename]
            where = f"\nat line {own[-1].lineno}: {own[-1].line}" if own else ""
            self.notes["Raised"] = f"{type(error).__name__}: {error}{where}"
            self.fail("Call your function on this input in a new cell to see the whole error.")
        self.notes["Returned"] = text(result)
        if result is None:
            self.fail("Nothing came back. Does every path through it end in a `return`?")
        return result

    def expect(self, got: Any, expected: Any, hint: str, *mistakes: tuple[Any, str]) -> None:
        """Each mistake is the value that a likely slip would give, and the hint for that slip."""
        if not same(got, expected):
            if isinstance(plain(got), list) != isinstance(plain(expected), list):
                hint = WRONG_FORM
            self.fail(next((h for value, h in mistakes if same(got, value)), hint), text(expected))

    def expect_hard(self, got: Any, expected: Any, hint: str, *mistakes: tuple[Any, str]) -> None:
        """Like `expect`, for a hard choice. A share that no choice could give is read as soft."""
        values = np.ravel(plain(got)).round(5)
        is_soft = (values > 0) & (values < 1) & ~np.isin(values, plain(expected))
        self.expect(got, expected, SOFT_FORWARD if is_soft.any() else hint, *mistakes)

    def expect_gradient(
        self, got: Any, expected: Any, source: Any, hint: str, if_none: str = NO_GRADIENT
    ) -> None:
        """The tensors `got` and `expected` must send the same gradient back to `source`."""
        import torch

        # Uneven weights, as a softmax's plain sum has no gradient. 0 × source mends a cut graph.
        weights = torch.arange(expected.numel()).cos().reshape(expected.shape)
        sums = [(torch.as_tensor(t) * weights).sum() + 0 * source.sum() for t in (got, expected)]
        theirs, right = (torch.autograd.grad(s, source, retain_graph=True)[0] for s in sums)
        if not same(theirs, right):
            self.notes["Gradient"] = text(theirs)
            self.fail(hint if theirs.any() else if_none, f"a gradient of {text(right, 11)}")

    def fail(self, hint: str, expected: str = "") -> NoReturn:
        self.notes.update(Expected=expected, Hint=hint, Printed=self.printed.getvalue()[-500:])
        raise Failed


def prediction(right: str, **hints: str) -> Judge:
    """A multiple-choice judge, from the right letter and a hint for each wrong one."""

    def judge(trial: Trial) -> None:
        choice, letters = str(trial()).strip(" .()").lower(), sorted([right, *hints])
        if choice != right:
            trial.fail(hints.get(choice, f"Return one of the letters {letters}, in quotes."))

    return judge


def text(value: Any, indent: int = -3) -> str:
    shown = pformat(plain(value, digits=5), width=72, compact=True, sort_dicts=False)
    return getattr(value, "__name__", shown[:1500].replace("\n", "\n" + " " * (3 + indent)))
