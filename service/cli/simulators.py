"""`--mdp FILE.py:NAME`: the MDP of a function or class in the user's own file."""

import runpy
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qreuse_core import SpecError, mdp_from_simulator
from qreuse_core.specs.errors import invalid
from qreuse_core.specs.logs import Logged
from service.cli.exits import Exit, leave


def estimated(file: Path, name: str, keywords: Mapping[str, Any]) -> Logged:
    if not file.is_file():
        leave(Exit.BAD_INPUT, f"{file}: there is no such file")
    # As when Python runs the file, it can import its neighbours.
    sys.path.insert(0, str(file.resolve().parent))
    try:
        made = runpy.run_path(str(file), run_name=file.stem).get(name)
        if made is None:
            raise invalid(
                f"{file} defines no {name}; name the function or class that makes the task"
            )
        return mdp_from_simulator(made() if callable(made) else made, **keywords)
    except SpecError:
        raise
    except Exception as error:
        # Our own frames would only hide the place in the user's code.
        theirs = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if Path(frame.filename).resolve().is_relative_to(sys.path[0])
        ]
        place = f"{theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else f"{file}:{name}"
        leave(Exit.BAD_INPUT, f"{place}: {type(error).__name__}: {error}")
