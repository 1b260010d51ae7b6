"""Running an experiment in this program, with no service."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from qreuse_core.experiment.planning import plan
from qreuse_core.experiment.runner import Runner
from qreuse_core.files.specs import read_spec, with_files
from qreuse_core.library.results import Results
from qreuse_core.specs.errors import parse
from qreuse_core.specs.experiment import ExperimentSpec


def run(
    spec: ExperimentSpec | Mapping[str, Any] | str | PathLike[str],
    workers: int = 1,
    progress: bool = False,
) -> Results:
    """Run a spec, or the one in a JSON or YAML file. Raises `SpecError` if it cannot run.

    `workers` is the number of cores to use, and changes no result. `progress` shows a bar.
    """
    document = read_spec(spec) if isinstance(spec, str | PathLike) else _without_arrays(spec)
    planned = plan(parse(ExperimentSpec, with_files(document, ".")))
    with Runner(planned, workers=workers, progress=progress) as runner:
        return Results(planned.spec, planned.notes, runner.all_arms())


def _without_arrays(node: object) -> object:
    """Let a spec hold NumPy's arrays and scalars, such as a kept Q table."""
    if isinstance(node, np.ndarray | np.generic):
        return node.tolist()
    if isinstance(node, Mapping):
        return {key: _without_arrays(value) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [_without_arrays(item) for item in node]
    return node
