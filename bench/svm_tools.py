"""Runs an svm-train and svm-predict, gramian's or LIBSVM's, as whole processes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from measure import Cost, Effort, repeat, run_process
from outcome import Outcome
from workloads import Files, read_targets

PEER_CACHE_MEGABYTES = 4000


@dataclass(frozen=True)
class SvmTools:
    folder: Path
    model: Path  # Where the model is written; the predictions go beside it.
    flags: tuple[str, ...] = ()

    def run(
        self, options: Sequence[str], files: Files, effort: Effort, spare_model: Path | None = None
    ) -> Outcome:
        """Trains and predicts. If training is stopped, prediction is timed on `spare_model`."""
        log = ""

        def train() -> Cost:
            nonlocal log
            command = [str(self.folder / "svm-train"), *self.flags, *options]
            cost, log = run_process([*command, files.train, self.model], effort.limit_seconds)
            return cost

        outcome = Outcome(repeat(train, effort))
        if outcome.train.stopped:
            if spare_model:
                outcome.predict = self._predict(files.test, spare_model, effort)
            return outcome
        outcome.objective = sum(map(float, re.findall(r"^obj = ([^,]+),", log, re.MULTILINE)))
        with self.model.open() as model:
            total = next(line for line in model if line.startswith("total_sv "))
        outcome.support_vectors = int(total.split()[1])
        outcome.predict = self._predict(files.test, self.model, effort)
        if not outcome.predict.stopped:
            outcome.predictions = read_targets(self._answers)
        return outcome

    @property
    def _answers(self) -> Path:
        return self.model.with_suffix(".predictions")

    def _predict(self, test: Path, model: Path, effort: Effort) -> Cost:
        command = [self.folder / "svm-predict", test, model, self._answers]
        return repeat(lambda: run_process(command, effort.limit_seconds)[0], effort)


def gramian_tools(folder: Path, scratch: Path) -> SvmTools:
    return SvmTools(folder, scratch / "gramian.model")


def libsvm_tools(folder: Path, scratch: Path) -> SvmTools:
    return SvmTools(folder, scratch / "libsvm.model", ("-m", str(PEER_CACHE_MEGABYTES)))
