"""Draws a fitted model."""

from typing import Any

from gramian._base.pictures import Picture, ShowsPicture
from gramian._base.plane import draw_estimator
from gramian._engine.types import Column
from gramian._tables.reports import Reports


def plot(model: Any, X: Any = None, y: Column = None) -> Picture:
    """Draw a model's boundary, or its fitted curve, among some rows.

    Parameters
    ----------
    model : estimator
        A fitted classifier, regressor or outlier detector of one or two features. It may be a
        pipeline. A table model may have any number of columns, and is drawn as ``gramian plot``
        draws it.
    X : array-like or data frame, default=None
        The rows. Without them, the picture has those that the model has kept, such as its support
        vectors.
    y : array-like of shape (n_samples,), default=None
        Their targets. Without them, the rows are coloured by their predictions. A table model
        also finds its target among the columns of X.

    Returns
    -------
    picture : Picture
        A notebook shows it, ``picture.save("file.svg")`` writes it. ``picture.svg`` is its text.

    Raises
    ------
    ValueError
        If there are more than two features, or the model has kept no rows and X is not given.

    Examples
    --------
    >>> import gramian
    >>> X, y = [[0, 0], [1, 1], [0, 1], [1, 0]], ["same", "same", "differ", "differ"]
    >>> gramian.plot(gramian.SVC().fit(X, y), X, y).svg[:4]
    '<svg'
    """
    if isinstance(model, ShowsPicture | Reports):
        return model._picture(X, y)
    return Picture(draw_estimator(model, X, y))
