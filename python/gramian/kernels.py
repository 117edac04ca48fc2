"""Kernels as objects, to be composed with ``+``, ``*`` and ``**`` and given to any estimator.

A parameter left as None takes the estimator's ``gamma``, ``coef0`` or ``degree``. With no
estimator those are 1, 1 and 3.

Examples
--------
>>> from gramian.kernels import parse, poly, rbf
>>> kernel = 0.7 * rbf(gamma=2) + 0.3 * poly(degree=2)
>>> kernel
0.7*rbf(gamma=2) + 0.3*poly(degree=2)
>>> kernel == parse(str(kernel))
True
>>> poly(degree=2)([[1, 2]], [[3, 4]])
array([[144.]])
"""

from __future__ import annotations

import copy
import itertools
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gramian import _core
from gramian._engine import calls, expressions, feature_maps, inputs
from gramian._engine.kernel_functions import KernelFunctions
from gramian._engine.types import Data, Doubles, KernelFunction

__all__ = [
    "Kernel",
    "chi2",
    "columns",
    "cosine",
    "exp",
    "function",
    "intersection",
    "laplacian",
    "learned",
    "linear",
    "matern",
    "mismatch",
    "normalize",
    "parse",
    "poly",
    "rbf",
    "sigmoid",
    "spectrum",
    "weighted_degree",
]


class Kernel:
    """A kernel expression, as the functions of this module make it.

    Two kernels are equal if they have the same text and call the same functions.
    """

    __array_ufunc__ = None  # A NumPy number times a kernel is a kernel, not an array.

    # The functions in the expression are only names, until _bind or an estimator fills them in.
    def __init__(self, expression: _core.Kernel, functions: Mapping[str, KernelFunction]) -> None:
        self._expression = expression
        self._functions = dict(functions)

    @property
    def weights(self) -> Doubles | None:
        """The features' weights in the leftmost leaf that has any, as a copy. Otherwise None."""
        found = (part.weights for part in expressions.parts(self._expression))
        return next((np.array(weights) for weights in found if weights), None)

    def __call__(self, X: Data, Z: Data | None = None) -> Doubles:
        """Give the Gram matrix, in double precision.

        Parameters
        ----------
        X : {array-like, sparse matrix, frame} of shape (n_x, n_features), or n_x strings
            A frame supplies the names of the columns.
        Z : like X, of n_z rows, default=None
            None stands for X.

        Returns
        -------
        matrix : ndarray of shape (n_x, n_z)
            The kernel's value for each row of X against each row of Z.
        """
        expression, rows = self._bind(X) if Z is None else self._bind(X, Z)
        call = calls.make_call(calls.Resources())
        return expression.matrix(rows[0], rows[-1], call)

    def feature_map(self, X: Data, order: int | None = None) -> feature_maps.FeatureMap:
        """Give the features of X whose dot products are this kernel.

        Parameters
        ----------
        X : {array-like, sparse matrix, frame} of shape (n_samples, n_features)
            The rows.
        order : int, default=None
            The degree at which to cut off an infinite map, such as that of ``rbf``.

        Returns
        -------
        features : ndarray of shape (n_samples, n_mapped)
            Its attribute ``names`` gives the monomial in each column.
        """
        return feature_maps.feature_map(self._expression, X, order)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Give the parameters, with None for those left out.

        A lone leaf has plain names, such as ``gamma``. In an expression each has its part's name
        in front, as in ``rbf__gamma`` and ``power__exponent``. Parts of one name are numbered
        from the left: ``scale_1__weight``, ``scale_2__weight``. A function that has ``get_params``,
        as scikit-learn's Gaussian-process kernels do, adds its own: ``RBF__length_scale``.
        A leaf's ``weights`` are listed only if it has some, but ``set_params`` can always set them.

        Parameters
        ----------
        deep : bool, default=True
            Makes no difference.

        Returns
        -------
        params : dict
            From name to value.
        """
        given = [expressions.parameters_of(part) for part in expressions.parts(self._expression)]
        own = {
            key: given[part][name]
            for key, (part, name) in self._parameter_places().items()
            if name != "weights" or given[part][name] is not None
        }
        return own | self._function_parameters()

    def set_params(self, **params: Any) -> Self:
        """Change this kernel, but none that was built from it or that it was built from.

        Parameters
        ----------
        **params : dict
            Named as by ``get_params``. A plain name will do if only one part has it.

        Returns
        -------
        self : Kernel
            This kernel.
        """
        places = self._parameter_places()
        changes: dict[int, dict[str, object]] = {}
        functions: dict[str, Any] = dict(self._functions)
        of_functions = self._function_parameters()
        for key, value in params.items():
            if key in of_functions:
                owner = next(name for name in functions if key.startswith(f"{name}__"))
                functions[owner] = copy.deepcopy(functions[owner])
                functions[owner].set_params(**{key.removeprefix(f"{owner}__"): value})
                continue
            found = [place for full, place in places.items() if key in (full, place[1])]
            if len(found) != 1:
                raise ValueError(
                    f"Invalid parameter {key!r} for the kernel {self}. "
                    f"Valid parameters are: {[*places, *of_functions]}."
                )
            part, name = found[0]
            changes.setdefault(part, {})[name] = value
        self._expression, self._functions = (
            expressions.rebuilt(self._expression, changes, {}),
            functions,
        )
        return self

    def __add__(self, other: Kernel | KernelFunction | float) -> Kernel:
        return _combine(operator.add, self, other)

    def __radd__(self, other: KernelFunction | float) -> Kernel:
        return _combine(operator.add, other, self)

    def __mul__(self, other: Kernel | KernelFunction | float) -> Kernel:
        return _combine(operator.mul, self, other)

    def __rmul__(self, other: KernelFunction | float) -> Kernel:
        return _combine(operator.mul, other, self)

    def __pow__(self, exponent: int) -> Kernel:
        return _wrap("power", self, exponent=exponent)

    def __neg__(self) -> Kernel:
        return -1 * self  # The engine refuses this, and its error says why.

    def __sub__(self, other: Kernel | float) -> Kernel:
        return self + -other

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Kernel):
            return NotImplemented
        return str(self) == str(other) and self._functions == other._functions

    def __repr__(self) -> str:
        return str(self._expression)

    def __copy__(self) -> Kernel:
        return Kernel(self._expression, self._functions)

    def __sklearn_clone__(self) -> Kernel:
        return copy.copy(self)

    def __reduce__(self) -> tuple[object, ...]:
        return parse, (str(self), self._functions)

    def _bind(self, *tables: Data) -> tuple[_core.Kernel, list[_core.Rows]]:
        """The engine's kernel, ready to run, and the rows of each table."""
        functions = KernelFunctions(self._expression, self._functions)
        expression = functions.bind(self._expression, owned=False)
        if functions.takes_items:
            return expression, [functions.keep(table) for table in tables]
        rows, names = inputs.comparable_rows(tables)
        return expressions.with_columns(expression, names, rows[0]), rows

    def _function_parameters(self) -> dict[str, Any]:
        return {
            f"{name}__{key}": value
            for name, code in self._functions.items()
            if hasattr(code, "get_params") and hasattr(code, "set_params")
            for key, value in code.get_params().items()
        }

    def _parameter_places(self) -> dict[str, tuple[int, str]]:
        """Maps each key of get_params to the position of its part and its name in that part."""
        nodes = list(expressions.parts(self._expression))
        totals, seen = Counter(node.name for node in nodes), Counter[str]()
        places = {}
        for number, node in enumerate(nodes):
            seen[node.name] += 1
            label = node.name if totals[node.name] == 1 else f"{node.name}_{seen[node.name]}"
            for name in expressions.parameters_of(node):
                places[name if len(nodes) == 1 else f"{label}__{name}"] = (number, name)
        return places


