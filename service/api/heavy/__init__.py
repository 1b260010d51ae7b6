"""Costly routes. Each runs in a child process, which is stopped at a limit or if its caller leaves.

Such a route is a plain function under `@heavy` or `@remembered`, whose arguments can be pickled. It
returns a model, a `Response` or a `Download`. It may be stopped and begun again at any time, so it
calls `stop_being_watched` before it stores anything.
"""

from service.api.heavy.bodies import Body
from service.api.heavy.jobs import Processes
from service.api.heavy.pool import WorkPool
from service.api.heavy.routes import heavy, remembered
from service.api.heavy.sending import Download

__all__ = ["Body", "Download", "Processes", "WorkPool", "heavy", "remembered"]
