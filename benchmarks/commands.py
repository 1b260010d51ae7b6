"""How long a command keeps a person waiting, with no service running."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.serving.probes import report, timed

_QREUSE = Path(sys.executable).with_name("qreuse")
_SOLVE = "solve {} --discount 0.99 --continuing --save-table {}.npy"
_RAIN = "--mdp Taxi-v4 --set mdp.options.is_rainy=true"
_ASSESS = f"assess taxi.npy {_RAIN} --episodes 1000 --alpha 0.5 --gamma 0.99 --epsilon 0.1 --fresh"


def measure() -> None:
    with tempfile.TemporaryDirectory() as folder:
        seconds = partial(_seconds, folder)
        seconds(_SOLVE.format("FrozenLake-v1", "lake")), seconds(_SOLVE.format("Taxi-v4", "taxi"))
        first = seconds(_ASSESS, NUMBA_CACHE_DIR=folder)
        report("the README's assessment, with no kernel compiled", f"{first:.1f} s")
        for what, command in {
            "the same again": _ASSESS,
            "evaluate on FrozenLake": "evaluate lake.npy --mdp FrozenLake-v1",
            "evaluate on Taxi": f"evaluate taxi.npy {_RAIN}",
        }.items():
            best = min(seconds(command, NUMBA_CACHE_DIR=folder) for _ in range(3))
            report(f"{what}, best of 3", f"{best:.1f} s")


def _seconds(folder: str, command: str, **variables: str) -> float:
    environment = os.environ | {"QREUSE_URL": "", "QREUSE_DATA_DIR": folder} | variables
    run = partial(subprocess.run, cwd=folder, env=environment, check=True, capture_output=True)
    return timed(partial(run, [_QREUSE, *command.split()]))
