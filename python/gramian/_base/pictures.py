"""A picture of a model, and its place in an estimator's notebook display."""

import base64
import contextlib
import os
from pathlib import Path
from typing import Any

from gramian import _core
from gramian._base.plane import draw_estimator
from gramian._engine.types import Column

# A picture takes about 50,000 predictions, and a notebook should not wait long for one unasked.
MOST_CENTRES_UNASKED = 10_000


class Picture:
    """What ``gramian.plot`` gives. A notebook shows it.

    Attributes
    ----------
    svg : str
        The text of an SVG file.
    """

    def __init__(self, svg: str) -> None:
        self.svg = svg

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture as SVG.

        Parameters
        ----------
        path : str or path-like
            The file, which is replaced whole or not at all. Its suffix, if any, must be ``.svg``.
        """
        if Path(path).suffix.lower() not in ("", ".svg"):
            raise ValueError(f"The picture is SVG, so {os.fspath(path)} should end in .svg.")
        _core.save_text(path, self.svg)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<gramian picture: a notebook shows it, and save(path) writes it as SVG>"


class ShowsPicture:
    """Adds the picture of a fitted model of one or two features to scikit-learn's display."""

    def _picture(self, X: Any, y: Column) -> Picture:
        return Picture(draw_estimator(self, X, y))

    def _is_quick_to_draw(self) -> bool:
        machine: Any = getattr(self, "best_estimator_", self)
        if getattr(self, "n_features_in_", 0) not in (1, 2) or "_kernel_functions" in vars(machine):
            return False
        centres = machine._expansion().centres().size if hasattr(machine, "_expansion") else 0
        return bool(centres <= MOST_CENTRES_UNASKED)

    def _picture_html(self) -> str:
        # A display must not fail. `gramian.plot` says why a model has no picture.
        with contextlib.suppress(Exception):
            if self._is_quick_to_draw():
                # As an image, it is out of reach of the notebook's styles and of its formulas.
                data = base64.b64encode(self._picture(None, None).svg.encode()).decode()
                return (
                    '<img alt="A picture of the model" style="max-width:100%" '
                    f'src="data:image/svg+xml;base64,{data}">'
                )
        return ""

    def _repr_html_inner(self) -> str:
        return str(super()._repr_html_inner()) + self._picture_html()  # type: ignore[misc]

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**kwargs)  # type: ignore[misc]
        if "text/html" in bundle:
            bundle["text/html"] += self._picture_html()
        return bundle
