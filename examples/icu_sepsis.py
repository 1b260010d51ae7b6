"""A real task: treating sepsis, as estimated from patients' records.

The MDP is that of the `icu-sepsis` package (MIT), whose authors publish returns of 0.78 for random
play, 0.78 for the clinicians' policy and 0.88 for the optimum. This installs the package into a
temporary folder, without its dependencies, and reads its arrays.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

import qreuse_core

# The package cuts an episode off here, long after nearly all have ended.
HORIZON = 500

with tempfile.TemporaryDirectory() as folder:
    install = "install", "--quiet", "--no-deps", "--target", folder, "icu-sepsis==2.0.1"
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    assets = Path(folder, "icu_sepsis/envs/assets")
    arrays: dict[str, Any] = dict(np.load(assets / "dynamics.npz"))
    # The first line only counts each state's actions.
    listed = (assets / "admissible_actions.txt").read_text().splitlines()[1:]

moves, states = arrays["tx_mat"], len(arrays["tx_mat"])
rewards = (moves * arrays["r_mat"]).sum(axis=2)
is_admissible = np.zeros(rewards.shape, dtype=np.bool_)
for state, line in enumerate(listed):
    is_admissible[state, list(map(int, line.split()))] = True


def task(paid: Any) -> Any:
    transitions, start = csr_array(moves.reshape(-1, states)), arrays["d_0"]
    return qreuse_core.mdp_from_arrays(
        transitions, paid, layout="SAS", horizon=HORIZON, start=start
    )


# In the published task, an inadmissible action acts as the mean of the admissible ones.
published, restricted = task(rewards), task(np.where(is_admissible, rewards, np.nan))
clinicians = arrays["expert_policy"]
clinicians[~clinicians.any(axis=1)] = 1 / rewards.shape[1]
found = qreuse_core.evaluate(published, {"kind": "policy", "probabilities": clinicians})
assert found.optimal_value is not None
assert found.random_regret is not None
print(f"Random play: {found.optimal_value - found.random_regret:.3f}")
print(f"The clinicians: {found.value:.3f}")
print(f"The optimum: {found.optimal_value:.3f}")
only_admissible = qreuse_core.evaluate(restricted, {"kind": "optimal"})
print(f"The optimum with only the admissible actions: {only_admissible.value:.3f}")
