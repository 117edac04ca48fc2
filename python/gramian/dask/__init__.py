"""Training, tuning and prediction on a Dask cluster. docs/guide/cluster.md is the manual."""

import contextlib
import time
from collections.abc import Iterator
from functools import partial
from typing import Any, TypeVar

from sklearn.base import BaseEstimator

from gramian._engine.types import Column, Data

try:
    import dask.array
    import distributed
    from dask.typing import DaskCollection
except ImportError as error:
    raise ImportError("gramian.dask needs Dask: pip install 'gramian[dask]'") from error

from gramian._estimators.approximation import ApproximableMachine
from gramian._estimators.svm import SupportVectorMachine
from gramian._tables.model import TableModel
from gramian._tuning.machine import TunedMachine
from gramian.dask import approximate_fit, jobs, prediction, sharded_fit, tuned_fit
from gramian.dask.workers import Workers

__all__ = ["fit", "predict"]

_Estimator = TypeVar("_Estimator")
_POLLS_FOR_HOLDS = 50


def fit(
    estimator: _Estimator,
    X: Data | DaskCollection,
    y: Column | DaskCollection = None,
    client: distributed.Client | None = None,
    *,
    sample_weight: Column | DaskCollection = None,
    groups: Column | DaskCollection = None,
) -> _Estimator:
    """Fit a kernel machine, or tune one, on a cluster.

    Parameters
    ----------
    estimator : object
        An SVC, NuSVC, SVR, NuSVR, OneClassSVM, TunedSVC or TunedSVR, which is fitted in place. With
        ``approximate`` set, it may also be a KernelRidge or a KernelLogisticRegression.
    X : Dask array, Dask data frame, or whatever ``estimator.fit`` takes
        The rows of a Dask collection stay on the workers, which train one model together. A tuned
        estimator searches on a sample of a large one. Other data is sent to the workers once.
    y : array-like or Dask collection of shape (n_samples,), default=None
        Class labels or regression targets.
    client : distributed.Client, default=None
        If None, the current client, or else a LocalCluster on loopback that lasts for this call.
    sample_weight : array-like or Dask collection of shape (n_samples,), default=None
        As in ``estimator.fit``.
    groups : array-like or Dask collection of shape (n_samples,), default=None
        For a tuned estimator's splitter.

    Returns
    -------
    estimator : object
        The fitted estimator, which needs no cluster from here on.
    """
    name, is_lazy = type(estimator).__name__, dask.is_dask_collection(X)
    if not isinstance(estimator, (ApproximableMachine, TunedMachine)):
        raise TypeError(
            "gramian.dask.fit takes gramian's SVC, NuSVC, SVR, NuSVR, OneClassSVM, KernelRidge, "
            f"KernelLogisticRegression, TunedSVC or TunedSVR, but got {name}."
        )
    if isinstance(y, distributed.Client):
        raise TypeError("The third argument is y, but got a Client. Pass it as client=client.")
    with estimator._fresh_fit(), contextlib.ExitStack() as connection:
        if not isinstance(estimator, TunedMachine):
            if groups is not None:
                raise TypeError(f"groups is for cross-validation, which {name} does not do.")
            if not (isinstance(estimator, SupportVectorMachine) or estimator._approximates()):
                raise TypeError(f"{name} has no exact fit on a cluster. Set approximate=True.")
        workers = Workers(connection.enter_context(_connected(client)))
        if not is_lazy:
            y, sample_weight, groups = map(workers.in_memory, (y, sample_weight, groups))
        if isinstance(estimator, TunedMachine) and is_lazy:
            tuned_fit.fit(workers, estimator, X, y, sample_weight, groups)
        elif isinstance(estimator, TunedMachine):
            if estimator.approximate:
                tuned_fit.require_built_in_kernels(estimator)
            evaluate = partial(jobs.score_candidates, workers)
            estimator._fit(X, y, sample_weight, groups, evaluate, partial(_fit_machine, workers))
        else:
            _fit_machine(workers, estimator, X, y, sample_weight)
    return estimator


def _fit_machine(
    workers: Workers, estimator: Any, X: Any, y: Column, sample_weight: Column
) -> None:
    if estimator._approximates():
        approximate_fit.fit(workers, estimator, X, y, sample_weight)
    elif dask.is_dask_collection(X):
        sharded_fit.fit(workers, estimator, X, y, sample_weight)
    else:
        jobs.fit_by_pairs(workers, estimator, X, y, sample_weight)


def predict(
    model: BaseEstimator | TableModel, X: DaskCollection, *, method: str = "predict"
) -> dask.array.Array:
    """Predict lazily, partition by partition.

    Parameters
    ----------
    model : object
        A fitted estimator, or a model of ``gramian.load``. It is sent to each worker once.
    X : Dask array or Dask data frame
        The rows.
    method : {"predict", "decision_function", "predict_proba"}, default="predict"
        What to call on each partition.

    Returns
    -------
    predictions : Dask array
        With a chunk for each partition of X. Nothing is computed yet.
    """
    return prediction.predict(model, X, method)


@contextlib.contextmanager
def _connected(client: distributed.Client | None) -> Iterator[distributed.Client]:
    if client is None:
        with contextlib.suppress(ValueError):
            client = distributed.get_client()
    if client is not None:
        yield client
        return
    # The engine needs no GIL, and worker processes would need a script to guard its main code.
    with (
        distributed.LocalCluster(
            processes=False,
            protocol="tcp",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as own,
    ):
        yield own
        # Dask logs a warning if a worker closes before the task that held it has noticed the end.
        for _ in range(_POLLS_FOR_HOLDS):
            if any(worker.state.long_running for worker in cluster.workers.values()):
                time.sleep(0.01)
