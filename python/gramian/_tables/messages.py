"""Respells the engine's messages, which name the program's flags, with Python's parameters."""

import re
from collections.abc import Sequence
from types import TracebackType

from sklearn.exceptions import ConvergenceWarning

from gramian._core import EngineWarning
from gramian._engine import calls

_QUOTED = r"""(?<!\w)(?:'.*?'|".*?")(?!\w)"""
_FLAG = r"(?<![\w-])--(?P<flag>[a-z]+(?:-[a-z]+)*)"
_EXACT = "(?P<exact>--approximate=no)"
_WORD = (
    r"(?:svm|ridge|perceptron|logistic|learned|balanced|auc|classification|regression|anomaly)\b"
)
_VALUE = rf"(?P<value>{_QUOTED}|dmy or mdy|{_WORD}|[.,](?!\w))"
_BEFORE_COLUMN = "(?:(?<=column )|(?<=close in )|(?<=the same )|(?<=the time )|(?<=the weight ))"
# The user's own text is in quotes. It is matched too, so that a flag inside it stays as it is.
_PARTS = re.compile(
    rf"{_EXACT}|{_FLAG}(?: {_VALUE})?|{_BEFORE_COLUMN}(?P<column>{_QUOTED})|{_QUOTED}"
)

_COLUMN_TYPES = {"number", "category", "text", "sequence", "date", "literal", "ignore"}
_ESTIMATORS = {
    "classification": "TableClassifier",
    "regression": "TableRegressor",
    "anomaly": "TableAnomalyDetector",
}
# The other parameters have the names of their flags.
_PARAMETERS = {
    "decimal": "read_csv's decimal",
    "group": "group_column",
    "memory": "cache_size",
    "missing": "missing_values",
    "seed": "random_state",
    "target": "y",
    "threads": "n_jobs",
    "time": "time_column",
    "weight": "weight_column",
}


class Messages:
    """Encloses a call into the engine, and respells its error and its warnings.

    The warnings are given when the block ends. They come before an error, since they may explain
    it. With `numbered`, the engine's columns 1, 2, ... are the caller's 0, 1, ...
    """

    def __init__(self, numbered: bool) -> None:
        self._numbered = numbered
        self._warnings: dict[str, bool] = {}

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is not None and not isinstance(error, ValueError):
            return
        for message, about_convergence in self._warnings.items():
            category = ConvergenceWarning if about_convergence else UserWarning
            calls.warn(self.respell(message), category)
        if kind is ValueError:
            raise ValueError(self.respell(str(error))) from None

    def add(self, warnings: Sequence[EngineWarning]) -> None:
        """May be called on any thread. A warning that was added before counts once."""
        self._warnings.update({each.message: each.about_convergence for each in warnings})

    def respell(self, message: str) -> str:
        column = "..."  # The column that was named last, which a flag without a value is about.

        def respell_part(part: re.Match[str]) -> str:
            nonlocal column
            if part["exact"]:
                return "approximate=False"
            if part["column"]:
                column = self._key(part["column"])
                return column
            return self._parameter(part["flag"], part["value"], column) if part["flag"] else part[0]

        return _PARTS.sub(respell_part, message)

    def _parameter(self, flag: str, value: str | None, column: str) -> str:
        if flag in _COLUMN_TYPES:
            kind = "ignored" if flag == "ignore" else flag
            return f"column_types={{{self._key(value) if value else column}: {kind!r}}}"
        if flag == "task":
            return _ESTIMATORS.get(value or "", "the estimator's class")
        name = _PARAMETERS.get(flag, flag.replace("-", "_"))
        if value is None:
            return name
        if flag == "missing":
            own, sign, missing = value[1:-1].rpartition("=")
            entry = f"{{{self._key(repr(own))}: {missing!r}}}" if sign else f"[{missing!r}]"
            return f"{name}={entry}"
        if value.startswith(("'", '"')):
            return f"{name}={self._key(value)}"
        return f"{name}={' or '.join(map(repr, value.split(' or ')))}"

    def _key(self, quoted_name: str) -> str:
        name = quoted_name[1:-1]
        return str(int(name) - 1) if self._numbered and name.isdecimal() else quoted_name
