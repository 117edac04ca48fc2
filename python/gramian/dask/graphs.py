"""Submits many tasks in one message, which takes a fraction of the time of one message for each."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any

from dask.highlevelgraph import HighLevelGraph, MaterializedLayer
from dask.task_spec import Task, TaskRef
from dask.typing import Key
from distributed import Client, Future

from gramian.dask import build
from gramian.dask.workers import run_if_same_version


class Graph:
    """Tasks that check their worker's build, as those of ``Workers.submit`` do."""

    def __init__(self, client: Client) -> None:
        self._client, self._name = client, uuid.uuid4().hex
        self._tasks: dict[Key, Task] = {}
        self._places: dict[Key, list[str]] = {}

    def add(self, function: Callable[..., object], *arguments: object, on: str = "") -> TaskRef:
        """An argument that is a future or a TaskRef stands for that task's result.

        The task runs on the worker at the address `on`, or on another if that one is gone. Without
        an address it runs where its arguments lie.
        """
        key = (f"gramian_{function.__name__.lstrip('_')}-{self._name}", len(self._tasks))
        given = [TaskRef(each.key) if isinstance(each, Future) else each for each in arguments]
        self._tasks[key] = Task(key, run_if_same_version, build.version(), function, *given)
        if on:
            self._places[key] = [on]
        return TaskRef(key)

    def submit(self, wanted: Sequence[TaskRef]) -> list[Future]:
        placed = {key: task for key, task in self._tasks.items() if key in self._places}
        free = {key: task for key, task in self._tasks.items() if key not in self._places}
        preferences = {"workers": self._places.get, "allow_other_workers": True}
        layers = {"placed": MaterializedLayer(placed, preferences), "free": MaterializedLayer(free)}
        graph = HighLevelGraph(layers, {"placed": {"free"}, "free": set()})
        return list(self._client.get(graph, [each.key for each in wanted], sync=False))

    def compute(self, wanted: Sequence[TaskRef]) -> list[Any]:
        futures = self.submit(wanted)
        try:
            return list(self._client.gather(futures))
        finally:
            release(futures)


def release(futures: Sequence[Future]) -> None:
    """An error's traceback would otherwise keep the futures, and so their tasks, alive."""
    for future in futures:
        future.release()
