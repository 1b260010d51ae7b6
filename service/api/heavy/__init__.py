"""Costly routes. They wait in a bounded pool of threads, so that no caller can stall the others.

Such a route is a plain function under `@heavy` or `@remembered`. It calls `reserve` before it takes
much memory, and returns a model, a `Response` or a `Download`.
"""

from service.api.heavy.answers import Answers
from service.api.heavy.bodies import Body
from service.api.heavy.pool import NUMBER_BYTES, WorkPool, reserve
from service.api.heavy.routes import heavy, remembered
from service.api.heavy.sending import Download

__all__ = [
    "NUMBER_BYTES",
    "Answers",
    "Body",
    "Download",
    "WorkPool",
    "heavy",
    "remembered",
    "reserve",
]
