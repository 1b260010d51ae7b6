"""Importing the plugins that an operator has named, or that installed packages announce."""

import hashlib
import sys
from collections.abc import Iterable
from functools import partial
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from qreuse_core.plugins.calling import call
from qreuse_core.registry import ALGORITHMS, ENTRY_POINTS, MDPS, RULES
from qreuse_core.specs.plugins import Plugin


def load(names: Iterable[str]) -> None:
    """Each name is a module or a `.py` file. Raises `PluginError`. Loading again does nothing."""
    for entry_point in entry_points(group=ENTRY_POINTS):
        call(f"the plugin {entry_point.name}", "to load", entry_point.load)
    for name in names:
        importer = _import_file if name.endswith(".py") else import_module
        call(f"the plugin {name}", "to load", partial(importer, name))


def installed() -> dict[str, str]:
    """Each plugin's kind, with the version of its code."""
    kinds = (kind for registry in (ALGORITHMS, MDPS, RULES) for kind in registry)
    return {kind.name: kind.spec.code_version for kind in kinds if issubclass(kind.spec, Plugin)}


def _import_file(file: str) -> None:
    path = Path(file).expanduser().resolve(strict=True)
    # A name of its own, so that a file called random.py replaces no other module.
    name = f"qreuse_plugin_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    spec = spec_from_file_location(name, path)
    if name in sys.modules or not (spec and spec.loader):
        return
    # Last, so that the file finds its neighbours, and they hide nothing.
    sys.path.append(str(path.parent))
    sys.modules[name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(sys.modules[name])
    except BaseException:
        del sys.modules[name]
        raise
