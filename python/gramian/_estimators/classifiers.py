"""SVC and NuSVC."""

import itertools
from collections.abc import Callable, Set
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import column_or_1d
from sklearn.utils.metaestimators import available_if

from gramian import _core
from gramian._base.caching import cached_property
from gramian._base.docstrings import documented
from gramian._base.kernel_parameter import Gamma, KernelParameter
from gramian._engine import calls, inputs
from gramian._engine.types import Array, Data, Doubles, Matrix, Seed
from gramian._estimators import labels
from gramian._estimators.approximation import Approximate
from gramian._estimators.streaming import ChunkTargets, StreamingMachine
from gramian._estimators.svm import SHARED_PARAMETERS, SupportVectorMachine

_CLASSIFIER_PARAMETERS = (
    *SHARED_PARAMETERS,
    *"probability class_weight decision_function_shape break_ties random_state".split(),
)


class ProbabilityMismatchWarning(UserWarning):
    """For some rows, the most probable class is not the one that ``predict`` gives."""


def wants_probabilities(estimator: BaseEstimator) -> bool:
    return bool(estimator.probability) and estimator.probability != "deprecated"


class ProbabilityMixin:
    """For a classifier that has probabilities only if its ``_offers_probabilities`` says so."""

    _probabilities: Callable[[Data], Doubles]

    @available_if(lambda self: self._offers_probabilities())  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Data) -> Doubles:
        """Give each class's probability. Requires ``probability=True``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``.

        Warns
        -----
        ProbabilityMismatchWarning
            If for some rows the most probable class is not that of ``predict``.
        """
        return self._probabilities(X)

    @available_if(lambda self: self._offers_probabilities())  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Data) -> Doubles:
        """Give the logarithm of ``predict_proba``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        log_probabilities : ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``.
        """
        logarithms: Doubles = np.log(self.predict_proba(X))
        return logarithms


