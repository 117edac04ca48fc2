"""Respells the engine's messages, which name the program's flags, with Python's parameters."""

import contextlib
import re
from collections.abc import Iterator, Sequence

from sklearn.exceptions import ConvergenceWarning

from gramian._core import EngineWarning
from gramian._engine import calls

_QUOTES = "'\""
_QUOTED = r"""(?<!\w)(?:'.*?'|".*?")(?!\w)"""
_FLAG = r"(?<![\w-])--(?P<flag>[a-z]+(?:-[a-z]+)*)"
_WORDS = "svm|ridge|perceptron|logistic|learned|balanced|classification|regression|anomaly|dmy|mdy"
# The user's own text is in quotes. It is matched too, so that a flag inside it stays as it is.
_PARTS = re.compile(
    rf"{_FLAG}(?: (?P<value>{_QUOTED}|(?:{_WORDS})\b|[.,](?!\w)))?"
    rf"|(?<=column )(?P<column>'\d+')|{_QUOTED}"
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
    "positive": "pos_label",
    "seed": "random_state",
    "target": "y",
    "task": "the estimator's class",
    "threads": "n_jobs",
    "time": "time_column",
    "weight": "weight_column",
}


class Messages:
    """The engine's warnings and errors during one call.

    With `numbered`, the engine's columns 1, 2, ... are the caller's 0, 1, ...
    """

    def __init__(self, numbered: bool) -> None:
        self._numbered = numbered
        self._warnings: dict[str, bool] = {}

    def add(self, warnings: Sequence[EngineWarning]) -> None:
        """May be called on any thread. A warning that was added before counts once."""
        self._warnings.update({each.message: each.about_convergence for each in warnings})

    @contextlib.contextmanager
    def told(self) -> Iterator[None]:
        """Gives the warnings at the end of the block. They come before an error, to explain it."""
        try:
            yield
        except ValueError as error:
            self._warn()
            raise ValueError(self.respell(str(error))) from None
        self._warn()

    def respell(self, message: str) -> str:
        return _PARTS.sub(self._respell_part, message)

    def _warn(self) -> None:
        for message, about_convergence in self._warnings.items():
            category = ConvergenceWarning if about_convergence else UserWarning
            calls.warn(self.respell(message), category)

    def _respell_part(self, part: re.Match[str]) -> str:
        flag, value = part["flag"], part["value"]
        if flag is None:
            return self._key(part["column"]) if part["column"] else part[0]
        if flag in _COLUMN_TYPES:
            kind = "ignored" if flag == "ignore" else flag
            return f"column_types={{{self._key(value) if value else '...'}: {kind!r}}}"
        name = _PARAMETERS.get(flag, flag.replace("-", "_"))
        if value is None:
            return name
        if flag == "task":
            return _ESTIMATORS.get(value, name)
        if flag == "missing":
            column, sign, missing = value[1:-1].rpartition("=")
            entry = f"{{{self._key(repr(column))}: {missing!r}}}" if sign else f"[{missing!r}]"
            return f"{name}={entry}"
        if name.endswith("_column"):
            return f"{name}={self._key(value)}"
        return f"{name}={value if value[0] in _QUOTES else repr(value)}"

    def _key(self, quoted_name: str) -> str:
        name = quoted_name[1:-1]
        return str(int(name) - 1) if self._numbered and name.isdecimal() else quoted_name
