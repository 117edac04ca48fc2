"""LinearSVC and LinearSVR."""

from numbers import Real
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import compute_class_weight
from sklearn.utils.extmath import safe_sparse_dot
from sklearn.utils.validation import check_is_fitted, validate_data

from gramian import _core
from gramian._base.docstrings import documented
from gramian._base.parameters import check_parameters, refuse
from gramian._base.persistence import StoredEstimator
from gramian._base.plane import corners_of
from gramian._engine import calls, inputs
from gramian._engine.types import Array, Column, Data, Doubles, Matrix, Seed
from gramian._estimators.labels import (
    ClassWeight,
    balancing_factors,
    engine_codes,
    find_classes,
    require_two_classes,
)

_CHECKED_PARAMETERS = (
    "dual tol C fit_intercept intercept_scaling verbose random_state max_iter n_jobs".split()
)
_SHARED_DESCRIPTIONS = {
    "dual": (
        "'auto' or bool",
        "Accepted as in scikit-learn, and without effect. The method is chosen from the data.",
    ),
    "tol": ("float", "The largest duality gap, as a share of the objective, without a warning."),
    "fit_intercept": ("bool", "Also learn a constant for each function."),
    "intercept_scaling": (
        "float",
        "The intercept is penalised as the weight of a feature that has this value in every row. "
        "A larger value penalises it less.",
    ),
    "random_state": (
        "int, RandomState or None",
        "Draws the order in which rows are visited. None gives the same order every time.",
    ),
    "max_iter": ("int", "The most Newton steps and rounds of descent for each function."),
    "n_iter_": ("int", "The most Newton steps and rounds of descent that any function took."),
    "duality_gap_": (
        "float",
        "No function's objective is above its optimum by more than this share of that objective.",
    ),
}
# A model file has this section if coef_ was sparse.
_SPARSE_SECTION = "python.sparse_coef"


