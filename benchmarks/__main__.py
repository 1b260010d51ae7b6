"""`python -m benchmarks [SECTION…]`; by default, all of them."""

import sys
from collections.abc import Callable
from functools import partial

from benchmarks import commands, features, kernels, peers, prices, scaling, simulators, solving
from benchmarks.serving import costly, crowded, experiments, readers
from benchmarks.studies import advice, intervals, logs, orders, promises

SECTIONS: dict[str, Callable[[], None]] = {
    "kernels": kernels.measure,
    "peers": peers.measure,
    "commands": commands.measure,
    "features": features.measure,
    "prices": prices.measure,
    "scaling": scaling.measure,
    "solving": solving.measure,
    "simulators": simulators.measure,
    "sqlite": partial(experiments.measure, on_postgres=False),
    "postgres": partial(experiments.measure, on_postgres=True),
    "readers": partial(readers.measure, on_postgres=False),
    "readers-postgres": partial(readers.measure, on_postgres=True),
    "costly": costly.measure,
    "crowded": crowded.measure,
    "advice": advice.measure,
    "orders": orders.measure,
    "logs": logs.measure,
    "promises": promises.measure,
    "intervals": intervals.measure,
}

if unknown := set(sys.argv[1:]) - set(SECTIONS):
    sys.exit(f"no section {', '.join(unknown)}; choose from {', '.join(SECTIONS)}")
for name in sys.argv[1:] or SECTIONS:
    print(f"\n== {name}", flush=True)
    SECTIONS[name]()
