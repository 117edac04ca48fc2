#!/usr/bin/env python3
"""Times gramian beside scikit-learn on problems so small that overheads are most of the cost."""

import timeit
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from statistics import median

from sklearn import svm
from sklearn.datasets import load_iris, make_classification

import gramian
from report import OURS, markdown_table

CALLS_PER_ROUND = 20


def compare(
    name: str, ours: Callable[[], object], theirs: Callable[[], object], rounds: int
) -> list[str]:
    # The two take turns, so that a busy spell on the machine slows both.
    times = [
        [timeit.timeit(call, number=CALLS_PER_ROUND) for call in (ours, theirs)]
        for _ in range(rounds)
    ]
    first, second = (1e6 * median(each) / CALLS_PER_ROUND for each in zip(*times, strict=True))
    return [name, f"{first:.1f}", f"{second:.1f}", f"{first / second:.2f}"]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=51, help="rounds to a median (default: 51)")
    rounds = parser.parse_args().rounds

    iris = load_iris(return_X_y=True)
    rows, labels = make_classification(n_samples=900, n_features=20, random_state=0)
    ours, theirs = gramian.SVC().fit(rows, labels), svm.SVC().fit(rows, labels)
    table = [
        compare(
            "Fit on iris", lambda: gramian.SVC().fit(*iris), lambda: svm.SVC().fit(*iris), rounds
        ),
        compare(
            f"Predict one row, {len(ours.support_)} support vectors",
            partial(ours.predict, rows[:1]),
            partial(theirs.predict, rows[:1]),
            rounds,
        ),
    ]
    print(markdown_table(["Call", f"{OURS}, µs", "scikit-learn, µs", "Ratio"], table))


if __name__ == "__main__":
    main()
