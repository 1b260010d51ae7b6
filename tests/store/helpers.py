"""The queue's operations, each in a transaction of its own."""

from sqlalchemy import select, update

from qreuse_core import ExperimentSpec, run
from qreuse_core.analysis.summary import summarise
from qreuse_core.experiment.arms import Arms
from qreuse_core.experiment.simulate import PreparedArm
from service.api.routes.submissions import admit
from service.limits import Limits
from service.store import (
    claims,
    codec,
    experiments,
    purging,
    runs,
    shards,
    specs,
    submission,
    tables,
)

LEASE = 3600


def spec_of(arms=1, **more):
    mdp, algorithms = {"kind": "chain", "horizon": 2}, [{"kind": "ucb_h"}] * arms
    return {"mdp": mdp, "algorithms": algorithms, "episodes": 5, "seeds": 1} | more


class Queue:
    def __init__(self, database):
        self.database = database

    def do(self, operation, *arguments, **options):
        with self.database.write() as connection:
            return operation(connection, *arguments, **options)

    def submit(self, owner="lab-a", count=1, seconds=1):
        """An experiment of `count` shards, each of one run that is priced at `seconds`."""
        public_id = self.submit_spec(spec_of(count), owner, fresh=True)
        its_own = tables.batches.c.experiment == self.find(public_id).pk
        priced = update(tables.batches).where(its_own).values(setup_seconds=0, run_seconds=seconds)
        self.do(lambda connection: connection.execute(priced))
        return public_id

    def submit_spec(self, document, owner="lab-a", *, fresh=False):
        spec = ExperimentSpec(**document)
        new = submission.Submission(spec, admit(spec, Limits(), fresh=fresh))
        return self.do(submission.submit, new, owner, None, 100)

    def claim(self, worker="one"):
        return self.do(claims.claim, worker, {}, LEASE)

    def turns(self, count):
        return [self.claim().experiment_id for _ in range(count)]

    def finish(self, claim, most=None):
        arms, packed = Arms(self.do(specs.read, claim.experiment)), []
        for batch, _, seeds, _ in claim.shards.values():
            prepared = PreparedArm(arms.spec(batch.arm, batch.candidate), keep_q=batch.keeps_q)
            packed.append([codec.pack(prepared.run(seed)) for seed in seeds[:most]])
        self.do(shards.finish, claim, packed, 1, 100)

    def drain(self):
        """Do all the work there is. Returns how many runs were simulated."""
        simulated = 0
        while claim := self.claim():
            if claim.shards:
                self.finish(claim)
                simulated += sum(len(work.seeds) for work in claim.shards.values())
        return simulated

    def purge(self):
        """Returns how many transactions it took."""
        steps = 0
        while self.do(purging.purge_some):
            steps += 1
        return steps

    def assert_as_in_the_library(self, public_id, spec):
        found, expected = self.find(public_id), run(spec)
        assert (found.status, found.runs_done) == ("succeeded", found.runs_total)
        arms = self.do(experiments.arms, found.pk)
        stored = [self.do(runs.with_bins, arm) for arm in arms]
        assert summarise("succeeded", stored, 0.95, 0.05) == expected.summary()
        for index, arm in enumerate(arms):
            seeds = self.do(runs.seeds, arm)
            regret = self.do(runs.regret, arm, seeds, range(arm.episodes))
            assert regret.tobytes() == expected.regret(index).tobytes()
            kept = self.do(runs.kept_seeds, arm, "q")
            assert len(kept) == {True: len(seeds), "median": 1}.get(spec.get("keep_q"), 0)
            for place, seed in enumerate(kept):
                q = self.do(runs.kept_table, arm, seed, "q")
                assert q.tobytes() == expected.q(index)[place].tobytes()

    def expire(self, *held):
        which = tables.shards.c.pk.in_([pk for claim in held for pk in claim.shards])
        with self.database.write() as connection:
            connection.execute(update(tables.shards).where(which).values(lease_until=0))

    def find(self, public_id):
        return self.do(experiments.find, public_id)

    def rows(self, table):
        with self.database.read() as connection:
            return connection.execute(select(table).order_by(*table.primary_key)).all()
