"""Kill parts of a busy service at random, and compare every result with the library's.

    python -m tests.soak --faults 1000 --seed 0

The seed fixes the faults and their order, though not what each one interrupts.
"""

import argparse
import shutil
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from random import Random

from service.errors import UnavailableError
from service.store import shards
from service.store.tables import metadata
from tests.soak.faults import Deployment
from tests.soak.users import Users
from tests.stack import Postgres, eventually


def soak(postgres, faults, seed):
    folder, struck = tempfile.mkdtemp(prefix="qreuse-soak-"), Counter()
    print(f"{'Postgres and Redis' if postgres else 'SQLite'}; the log is in {folder}", flush=True)
    with Deployment(folder, postgres, Random(f"faults {seed}")) as deployment:
        users = Users(deployment, Random(f"users {seed}"))
        for number in range(1, faults + 1):
            users.act()
            time.sleep(deployment.random.uniform(0, 1))
            struck["with shards leased"] += is_busy(deployment)
            struck[deployment.strike()] += 1
            if number % 25 == 0:
                print(number, dict(users.counts), flush=True)
        eventually(users.wind_up, 600)
        eventually(lambda: is_purged(deployment), 600)
    print("faults:", dict(struck), "\nexperiments:", dict(users.counts), flush=True)
    shutil.rmtree(folder)


def is_busy(deployment):
    with suppress(UnavailableError), deployment.database.read() as connection:
        return shards.backlog(connection)[1] > 0
    return False


def is_purged(deployment):
    """An outage may have hidden a submission, or swallowed a deletion, so delete what is left."""
    for experiment in deployment.get("/v1/experiments")["items"]:
        deployment.http.delete(f"/v1/experiments/{experiment['id']}")
    tables = set(metadata.tables) - {"owners", "workers"}
    return not any(deployment.sql(f"SELECT 1 FROM {table} LIMIT 1") for table in tables)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--faults", type=int, default=1000, help="a fifth of them on SQLite")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--stack", choices=["postgres", "sqlite"], help="only this one's share")
    options = parser.parse_args()
    on_sqlite = options.faults // 5
    if options.stack != "sqlite":
        with closing(Postgres()) as server:
            soak(server, options.faults - on_sqlite, options.seed)
    if options.stack != "postgres":
        soak(None, on_sqlite, options.seed)