_Operand: TypeAlias = Kernel | KernelFunction | str | float


def parse(text: str, functions: Mapping[str, KernelFunction] | None = None) -> Kernel:
    """Read what ``str(kernel)`` writes. ``@name`` stands for ``functions[name]``."""
    functions = functions or {}
    expression = _core.Kernel.parse(text, dict.fromkeys(functions, expressions.unbound))
    used = [part.function_name for part in expressions.parts(expression) if part.name == "function"]
    return Kernel(expression, {name: functions[name] for name in used})


def linear() -> Kernel:
    """``x @ z``."""
    return _leaf("linear")


def poly(
    degree: int | None = None, gamma: float | None = None, coef0: float | None = None
) -> Kernel:
    """``(gamma * x @ z + coef0) ** degree``."""
    return _leaf("poly", degree=degree, gamma=gamma, coef0=coef0)


def rbf(
    gamma: float | None = None, sigma: float | None = None, weights: ArrayLike | None = None
) -> Kernel:
    """``exp(-gamma * sum(weights * (x - z)**2))``.

    Give gamma, or sigma for ``gamma = 1 / (2 * sigma**2)``. ``weights`` has one number for each
    feature, none of them negative. By default they are all 1.
    """
    return _leaf("rbf", gamma=gamma, sigma=sigma, weights=weights)


def sigmoid(gamma: float | None = None, coef0: float | None = None) -> Kernel:
    """``tanh(gamma * x @ z + coef0)``, which is not positive semi-definite in general."""
    return _leaf("sigmoid", gamma=gamma, coef0=coef0)


def laplacian(gamma: float | None = None, weights: ArrayLike | None = None) -> Kernel:
    """``exp(-gamma * sum(weights * abs(x - z)))``. ``weights`` are as for ``rbf``."""
    return _leaf("laplacian", gamma=gamma, weights=weights)


def matern(length_scale: float | None = None, nu: float | None = None) -> Kernel:
    """As scikit-learn's ``Matern``. nu is 0.5, 1.5 or 2.5. The defaults are 1 and 1.5."""
    return _leaf("matern", length_scale=length_scale, nu=nu)


