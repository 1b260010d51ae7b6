"""A plugin's MDP that is written only when a test allows it. It leaves a file `MARK-PID`."""

import os
import time
from pathlib import Path

import qreuse_core


@qreuse_core.register_mdp("test.held")
def held(*, folder: str, mark: str):
    Path(folder, f"{mark}-{os.getpid()}").touch()
    while not Path(folder, "go").exists():
        time.sleep(0.02)
    return {"kind": "chain", "horizon": 3}
