"""``gramian.explain``, which finds out what kind of model it was given."""

from typing import Any

from gramian._base.kernel_estimator import KernelMachine
from gramian._estimators.linear import LinearMachine
from gramian._explaining.explanation import Explanation
from gramian._explaining.machines import explain_machine
from gramian._explaining.tables import explain_table_estimator, explain_table_model
from gramian._tables.base import TableData, TableEstimator
from gramian._tables.model import TableModel
from gramian._tuning.machine import TunedMachine


def explain(model: Any, X: TableData, background: TableData | None = None) -> Explanation:
    """Give each feature's Shapley value: its share in each prediction.

    The values add up to ``decision_function``, or else to ``predict`` or ``transform``. An ``SVC``
    of more than two classes is explained pair by pair, as with ``decision_function_shape="ovo"``.
    For anomalies, a negative value speaks for an anomaly.

    The values are exact for sums and products of linear, polynomial, RBF and Laplacian kernels,
    unless those multiply out to very many terms. Other kernels are exact on at most 10 features,
    none of them a text or a sequence. A ``TableRegressor`` whose learned kernel predicts the square
    root of a skewed target is exact on at most 8 such columns. All else is sampled, with a warning.

    Parameters
    ----------
    model : fitted estimator of gramian, or a result of ``gramian.load``
        Its ``n_jobs`` sets the threads.
    X : array-like, sparse matrix or data frame of shape (n_samples, n_features)
        The rows to explain, as the model's ``predict`` takes them.
    background : array-like, sparse matrix or data frame, default=None
        The rows to compare with, such as 100 rows of training. All of them are used, and the time
        grows with their number. By default, a table model takes 50 training rows that it has
        stored, and a kernel machine takes 50 of its support vectors or centres. ``LinearSVC`` and
        ``LinearSVR`` have neither, and take X itself.

    Returns
    -------
    explanation : Explanation
        It has ``values``, ``base_values`` and ``feature_names``, and ``to_shap()`` for plots.

    Raises
    ------
    TypeError
        If the model is not one of gramian's machines.
    ValueError
        If it takes strings or a precomputed kernel, which have no features.

    Warns
    -----
    UserWarning
        If the values are sampled, or if fewer than 20 rows are their own background.

    Examples
    --------
    >>> import gramian
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 3, 4]
    >>> model = gramian.KernelRidge(kernel="linear", alpha=1e-6).fit(X, y)
    >>> gramian.explain(model, [[1, 1]], background=X).values.round(3).tolist()
    [[1.5, 0.5]]
    """
    if isinstance(model, TunedMachine):
        model = model._best()
    if isinstance(model, TableEstimator):
        return explain_table_estimator(model, X, background)
    if isinstance(model, TableModel):
        return explain_table_model(model, X, background)
    if isinstance(model, KernelMachine | LinearMachine):
        return explain_machine(model, X, background)
    package = type(model).__module__.partition(".")[0]
    raise TypeError(
        f"gramian.explain cannot explain {package}'s {type(model).__name__}. {_advice(model)}"
    )


def _advice(model: object) -> str:
    if hasattr(model, "steps"):
        return (
            "Explain its last step on the transformed rows: "
            "gramian.explain(pipeline[-1], pipeline[:-1].transform(X))."
        )
    if hasattr(model, "best_estimator_") or hasattr(model, "refit"):
        return "Explain the best_estimator_ of the fitted search."
    return (
        "It takes only gramian's own machines and table models. Fit one of those, such as "
        "gramian.SVC or gramian.TableClassifier, on the same rows."
    )