class LinearMachine(StoredEstimator):
    """An estimator whose model is ``coef_`` and ``intercept_``. A caller may change those."""

    _machine_attributes = ("coef_", "intercept_", "n_iter_", "duality_gap_", "_corners")
    _losses: ClassVar[tuple[str, ...]]

    loss: str
    tol: float
    C: float
    fit_intercept: bool
    intercept_scaling: float
    verbose: int
    random_state: Seed
    max_iter: int
    n_jobs: int | None
    coef_: Matrix
    intercept_: Doubles | float
    n_iter_: int
    duality_gap_: float

    def sparsify(self) -> Self:
        """Make ``coef_`` a sparse matrix, which saves memory if most weights are zero.

        Returns
        -------
        self : object
            This estimator.
        """
        check_is_fitted(self)
        rows = sparse.csr_array(self.coef_.reshape(-1, self.coef_.shape[-1]))
        self.coef_ = inputs.to_csr((rows.data, rows.indices, rows.indptr), rows.shape)
        return self

    def densify(self) -> Self:
        """Make ``coef_`` an array again, after ``sparsify``.

        Returns
        -------
        self : object
            This estimator.
        """
        check_is_fitted(self)
        if inputs.is_sparse(self.coef_):
            self.coef_ = self._shaped(self.coef_.toarray())
        return self

    def _shaped(self, weights: Doubles) -> Doubles:
        """``coef_``, from a row of weights for each function."""
        # A product with sparse rows would copy weights in any other order.
        return np.asfortranarray(weights)

    def _options(self) -> _core.LinearOptions:
        # An infinite C suits only the kernel machines.
        if isinstance(self.C, Real) and not 0 < float(self.C) < np.inf:
            refuse(self, "C", "a float in the range (0, inf)")
        check_parameters(self, _CHECKED_PARAMETERS)
        self._check_choice("loss", self._losses)
        if self.max_iter < 0:
            refuse(self, "max_iter", "an int in the range [0, 2**63)")
        options = _core.LinearOptions()
        options.loss = _core.LinearLoss[self.loss]
        options.c, options.tolerance = float(self.C), float(self.tol)
        options.intercept_scaling = float(self.intercept_scaling) if self.fit_intercept else 0.0
        options.max_iterations = int(self.max_iter)
        if self.random_state is not None:
            options.seed = inputs.draw_seed(self.random_state)
        return options

    def _check_choice(self, name: str, choices: tuple[str, ...]) -> None:
        value = getattr(self, name)
        if not (isinstance(value, str) and value in choices):
            refuse(self, name, " or ".join(map(repr, choices)))

    def _train(
        self, rows: _core.Rows, targets: Doubles, weights: Doubles, options: _core.LinearOptions
    ) -> Self:
        printer = calls.ProgressPrinter(type(self).__name__) if self.verbose else None
        call = calls.make_call(calls.Resources(self.n_jobs), printer)
        model = _core.train_linear(rows, targets, weights, options, call)
        self._take_model(model)
        if rows.columns <= 2:  # The weights alone do not say where a picture of them should be.
            self._corners = corners_of(inputs.from_rows(rows, rows.columns))
        if printer:
            printer.write(f"done, {model.iterations} iterations, gap {model.duality_gap:.3g}")
        calls.emit_warnings(model.warnings())
        return self

    def _take_model(self, model: _core.LinearModel) -> None:
        self.coef_ = self._shaped(model.weights())
        intercepts = model.intercepts()
        # scikit-learn has a plain 0.0 for no intercept.
        self.intercept_ = intercepts if self.fit_intercept or intercepts.any() else 0.0
        self.n_iter_, self.duality_gap_ = model.iterations, model.duality_gap

    def _values(self, X: Data) -> Doubles:
        """The value of the only function for each row, or else a column for each function."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        values: Doubles = safe_sparse_dot(X, self.coef_.T, dense_output=True) + self.intercept_
        return values.ravel() if values.shape[1:] == (1,) else values

    def _engine_classes(self) -> Doubles:
        return inputs.NO_VALUES

    def _takes_kernel_matrix(self) -> bool:
        return False

    def _put_machine(self, sections: _core.Sections) -> None:
        weights = self.coef_
        if inputs.is_sparse(weights):
            sections.put_text(_SPARSE_SECTION, "")
            weights = weights.toarray()
        weights = inputs.doubles(np.atleast_2d(weights))
        intercepts = inputs.doubles(np.zeros(len(weights)) + self.intercept_)
        classes = self._engine_classes()
        _core.LinearModel(weights, intercepts, classes, self.n_iter_, self.duality_gap_).put(
            sections
        )

    def _get_machine(self, sections: _core.Sections) -> None:
        self._take_model(_core.LinearModel.get(sections))
        if _SPARSE_SECTION in sections:
            self.sparsify()

    def __getstate__(self) -> dict[str, Any]:
        # The model is plain arrays. Pickle keeps a sparse coef_ small, which the sections do not.
        return dict(BaseEstimator.__getstate__(self))


def linear_from_sections(sections: _core.Sections) -> LinearMachine:
    """An estimator for a model that was not saved from Python."""
    model = _core.LinearModel.get(sections)
    estimator = LinearSVC() if len(model.classes()) else LinearSVR()
    estimator._take_model(model)
    estimator.n_features_in_ = estimator.coef_.shape[-1]
    if isinstance(estimator, LinearSVC):
        estimator.classes_ = model.classes()
    return estimator


@documented
class LinearSVC(ClassifierMixin, LinearMachine):  # type: ignore[misc]
    """A linear classifier for many rows or features, with scikit-learn's objectives.

    It minimises the penalty of the weights, plus C times the weighted sum of the rows' losses.

    Examples
    --------
    >>> from gramian import LinearSVC
    >>> model = LinearSVC().fit([[-2.0], [-1.0], [1.0], [2.0]], ["no", "no", "yes", "yes"])
    >>> model.predict([[-0.5], [3.0]]).tolist()
    ['no', 'yes']
    """

    _losses = ("hinge", "squared_hinge")
    _plain_attributes = (*LinearMachine._plain_attributes, "classes_")
    _descriptions: ClassVar = _SHARED_DESCRIPTIONS | {
        "penalty": (
            "{'l1', 'l2'}",
            "'l2' is half the sum of the squared weights. 'l1' is the sum of their sizes, which "
            "sets many to zero. It requires the squared hinge.",
        ),
        "loss": ("{'hinge', 'squared_hinge'}", "The hinge is ``max(0, 1 - y * f(x))``."),
        "multi_class": (
            "{'ovr', 'crammer_singer'}",
            "'ovr' fits each class against the rest. 'crammer_singer' fits all classes at once, "
            "with a hinge of its own, and ignores ``loss`` and ``penalty``.",
        ),
        "class_weight": (
            "dict, 'balanced' or None",
            "From class to a factor on C. With more than two classes against the rest, it counts "
            "only in that class's function. 'balanced' is inversely proportional to the weight of "
            "the class's rows.",
        ),
        "classes_": ("ndarray of shape (n_classes,)", "The sorted labels."),
        "coef_": (
            "ndarray of shape (n_functions, n_features)",
            "The weights of each class's function. Two classes have one function.",
        ),
    }
    classes_: Array

    def __init__(
        self,
        penalty: Literal["l1", "l2"] = "l2",
        loss: Literal["hinge", "squared_hinge"] = "squared_hinge",
        *,
        dual: bool | Literal["auto"] = "auto",
        tol: float = 1e-4,
        C: float = 1.0,
        multi_class: Literal["ovr", "crammer_singer"] = "ovr",
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: ClassWeight = None,
        verbose: int = 0,
        random_state: Seed = None,
        max_iter: int = 1000,
        n_jobs: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.loss = loss
        self.dual = dual
        self.tol = tol
        self.C = C
        self.multi_class = multi_class
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def fit(self, X: Data, y: ArrayLike, sample_weight: Column = None) -> Self:
        """Train afresh. Ctrl-C stops the fit; a fit that fails leaves the estimator unfitted.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of k counts as k copies of the row.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        with self._fresh_fit():
            options = self._options()
            rows, y = inputs.training_rows_and_targets(self, X, y)
            weights = inputs.row_weights(sample_weight, rows.size)
            self.classes_, positions = find_classes(y)
            masses = np.bincount(positions, weights if len(weights) else None)
            require_two_classes(masses > 0)
            codes = self._engine_classes()
            factors = self._class_factors(y, masses)
            options.class_weights = dict(zip(codes.tolist(), factors.tolist(), strict=True))
            return self._train(rows, codes[positions], weights, options)

    def decision_function(self, X: Data) -> Doubles:
        """Evaluate ``X @ coef_.T + intercept_``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        scores : ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, positive for the second.
        """
        return self._values(X)

    def predict(self, X: Data) -> Array:
        """Classify.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            The class of the highest score.
        """
        scores = self.decision_function(X)
        positions = (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)
        labels: Array = self.classes_[positions]
        return labels

    def _options(self) -> _core.LinearOptions:
        options = super()._options()
        check_parameters(self, ["class_weight"])
        self._check_choice("penalty", ("l1", "l2"))
        self._check_choice("multi_class", ("ovr", "crammer_singer"))
        if self.multi_class == "crammer_singer":
            options.loss = _core.LinearLoss.crammer_singer
        elif (self.penalty, self.loss) == ("l1", "hinge"):
            raise ValueError(
                "Unsupported set of arguments: penalty='l1' with loss='hinge' is not supported. "
                "Use loss='squared_hinge'."
            )
        else:
            options.penalty = _core.LinearPenalty[self.penalty]
        return options

    def _class_factors(self, y: Array, masses: Array) -> Doubles:
        """`masses` holds the weight of each class's rows."""
        if self.class_weight is None:
            return np.ones(len(masses))
        if self.class_weight == "balanced":
            return balancing_factors(masses)
        factors = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        return inputs.without_negatives(factors, "class_weight")

    def _engine_classes(self) -> Doubles:
        return engine_codes(self.classes_)


