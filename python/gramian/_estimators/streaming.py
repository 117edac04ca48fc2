"""partial_fit, for the five support vector estimators."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from gramian import _core
from gramian._base.kernel_estimator import takes_more_rows
from gramian._base.kernel_parameter import checked_kernel
from gramian._base.parameters import check_parameters
from gramian._engine import calls, inputs
from gramian._engine.types import Array, Column, Data, Doubles
from gramian._estimators.svm import SupportVectorMachine

_FEWEST_ROWS_FOR_SCALE = 10


class ChunkTargets(NamedTuple):
    """A chunk's targets, as the engine takes them."""

    values: Doubles
    classes: Doubles  # Those of the whole stream. Only a classifier has any.
    attributes: dict[str, Any]  # The estimator gets these once the chunk is learnt.


def _learns_from_chunks(estimator: SupportVectorMachine) -> bool:
    """Tells ``available_if`` whether the estimator has ``partial_fit``."""
    if estimator._approximates():
        raise AttributeError(
            "partial_fit is not available unless approximate=False, since an approximate fit "
            "needs all the rows at once"
        )
    return takes_more_rows(estimator)


class StreamingMachine(SupportVectorMachine):
    """A support vector machine that also learns from chunks of rows."""

    @available_if(_learns_from_chunks)  # type: ignore[untyped-decorator]
    def partial_fit(
        self,
        X: Data,
        y: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from one more chunk of rows. A call that fails leaves the earlier model as it was.

        The estimator keeps rows between calls, in at most ``cache_size`` megabytes. While all the
        rows fit, the model is that of ``fit`` on them. After that it is an approximation, and has
        no ``kkt_gap_``. The first call fixes the kernel, and ``support_`` counts rows from the
        start of the stream. After ``fit``, it goes on from the support vectors.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows, or a sequence of strings. The kernel must not be precomputed.
        y : array-like of shape (n_samples,), default=None
            Class labels or regression targets. OneClassSVM ignores it, and the others require it.
        classes : array-like of shape (n_classes,), default=None
            For a classifier, every label that any chunk will have. The first call requires it,
            unless its own chunk has them all.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of k counts as k copies of the row, and 0 as its absence. A negative weight
            counts as 0, with a warning.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        check_parameters(self, self._checked_parameters)
        if y is None and self._has_targets():
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        if not self.__sklearn_is_fitted__():
            with self._fresh_fit():
                given = (X, y) if self._has_targets() else (X,)
                kernel, rows, targets = self._fit_input(*given, allow_items=False)
                self._kernel_asked = self._kernel_parameters_text()
                self._warn_of_rough_scale(rows)
                return self._learn_chunk(kernel, rows, targets, classes, sample_weight)
        if self._stream is None:
            raise ValueError(
                "partial_fit cannot go on from this model, which lacks the rows, the targets or "
                "the weights of its support vectors. That is so for a model from LIBSVM, from C++ "
                "or from an earlier release, for an approximate one, and for one that fit trained "
                "with a callable or a precomputed kernel. Call partial_fit on a clone."
            )
        if self._kernel_parameters_text() != self._kernel_asked:
            calls.warn(
                f"partial_fit keeps the kernel that it began with ({self._kernel_asked}). To use "
                "the new parameters, call it on a clone."
            )
        rows = self._prediction_rows(X)
        targets = inputs.targets_of_objects(X, y) if self._has_targets() else inputs.NO_VALUES
        return self._learn_chunk(self._model.kernel(), rows, targets, classes, sample_weight)

    def _warn_of_rough_scale(self, rows: _core.Rows) -> None:
        takes_scale = self.gamma == "scale" and checked_kernel(self)._expression.leaves_gamma_out()
        if takes_scale and rows.size < _FEWEST_ROWS_FOR_SCALE:
            calls.warn(
                f"gamma='scale' is fixed by the first chunk, which has only {rows.size} "
                f"{'row' if rows.size == 1 else 'rows'}. Give gamma as a number."
            )

    def _chunk_targets(
        self, y: Array, classes: ArrayLike | None, options: _core.Options
    ) -> ChunkTargets:
        """As _engine_targets, but for one chunk. It leaves the estimator as it is."""
        if classes is not None:
            raise ValueError(
                f"{type(self).__name__} has no classes. Pass weights as sample_weight=..."
            )
        return ChunkTargets(inputs.doubles(y), inputs.NO_VALUES, {})

    def _learn_chunk(
        self,
        kernel: _core.Kernel,
        rows: _core.Rows,
        y: Array,
        classes: ArrayLike | None,
        sample_weight: Column,
    ) -> Self:
        weights = inputs.row_weights(sample_weight, rows.size, needs_any=self._stream is None)
        options = self._options(kernel)
        targets = self._chunk_targets(y, classes, options)
        learn: Callable[..., _core.SvmStream] = (
            partial(_core.start_stream, targets.classes)
            if self._stream is None
            else partial(_core.continue_stream, self._stream)
        )
        printer = self._progress_printer()
        stream = learn(rows, targets.values, weights, options, calls.make_call(self, printer))
        model = stream.model()
        # A warning may be turned into an error, so the warnings come before any change.
        self._report_training(model, printer)
        shape = (stream.rows_seen,) if rows.is_text else (stream.rows_seen, rows.columns)
        self._forget_derived()
        # One update, which Ctrl-C cannot cut in two. A stream's classes are sorted already.
        self.__dict__.update(
            targets.attributes,
            _model=model,
            _model_by_label=model,
            _stream=stream,
            shape_fit_=shape,
        )
        return self
