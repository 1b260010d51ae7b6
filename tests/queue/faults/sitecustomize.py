"""Faults for a worker that has this folder on its PYTHONPATH. `tests.queue.rig` sets them.

A file in the folder FAULTS says what befalls the run with a given seed: `hold-SEED` keeps it at a
checkpoint for as long as the file exists, `raise-SEED` makes it raise, `refuse-SEED` makes it find
a fault in its spec, and `crash-SEED` kills its process. A run that reaches a checkpoint leaves
`inside-SEED-PID` there until it ends.
"""

import os
import signal
import sys
import time
from pathlib import Path


def inject(folder):
    from qreuse_core.analysis import records

    records.ENGINE_VERSION += int(os.environ.get("ENGINE_VERSIONS_AHEAD", 0))
    from qreuse_core.experiment.simulate import PreparedArm
    from qreuse_core.specs.errors import Fault, SpecError

    run = PreparedArm.run

    def faulty_run(self, seed, checkpoint=lambda: None):
        inside = folder / f"inside-{seed}-{os.getpid()}"

        def faulty_checkpoint():
            inside.touch()
            if (folder / f"crash-{seed}").exists():
                os.kill(os.getpid(), signal.SIGKILL)
            if (folder / f"raise-{seed}").exists():
                raise ArithmeticError("injected")
            if (folder / f"refuse-{seed}").exists():
                raise SpecError(Fault(("mdp",), "injected"))
            checkpoint()
            while (folder / f"hold-{seed}").exists():
                time.sleep(0.02)
                checkpoint()

        try:
            return run(self, seed, faulty_checkpoint)
        finally:
            inside.unlink(missing_ok=True)

    PreparedArm.run = faulty_run


# A worker, and the server from which its children are forked.
_COMMAND = " ".join(sys.orig_argv)
if "FAULTS" in os.environ and ("worker" in sys.orig_argv or "forkserver" in _COMMAND):
    inject(Path(os.environ["FAULTS"]))