def cosine() -> Kernel:
    """``x @ z / (|x| * |z|)``, and 0 for a zero row."""
    return _leaf("cosine")


def chi2(gamma: float | None = None) -> Kernel:
    """``exp(-gamma * sum((x - z)**2 / (x + z)))``, on non-negative data."""
    return _leaf("chi2", gamma=gamma)


def intersection() -> Kernel:
    """``sum(minimum(x, z))``, on non-negative data."""
    return _leaf("intersection")


def spectrum(
    k: int | None = None, fold_case: bool = False, reverse_complement: bool = False
) -> Kernel:
    """On strings: the dot product of the counts of k-mers. k defaults to 3.

    ``fold_case`` takes A to Z as a to z. ``reverse_complement`` adds the counts of the opposite
    DNA strand.
    """
    return _string_leaf("spectrum", fold_case, reverse_complement, k=k)


def mismatch(
    k: int | None = None,
    m: int | None = None,
    fold_case: bool = False,
    reverse_complement: bool = False,
    alphabet: int | None = None,
) -> Kernel:
    """As ``spectrum``, but a k-mer also counts for all within m substitutions.

    k and m default to 5 and 1. ``alphabet`` is the number of symbols: by default those in the
    training rows, and 4 if they are all DNA letters.
    """
    return _string_leaf("mismatch", fold_case, reverse_complement, k=k, m=m, alphabet=alphabet)


def weighted_degree(
    degree: int | None = None, fold_case: bool = False, reverse_complement: bool = False
) -> Kernel:
    """On strings of one length: a weighted count of the k-mers up to degree that line up."""
    return _string_leaf("weighted_degree", fold_case, reverse_complement, degree=degree)


def function(function: KernelFunction, name: str | None = None) -> Kernel:
    """Your own kernel: ``function(X, Z)`` gives the matrix for two blocks of rows.

    It is called on many small blocks, from several threads. Its text is ``@name``, and the name
    defaults to the function's own.
    """
    if not callable(function):
        raise TypeError(f"A kernel must be text, a Kernel or a callable, not {function!r}.")
    if name is None:
        own_name = getattr(function, "__name__", type(function).__name__)
        name = re.sub(r"\W", "", own_name, flags=re.ASCII) or "function"
    return Kernel(_core.Kernel.function(name, expressions.unbound), {name: function})


def exp(kernel: Kernel | KernelFunction) -> Kernel:
    """``exp(K(x, z))``."""
    return _wrap("exp", kernel)


def normalize(kernel: Kernel | KernelFunction) -> Kernel:
    """``K(x, z) / sqrt(K(x, x) * K(z, z))``, and 0 where either of those is 0."""
    return _wrap("normalize", kernel)


def columns(kernel: Kernel | KernelFunction, columns: Iterable[int | str]) -> Kernel:
    """The kernel on some columns only, given by position from 0 or by name."""
    if isinstance(columns, str):
        raise TypeError(f"columns takes a list of positions or names, such as [{columns!r}].")
    return _wrap("columns", kernel, [_column(column) for column in columns])


def learned(kernel: Kernel | KernelFunction) -> Kernel:
    """``?*kernel``: a term of a sum whose weight is learnt from the training data."""
    return _wrap("learned", kernel)


def _column(column: int | str) -> int | str:
    if isinstance(column, (bool, np.bool_)):
        raise TypeError("columns takes positions or names, not a mask.")
    return str(column) if isinstance(column, str) else operator.index(column)


def _leaf(name: str, **parameters: object) -> Kernel:
    return Kernel(expressions.make(name, parameters), {})


def _string_leaf(name: str, fold: bool, reverse: bool, **parameters: object) -> Kernel:
    return _leaf(name, fold_case=fold or None, reverse_complement=reverse or None, **parameters)


def _operand(value: _Operand) -> Kernel:
    if isinstance(value, Kernel):
        return value
    if isinstance(value, str):
        return parse(value)
    if isinstance(value, (float, int, Real)):
        return _leaf("constant", value=value)
    return function(value)


def _wrap(
    name: str, operand: _Operand, columns: Iterable[int | str] = (), **parameters: object
) -> Kernel:
    inner = _operand(operand)
    return Kernel(
        expressions.make(name, parameters, [inner._expression], columns), inner._functions
    )


def _combine(operation: Callable[..., _core.Kernel], first: _Operand, second: _Operand) -> Kernel:
    left, right = _operand(first), _operand(second)
    # Two functions can share a name, as all lambdas do.
    functions, new_names = dict(left._functions), {}
    for name, code in right._functions.items():
        candidates = itertools.chain([name], (f"{name}_{n}" for n in itertools.count(2)))
        new_names[name] = next(new for new in candidates if functions.get(new, code) == code)
        functions[new_names[name]] = code
    renamed = (
        expressions.rebuilt(right._expression, {}, new_names) if new_names else right._expression
    )
    return Kernel(operation(left._expression, renamed), functions)
