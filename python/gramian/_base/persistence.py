"""Stores any of gramian's estimators in the sections of the model format."""

import contextlib
import functools
import inspect
from abc import ABCMeta, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from gramian._base import json_values
from gramian._base.kernel_parameter import adjustable_copy
from gramian._base.pictures import ShowsPicture
from gramian._core import Sections

# Pickles hold this key, so it can never change.
_PICKLED_SECTIONS = "_gramian_sections"


class StoredEstimator(ShowsPicture, BaseEstimator, metaclass=ABCMeta):  # type: ignore[misc]
    """An estimator whose fitted state is a machine of the engine and a few plain attributes.

    A ``cached_property`` can be computed from those again, so it is never stored.
    """

    # These fitted attributes are stored as JSON, beside the machine.
    _plain_attributes: ClassVar[tuple[str, ...]] = ("n_features_in_", "feature_names_in_")
    # These hold the machine. The estimator counts as fitted once it has the first of them.
    _machine_attributes: ClassVar[tuple[str, ...]]

    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    @abstractmethod
    def _takes_kernel_matrix(self) -> bool: ...

    @abstractmethod
    def _put_machine(self, sections: Sections) -> None: ...

    @abstractmethod
    def _get_machine(self, sections: Sections) -> None: ...

    def _check_savable(self) -> None:
        """Raises TypeError if the machine needs Python code, which only a pickle can refer to."""
        if "_kernel_functions" in vars(self):
            raise TypeError(
                "A model with a callable kernel cannot be saved, because a model file holds data "
                "and never code. scikit-learn's kernel objects, 'additive_chi2' and a fractional "
                "degree count as such. Use pickle, which stores the function by reference."
            )

    def set_params(self, **params: Any) -> Self:
        """Set parameters. ``kernel__name`` changes a copy of the kernel, as others may share it.

        Parameters
        ----------
        **params : dict
            From name to value.

        Returns
        -------
        self : object
            This estimator.
        """
        if "kernel" in vars(self) and any(name.startswith("kernel__") for name in params):
            params["kernel"] = adjustable_copy(params.get("kernel", vars(self)["kernel"]))
        super().set_params(**params)
        return self

    @contextlib.contextmanager
    def _fresh_fit(self) -> Iterator[None]:
        """Encloses a whole fit, so that a failure leaves the estimator entirely unfitted."""
        self._forget_fit()
        try:
            yield
        except BaseException:
            self._forget_fit()
            raise

    def _forget_fit(self) -> None:
        for name in _fitted_names(type(self)).intersection(vars(self)):
            delattr(self, name)
        self.__dict__.pop("_kernel_functions", None)

    def _forget_derived(self) -> None:
        """Drops the attributes that were computed from a machine which is about to be replaced."""
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), functools.cached_property):
                delattr(self, name)

    def _to_sections(self, attributes: dict[str, Any]) -> Sections:
        sections = Sections()
        self._put_machine(sections)
        sections.put_text("python.attributes", json_values.dumps(attributes))
        return sections

    def _read_sections(self, sections: Sections) -> Self:
        return self._restore(json_values.loads(sections.get_text("python.attributes")), sections)

    def _restore(self, attributes: dict[str, Any], sections: Sections) -> Self:
        self.__dict__.update({n: attributes[n] for n in self._plain_attributes if n in attributes})
        self._get_machine(sections)
        return self

    def _fitted_attributes(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in self._plain_attributes if name in vars(self)}

    def _stored_parameters(self) -> dict[str, Any]:
        """The device is left out, so that a file opens on any machine."""
        return {n: value for n, value in self.get_params(deep=False).items() if n != "device"}

    def __sklearn_is_fitted__(self) -> bool:
        return self._machine_attributes[0] in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._takes_kernel_matrix()
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if not self.__sklearn_is_fitted__():
            return state
        fitted = self._fitted_attributes()
        stored = {name: value for name, value in fitted.items() if json_values.is_storable(value)}
        # A fitted attribute that JSON cannot hold stays in the state, so that pickle stores it.
        for name in _fitted_names(type(self)) - (fitted.keys() - stored.keys()):
            state.pop(name, None)
        return state | {_PICKLED_SECTIONS: self._to_sections(stored).encode()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        encoded = state.pop(_PICKLED_SECTIONS, None)
        # A pickle lacks the parameters that were added after it was made.
        super().__setstate__(_library_defaults(type(self)) | state)
        if encoded is not None:
            self._read_sections(Sections.decode(encoded, "the pickled model"))


def to_file_sections(estimator: StoredEstimator) -> Sections:
    estimator._check_savable()
    sections = estimator._to_sections(estimator._fitted_attributes())
    sections.put_text("python.class", type(estimator).__name__)
    sections.put_text("python.parameters", json_values.dumps(estimator._stored_parameters()))
    return sections


def from_file_sections(
    sections: Sections, classes: dict[str, type[StoredEstimator]]
) -> StoredEstimator:
    name = sections.get_text("python.class").decode()
    if name not in classes:
        raise ValueError(f"this release of gramian has no estimator {name!r}")
    parameters = json_values.loads(sections.get_text("python.parameters"))
    estimator: StoredEstimator = classes[name]().set_params(**parameters)
    return estimator._read_sections(sections)


@functools.cache
def _fitted_names(cls: type[StoredEstimator]) -> frozenset[str]:
    """The names of all the attributes that a fit may leave on an estimator of this class."""
    derived = [
        name
        for base in cls.__mro__
        for name, member in vars(base).items()
        if isinstance(member, functools.cached_property)
    ]
    return frozenset([*cls._plain_attributes, *cls._machine_attributes, *derived])


@functools.cache
def _library_defaults(cls: type[StoredEstimator]) -> dict[str, Any]:
    """The default parameters of this class or, for a user's subclass, of its base in gramian."""
    own = next(base for base in cls.__mro__ if base.__module__.partition(".")[0] == "gramian")
    return {name: value.default for name, value in inspect.signature(own).parameters.items()}