@documented
class LinearSVR(RegressorMixin, LinearMachine):  # type: ignore[misc]
    """Linear regression for many rows or features, with scikit-learn's objectives.

    It minimises half the sum of the squared weights, plus C times the weighted sum of the rows'
    losses.

    Examples
    --------
    >>> from gramian import LinearSVR
    >>> model = LinearSVR(C=10).fit([[0.0], [1.0], [2.0]], [1.0, 3.0, 5.0])
    >>> model.predict([[4.0]]).round(2).tolist()
    [9.0]
    """

    _losses = ("epsilon_insensitive", "squared_epsilon_insensitive")
    _descriptions: ClassVar = _SHARED_DESCRIPTIONS | {
        "loss": (
            "{'epsilon_insensitive', 'squared_epsilon_insensitive'}",
            "The first is ``max(0, abs(y - f(x)) - epsilon)``, and the second is its square.",
        ),
        "coef_": ("ndarray of shape (n_features,)", "The weights of the features."),
    }

    def __init__(
        self,
        *,
        epsilon: float = 0.0,
        tol: float = 1e-4,
        C: float = 1.0,
        loss: Literal["epsilon_insensitive", "squared_epsilon_insensitive"] = "epsilon_insensitive",
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        dual: bool | Literal["auto"] = "auto",
        verbose: int = 0,
        random_state: Seed = None,
        max_iter: int = 1000,
        n_jobs: int | None = None,
    ) -> None:
        self.epsilon = epsilon
        self.tol = tol
        self.C = C
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.dual = dual
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def fit(self, X: Data, y: ArrayLike, sample_weight: Column = None) -> Self:
        """Train afresh. Ctrl-C stops the fit; a fit that fails leaves the estimator unfitted.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,)
            The targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of k counts as k copies of the row.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        with self._fresh_fit():
            options = self._options()
            check_parameters(self, ["epsilon"])
            options.epsilon = float(self.epsilon)
            rows, y = inputs.training_rows_and_targets(self, X, y)
            weights = inputs.row_weights(sample_weight, rows.size)
            return self._train(rows, inputs.doubles(y), weights, options)

    def predict(self, X: Data) -> Doubles:
        """Evaluate ``X @ coef_ + intercept_``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        values : ndarray of shape (n_samples,)
            The predicted targets.
        """
        return self._values(X)

    def _shaped(self, weights: Doubles) -> Doubles:
        return weights.ravel()