class SupportVectorClassifier(ClassifierMixin, ProbabilityMixin, StreamingMachine):  # type: ignore[misc]
    _plain_attributes = (*SupportVectorMachine._plain_attributes, "classes_", "class_weight_")

    probability: bool
    class_weight: labels.ClassWeight
    decision_function_shape: Literal["ovr", "ovo"]
    break_ties: bool
    random_state: Seed

    classes_: Array
    class_weight_: Doubles

    def predict(self, X: Data) -> Array:
        """Give the class that wins the most of its pairs.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            Members of ``classes_``.
        """
        self._fitted_model()  # Raises if there has been no fit.
        self._check_tie_breaking()
        if self._breaks_ties():
            positions = self.decision_function(X).argmax(axis=1)
        else:
            positions = self._engine_classes.searchsorted(self._predict_values(X))
        predicted: Array = self.classes_.take(positions)
        return predicted

    def decision_function(self, X: Data) -> Doubles:
        """Give the scores behind ``predict``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.

        Returns
        -------
        scores : ndarray
            With two classes, of shape (n_samples,) and positive for ``classes_[1]``. With more,
            a column for each class or each pair, as ``decision_function_shape`` says.
        """
        pairwise = self._decision_values(X)
        return labels.decision_scores(pairwise, len(self.classes_), self.decision_function_shape)

    @cached_property
    def margin_(self) -> float:
        try:
            return _core.margin_width(self._fitted_model(), calls.make_call(self))
        except ValueError as error:
            if not self.__sklearn_is_fitted__():
                raise
            raise AttributeError(f"margin_ is not available: {error}") from None

    def slack(self, X: Data, y: ArrayLike) -> Doubles:
        """Give how far each row falls short of its side of the margin. Requires two classes.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or their precomputed kernel values against the training rows.
        y : array-like of shape (n_samples,)
            Their labels, which are members of ``classes_``.

        Returns
        -------
        slack : ndarray of shape (n_samples,)
            ``max(0, 1 - y * f(x))`` for y = ±1: 0 outside the margin, and over 1 for an error.
        """
        model = self._sorted_model
        known = dict(zip(self.classes_.tolist(), model.classes().tolist(), strict=True))
        codes = [known.get(label, np.nan) for label in column_or_1d(y, warn=True).tolist()]
        return _core.slack(model, np.array(codes, dtype=np.float64), *self._prediction_input(X))

    def _offers_probabilities(self) -> bool:
        if not wants_probabilities(self):
            raise AttributeError("predict_proba is not available when probability=False")
        return True

    def _probabilities(self, X: Data) -> Doubles:
        model = self._fitted_model()
        if not model.has_probabilities():
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        rows, call = self._prediction_input(X)
        probabilities, most_probable, predicted = model.probabilities(rows, call)
        if self._breaks_ties():
            pairwise = self._sorted_model.decision_values(rows, call)
            scores = _core.one_against_rest(pairwise, len(self.classes_))
            predicted = self._engine_classes[scores.argmax(axis=1)]
        if (most_probable != predicted).any():
            # The text is always the same, so that Python shows it only once for each calling line.
            calls.warn(
                "For some rows the most probable class is not the one that predict gives, because "
                "probabilities are calibrated separately. Use one or the other throughout.",
                ProbabilityMismatchWarning,
            )
        return probabilities.take(model.classes().argsort(), axis=1)

    def _check_tie_breaking(self) -> None:
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")

    def _breaks_ties(self) -> bool:
        return self.break_ties and self.decision_function_shape == "ovr" and len(self.classes_) > 2

    def _engine_targets(self, y: Array, weights: Doubles, options: _core.Options) -> Doubles:
        classes, positions = labels.find_classes(y)
        class_weights = labels.weights_of_classes(self.class_weight, classes, y)
        present = class_weights != 0
        if len(weights):
            present &= np.bincount(positions, weights != 0) > 0
        labels.require_two_classes(present)
        codes = labels.engine_codes(classes)
        self._add_class_options(classes, codes, class_weights, options)
        self.classes_, self.class_weight_ = classes[present], class_weights[present]
        return codes[positions]

    def _chunk_targets(
        self, y: Array, classes: ArrayLike | None, options: _core.Options
    ) -> ChunkTargets:
        if self.class_weight == "balanced":
            raise ValueError(
                "class_weight 'balanced' is not supported for partial_fit, since one chunk does "
                "not tell the sizes of the classes. Pass a dict, such as one made from "
                "sklearn.utils.compute_class_weight on a large sample."
            )
        if isinstance(classes, Set):
            classes = list(classes)
        given = None if classes is None else np.unique(classes)
        if self.__sklearn_is_fitted__():
            labels.require_same_classes(given, self.classes_)
            known, codes = self.classes_, self._engine_classes
        else:
            known = labels.find_classes(y)[0] if given is None else given
            codes = labels.engine_codes(known)
        if len(known) < 2:
            raise ValueError(
                f"The number of classes has to be greater than one; got {len(known)} class. Pass "
                "every label of the stream as classes on the first call to partial_fit."
            )
        positions = labels.positions_among(y, known)
        class_weights = labels.weights_of_classes(self.class_weight, known, known)
        self._add_class_options(known, codes, class_weights, options)
        attributes = {"classes_": known, "class_weight_": class_weights}
        return ChunkTargets(codes[positions], codes, attributes)

    def _add_class_options(
        self, classes: Array, codes: Doubles, class_weights: Doubles, options: _core.Options
    ) -> None:
        if not labels.fit_in_doubles(classes):
            # A lone surrogate in a name could not be passed on as UTF-8.
            names = (str(name).encode(errors="replace").decode() for name in classes)
            options.class_names = dict(zip(codes.tolist(), names, strict=True))
        options.class_weights = dict(zip(codes.tolist(), class_weights.tolist(), strict=True))
        if wants_probabilities(self):
            options.probability = True
            if not self._approximates():  # An approximate fit has its seed already.
                options.seed = inputs.draw_seed(self.random_state)

    @property
    def _engine_classes(self) -> Doubles:
        return self._sorted_model.classes()

    @cached_property
    def n_iter_(self) -> Array:
        # Each report of an approximate model holds the same total, as its pairs share their work.
        reports = self._reports() if self.approximation_ is None else self._reports()[:1]
        steps = np.array([report.iterations for report in reports])
        return steps.astype(np.int32) if steps.max() < 2**31 else steps

    @cached_property
    def probA_(self) -> Doubles:
        return self._sorted_model.probability_a()

    @cached_property
    def probB_(self) -> Doubles:
        return self._sorted_model.probability_b()

    def _linear_weights(self) -> Matrix:
        if self.approximation_ is not None:
            return super()._linear_weights()
        coefficients, vectors = self.dual_coef_, self.support_vectors_
        bounds = itertools.pairwise([0, *self.n_support_.cumsum()])
        # Row r of a class's share is what its vectors add to the weights of the function that
        # separates it from the r-th of the other classes.
        shares = [coefficients[:, begin:end] @ vectors[begin:end] for begin, end in bounds]
        weights = [
            shares[first][second - 1 : second] + shares[second][first : first + 1]
            for first, second in itertools.combinations(range(len(shares)), 2)
        ]
        if sparse.issparse(vectors):
            return sparse.vstack(weights, format="csr")
        return np.vstack(weights)

    @classmethod
    def _from_model(cls, model: _core.Model) -> Self:
        estimator = super()._from_model(model)
        estimator.classes_ = labels.classes_of_codes(estimator._engine_classes)
        estimator.probability = model.has_probabilities()
        return estimator

    def _get_machine(self, sections: _core.Sections) -> None:
        super()._get_machine(sections)
        if np.shape(vars(self).get("classes_", ())) != self._model.classes().shape:
            raise ValueError("the stored class labels do not match the model's classes")


@documented
class SVC(SupportVectorClassifier):
    """Support vector classifier, in which C sets the cost of an error.

    More than two classes are told apart pair by pair, and the pairs vote.

    Examples
    --------
    >>> from gramian import SVC
    >>> SVC().fit([[0.0], [1.0], [4.0], [5.0]], ["a", "a", "b", "b"]).predict([[4.5]]).tolist()
    ['b']
    """

    _formulation = _core.Formulation.c_svc
    _checked_parameters = ("C", *_CLASSIFIER_PARAMETERS)

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: KernelParameter = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: labels.ClassWeight = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        random_state: Seed = None,
        warm_start: bool = False,
        approximate: Approximate = False,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.warm_start = warm_start
        self.approximate = approximate
        self.n_jobs = n_jobs
        self.device = device


@documented
class NuSVC(SupportVectorClassifier):
    """Support vector classifier, in which nu sets the share of support vectors.

    Examples
    --------
    >>> from gramian import NuSVC
    >>> NuSVC().fit([[0.0], [1.0], [4.0], [5.0]], [1, 1, 2, 2]).predict([[0.5]]).tolist()
    [1]
    """

    _formulation = _core.Formulation.nu_svc
    _checked_parameters = ("nu", *_CLASSIFIER_PARAMETERS)

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: KernelParameter = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: labels.ClassWeight = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        random_state: Seed = None,
        warm_start: bool = False,
        approximate: Approximate = False,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.warm_start = warm_start
        self.approximate = approximate
        self.n_jobs = n_jobs
        self.device = device
