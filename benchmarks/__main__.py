"""`python -m benchmarks [kernels] [scaling] [sqlite] [postgres]`; by default, all four."""

import sys
from collections.abc import Callable
from functools import partial

from benchmarks import kernels, scaling, serving

SECTIONS: dict[str, Callable[[], None]] = {
    "kernels": kernels.measure,
    "scaling": scaling.measure,
    "sqlite": partial(serving.measure, on_postgres=False),
    "postgres": partial(serving.measure, on_postgres=True),
}

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"no section {', '.join(unknown)}; choose from {', '.join(SECTIONS)}")
for name in sys.argv[1:] or SECTIONS:
    print(f"\n== {name}", flush=True)
    SECTIONS[name]()
