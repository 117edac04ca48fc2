"""Lays out a search's trials as GridSearchCV does, and reports what went wrong in them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning

from gramian import _core
from gramian._engine import calls
from gramian._engine.types import Array, Doubles
from gramian._tuning.batch import Parameters, Trial

_CAUSES_SHOWN = 3


@dataclass(frozen=True)
class Entry:
    candidate: Parameters
    trial: Trial
    rows: int | None = None  # Its training rows for each split, if the engine chose it.


@dataclass(frozen=True)
class Search:
    """What a search found. It holds nothing for each row, so a worker can send it to the client."""

    entries: list[Entry]
    splits: int
    rows: int


def to_table(entries: Sequence[Entry]) -> dict[str, Any]:
    """What is stored of a search. Its "rows" are None unless the engine chose the candidates."""
    trials = [entry.trial for entry in entries]
    rows = [entry.rows for entry in entries if entry.rows is not None]
    splits = max(len(trial.scores) for trial in trials)

    def stacked(name: str) -> Array:
        columns = [getattr(trial, name) for trial in trials]
        return np.array([np.pad(c, (0, splits - len(c)), constant_values=np.nan) for c in columns])

    return {
        "params": [entry.candidate for entry in entries],
        **{name: stacked(name) for name in ("scores", "fit_seconds", "score_seconds")},
        "rows": np.array(rows) if rows else None,
    }


def cv_results(table: dict[str, Any]) -> dict[str, Any]:
    candidates, scores, rows = table["params"], table["scores"], table["rows"]
    was_run = ~np.isnan(table["fit_seconds"])  # An early round may use only some of the splits.
    results: dict[str, Any] = {}

    def summarise(name: str, values: Doubles) -> None:
        with np.errstate(invalid="ignore"):  # A score may be infinite.
            results[f"mean_{name}"] = values.mean(axis=1, where=was_run)
            results[f"std_{name}"] = values.std(axis=1, where=was_run)

    summarise("fit_time", table["fit_seconds"])
    summarise("score_time", table["score_seconds"])
    for name in sorted({name for candidate in candidates for name in candidate}):
        results[f"param_{name}"] = _parameter_column(candidates, name)
    results["params"] = candidates
    results |= {f"split{split}_test_score": column for split, column in enumerate(scores.T)}
    summarise("test_score", scores)
    resources = [] if rows is None else rows.tolist()
    results["rank_test_score"] = _core.rank_scores(results["mean_test_score"].tolist(), resources)
    if rows is not None:
        results["n_resources"] = rows
    return results


def report_problems(trials: Sequence[Trial]) -> None:
    """Raises ValueError if no candidate has a score. Gives each kind of warning once."""
    fits = sum(len(trial.scores) for trial in trials)
    errors = Counter(error for trial in trials for error in trial.errors.values())
    causes = "".join(f"\n  {count}: {text}" for text, count in errors.most_common(_CAUSES_SHOWN))
    failures = f"{errors.total()} of {fits} fits failed:{causes}"
    unscored = sum(bool(np.isnan(trial.scores).any()) for trial in trials)
    if unscored == len(trials):
        reason = failures if errors else "The scorer gave NaN."
        raise ValueError(f"No candidate has a score on every split. {reason}")
    if errors:
        message = f"{unscored} candidates have the score NaN, as {failures}"
        calls.warn(message, FitFailedWarning)
    elif unscored:
        calls.warn(f"The scorer gave NaN for {unscored} candidates.")
    raised = [each for trial in trials for each in trial.warnings.values()]
    for kind, category in ((True, ConvergenceWarning), (False, UserWarning)):
        texts = [[text for text, is_convergence in fit if is_convergence == kind] for fit in raised]
        if texts := [each for each in texts if each]:
            message = f"{len(texts)} of the search's {fits} fits warned. The first: {texts[0][0]}"
            calls.warn(message, category)


def _parameter_column(candidates: list[Parameters], name: str) -> Array:
    given = {row: candidate[name] for row, candidate in enumerate(candidates) if name in candidate}
    is_numeric = all(isinstance(value, Real) for value in given.values())
    dtype = np.array(list(given.values())).dtype if is_numeric else object
    column: Array = np.ma.masked_all(len(candidates), dtype)  # type: ignore[no-untyped-call]
    for row, value in given.items():
        column[row] = value
    return column
