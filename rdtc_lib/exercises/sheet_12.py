"""Checks for the exercises of lesson 12."""

from typing import Any

import numpy as np

from rdtc_lib.exercises.trial import Trial, prediction
from rdtc_lib.exercises.values import plain, same


def batch_gradient(trial: Trial) -> None:
    slips = {
        (3, 2): "That gives each GPU an equal say. Give each image one: weight by the sizes.",
        (8, 4): "That is the gradient of the total loss. Divide by the number of images.",
        (4, 2): "Divide by the number of images, and not by the number of GPUs.",
    }
    cases: list[Any] = [
        ([[1, 0], [5, 4]], [3, 1], [2, 1], slips),
        ([[2, -1, 7]], [64], [2, -1, 7], {}),
        ([[10, 0], [0, 5], [-5, 5]], [5, 3, 2], [4, 2.5], {}),
    ]
    for gradients, sizes, whole, slips in cases:
        got = trial(gradients=np.array(gradients, dtype=float), sizes=np.array(sizes))
        hint = "Weight each row by its GPU's share of the images, and add the rows up."
        trial.expect(got, whole, hint, *slips.items())


def scaled_update(trial: Trial) -> None:
    skip = "One entry that is infinite or NaN is enough: keep all the weights, and halve the scale."
    cases: list[Any] = [
        ([8, -4], ([0, 2.5], 4), "Subtract the rate times the true gradient, and keep the scale."),
        ([np.inf, -4], ([1, 2], 2), skip),
        ([8, np.nan], ([1, 2], 2), skip),
        ([8, -np.inf], ([1, 2], 2), skip),
    ]
    for scaled, result, hint in cases:
        weights = np.array([1, 2], dtype=np.float32)
        got = trial(weights=weights, scaled=np.array(scaled, np.float16), scale=4.0, rate=0.5)
        trial.expect(got, result, hint, (([-3, 4], 4), "Divide the scale out of the gradient."))

    scaled = np.array([2**-12], dtype=np.float16)
    got = trial(weights=np.zeros(1, np.float32), scaled=scaled, scale=2.0**15, rate=1.0)
    if not same(plain(got[0])[0] * 2**27, -1):  # magnified, since `same` would take it for 0
        hint = "The small gradient was lost. Convert it to 32 bits before you divide."
        trial.fail(hint, f"a weight of {-(2**-27):.5g}")


def batch_rows(trial: Trial) -> None:
    for n, size, lengths in (20, 10, [10, 10]), (23, 7, [7, 7, 7, 2]):
        shuffles: dict[tuple[int, ...], str] = {tuple(range(n)): "the rows before any shuffle"}
        for seed, this_pass in np.ndindex(2, 3):
            rows, name = [], f"pass {this_pass} of seed {seed}"
            for update, length in enumerate(lengths, start=this_pass * len(lengths)):
                given = {"n": n, "batch_size": size, "seed": seed, "update": update}
                batch, again = plain(trial(**given)), plain(trial(**given))
                if batch != again:
                    trial.fail("The same call gave two batches. Make a seeded generator in each.")
                if len(batch) != length:
                    trial.fail(f"Each pass has batches of sizes {lengths}.", f"{length} rows")
                rows += batch
            if sorted(rows) != list(range(n)):
                trial.fail(f"This ends {name}, which must use each row once. It used {rows}.")
            if (earlier := shuffles.setdefault(tuple(rows), name)) != name:
                trial.fail(f"This ends {name}, which has the same order as {earlier}.")


EXERCISES = {
    "batch_gradient": batch_gradient,
    "counting_in_16_bits": prediction(
        "d",
        a="The type can hold 10,000. But can it hold every whole number on the way there?",
        b="Rounding errors need not cancel. What if total + 1 rounds back to the total?",
        c="The total never comes near 65,504. The trouble is precision, and not range.",
    ),
    "scaled_update": scaled_update,
    "batch_rows": batch_rows,
}
