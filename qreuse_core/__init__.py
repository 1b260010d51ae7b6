"""Tabular reinforcement learning with exact regret and Q-function reuse.

What this module exports is the library's public surface; its submodules are not part of it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qreuse_core.library.assessing import assess as assess
    from qreuse_core.library.assessing import evaluate as evaluate
    from qreuse_core.library.checking import check_learner as check_learner
    from qreuse_core.library.reading import BundleError as BundleError
    from qreuse_core.library.reading import load as load
    from qreuse_core.library.results import Results as Results
    from qreuse_core.library.running import run as run
    from qreuse_core.library.solving import plot_mdp as plot_mdp
    from qreuse_core.library.solving import solve as solve
    from qreuse_core.mdps.arrays import mdp_from_arrays as mdp_from_arrays
    from qreuse_core.plugins.registering import register_bonus as register_bonus
    from qreuse_core.plugins.registering import register_learner as register_learner
    from qreuse_core.plugins.registering import register_mdp as register_mdp
    from qreuse_core.plugins.registering import register_reuse as register_reuse
    from qreuse_core.simulators.estimating import mdp_from_simulator as mdp_from_simulator
    from qreuse_core.simulators.listed import mdp_from_gymnasium as mdp_from_gymnasium
    from qreuse_core.specs.errors import PluginError as PluginError
    from qreuse_core.specs.errors import SpecError as SpecError
    from qreuse_core.specs.experiment import ExperimentSpec as ExperimentSpec

# Loaded on first use, so that a client, which needs only the reports, starts quickly.
_EXPORTS = {
    "library.assessing": ["assess", "evaluate"],
    "library.checking": ["check_learner"],
    "library.reading": ["BundleError", "load"],
    "library.results": ["Results"],
    "library.running": ["run"],
    "library.solving": ["plot_mdp", "solve"],
    "mdps.arrays": ["mdp_from_arrays"],
    "plugins.registering": ["register_bonus", "register_learner", "register_mdp", "register_reuse"],
    "simulators.estimating": ["mdp_from_simulator"],
    "simulators.listed": ["mdp_from_gymnasium"],
    "specs.errors": ["PluginError", "SpecError"],
    "specs.experiment": ["ExperimentSpec"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
